// Package ber reads and writes the subset of BER that LDAP uses (RFC 4511,
// section 5.1): one-byte tags, definite lengths and primitive strings.
//
// It writes the shortest form and reads any legal one. Decoded strings are
// slices of the input, so decoding allocates nothing.
package ber

import "math/bits"

// Universal tags.
const (
	Boolean     byte = 0x01
	Integer     byte = 0x02
	OctetString byte = 0x04
	Enumerated  byte = 0x0a
	Sequence    byte = 0x30
	Set         byte = 0x31
)

// Bits that combine with a number to make the other tags.
const (
	Constructed byte = 0x20
	Application byte = 0x40
	Context     byte = 0x80
)

const longForm = 0x80

// Size is the encoded size of an element with length bytes of content.
func Size(length int) int {
	if length < longForm {
		return 2 + length
	}
	return 2 + (bits.Len(uint(length))+7)/8 + length
}

// AppendHeader starts an element whose length is known.
func AppendHeader(dst []byte, tag byte, length int) []byte {
	if length < longForm {
		return append(dst, tag, byte(length))
	}
	octets := Size(length) - length - 2
	return appendBigEndian(append(dst, tag, longForm|byte(octets)), int64(length), octets)
}

// AppendString appends a primitive element, or a constructed one whose content
// is already encoded.
func AppendString(dst []byte, tag byte, content string) []byte {
	return append(AppendHeader(dst, tag, len(content)), content...)
}

// AppendInt appends an INTEGER or an ENUMERATED.
func AppendInt(dst []byte, tag byte, n int64) []byte {
	octets := bits.Len64(uint64(n^n>>63))/8 + 1
	return appendBigEndian(append(dst, tag, byte(octets)), n, octets)
}

// AppendBool appends a BOOLEAN.
func AppendBool(dst []byte, tag byte, value bool) []byte {
	if value {
		return append(dst, tag, 1, 0xff)
	}
	return append(dst, tag, 1, 0)
}

// Begin starts an element whose length is not known yet. End closes it.
func Begin(dst []byte, tag byte) (extended []byte, mark int) {
	return append(dst, tag, 0), len(dst)
}

// End closes the element that Begin started at mark.
func End(dst []byte, mark int) []byte {
	start := mark + 2
	length := len(dst) - start
	if extra := Size(length) - length - 2; extra > 0 {
		dst = append(dst, make([]byte, extra)...)
		copy(dst[start+extra:], dst[start:])
	}
	AppendHeader(dst[:mark], dst[mark], length)
	return dst
}

func appendBigEndian(dst []byte, n int64, octets int) []byte {
	for shift := 8 * (octets - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}
