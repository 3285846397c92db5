package ber

import (
	"errors"
	"fmt"
	"math"
)

var (
	errTruncated  = errors.New("an element is longer than what holds it")
	errIndefinite = errors.New("LDAP does not allow indefinite lengths")
	errHuge       = errors.New("an element claims more than 2 GB")
)

// header reads the tag and length at the start of data. Its size is 0 when
// data ends too soon to tell.
func header[T string | []byte](data T) (size, length int, err error) {
	if len(data) < 2 {
		return 0, 0, nil
	}
	first := int(data[1])
	switch {
	case first < longForm:
		return 2, first, nil
	case first == longForm:
		return 0, 0, errIndefinite
	}
	size = 2 + first - longForm
	if len(data) < size {
		return 0, 0, nil
	}
	for i := 2; i < size; i++ {
		if length > (math.MaxInt32-size)>>8-1 {
			return 0, 0, errHuge
		}
		length = length<<8 | int(data[i])
	}
	return size, length, nil
}

// Measure returns the full size of the element that starts data, which may be
// incomplete. The size is 0 when more bytes are needed to tell.
func Measure(data []byte) (int, error) {
	size, length, err := header(data)
	return size + length, err
}

// Cut splits data, which this program encoded, into the content of its first
// element and what follows that element.
func Cut(data string) (content, rest string) {
	size, length := 2, int(data[1])
	if length > longForm {
		size, length, _ = header(data)
	}
	return data[size : size+length], data[size+length:]
}

// A Decoder walks through untrusted elements. After its first error every
// read gives a zero value, so callers check Err once, at the end.
type Decoder struct {
	rest string
	err  error
}

// NewDecoder returns a Decoder at the start of data.
func NewDecoder(data string) Decoder { return Decoder{rest: data} }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Fail records an error, unless there is one already.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.rest = ""
}

// More reports whether the current level has another element.
func (d *Decoder) More() bool { return d.rest != "" }

// Peek returns the next element's tag, or 0 when there is none.
func (d *Decoder) Peek() byte {
	if d.rest == "" {
		return 0
	}
	return d.rest[0]
}

// String returns the content of the next element, which must have the tag.
func (d *Decoder) String(tag byte) string {
	size, length, err := header(d.rest)
	switch {
	case err != nil:
		d.Fail(err)
	case size == 0 || length > len(d.rest)-size:
		d.Fail(errTruncated)
	case d.rest[0] != tag:
		d.Fail(fmt.Errorf("found tag %#02x where %#02x belongs", d.rest[0], tag))
	default:
		content := d.rest[size : size+length]
		d.rest = d.rest[size+length:]
		return content
	}
	return ""
}

// Element returns the next element whole, with its tag and length.
func (d *Decoder) Element() string {
	start := d.rest
	if d.String(d.Peek()); d.err != nil {
		return ""
	}
	return start[:len(start)-len(d.rest)]
}

// Optional is String for an element that may be absent.
func (d *Decoder) Optional(tag byte) (content string, present bool) {
	if d.Peek() != tag {
		return "", false
	}
	return d.String(tag), true
}

// Int reads an INTEGER or ENUMERATED in LDAP's range, 0 to 2^31-1.
func (d *Decoder) Int(tag byte) int {
	content := d.String(tag)
	var n int64
	for i := 0; i < len(content) && n <= math.MaxInt32; i++ {
		n = n<<8 | int64(content[i])
	}
	if content == "" || content[0] >= 0x80 || n > math.MaxInt32 {
		d.Fail(errors.New("an integer is empty, negative or too large"))
		return 0
	}
	return int(n)
}

// Bool reads a BOOLEAN.
func (d *Decoder) Bool(tag byte) bool {
	content := d.String(tag)
	if len(content) != 1 {
		d.Fail(errors.New("a boolean is not one byte long"))
		return false
	}
	return content[0] != 0
}

// Enter descends into a constructed element. Leave takes what it returns.
func (d *Decoder) Enter(tag byte) (after string) {
	content := d.String(tag)
	after, d.rest = d.rest, content
	return after
}

// Leave ascends from an element. It skips unread content, as RFC 4511 asks for
// the sake of later extensions.
func (d *Decoder) Leave(after string) {
	if d.err == nil {
		d.rest = after
	}
}
