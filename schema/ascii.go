package schema

import (
	"cmp"
	"unicode/utf8"
)

func isDigit(c byte) bool { return c-'0' < 10 }

func isUpper(c byte) bool { return c-'A' < 26 }

func isLetter(c byte) bool { return isUpper(c &^ 0x20) }

func lower(c byte) byte {
	if isUpper(c) {
		return c | 0x20
	}
	return c
}

func hexDigit(c byte) (value byte, ok bool) {
	if isDigit(c) {
		return c - '0', true
	}
	offset := lower(c) - 'a'
	return offset + 10, offset < 6
}

// countDigits returns how many digits s starts with.
func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// decimal returns the value of a string of digits.
func decimal(digits string) int {
	n := 0
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func isASCII(s string) bool {
	var seen byte
	for i := range len(s) {
		seen |= s[i]
	}
	return seen < utf8.RuneSelf
}

// appendLower appends s with its ASCII letters in lower case.
func appendLower(dst []byte, s string) []byte {
	dst = append(dst, s...)
	added := dst[len(dst)-len(s):]
	for i, c := range added {
		added[i] = lower(c)
	}
	return dst
}

func compareLower(a, b string) int {
	for i := range min(len(a), len(b)) {
		if order := cmp.Compare(lower(a[i]), lower(b[i])); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
