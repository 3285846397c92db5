package wire

import (
	"errors"

	ber "github.com/go-asn1-ber/asn1-ber"
)

var errMalformed = errors.New("malformed BER")

// header returns the sizes of the header and of the content of the element that starts data.
func header(data []byte) (headerSize, contentSize int, err error) {
	if len(data) < 2 {
		return 0, 0, errMalformed
	}
	if data[1] < 0x80 {
		return 2, int(data[1]), nil
	}
	headerSize = 2 + int(data[1]&0x7f)
	if headerSize == 2 || headerSize > 6 || headerSize > len(data) {
		return 0, 0, errMalformed
	}
	return headerSize, bigEndian(data[2:headerSize]), nil
}

func bigEndian(digits []byte) int {
	n := 0
	for _, digit := range digits {
		n = n<<8 | int(digit)
	}
	return n
}

// cursor walks the elements of some BER content without copying. All the cursors of one
// message share an error, so that it is checked once, at the end.
type cursor struct {
	data []byte
	err  *error
}

func (c *cursor) more() bool { return len(c.data) > 0 && *c.err == nil }

// next steps over one element and returns its content.
func (c *cursor) next() cursor {
	headerSize, contentSize, err := header(c.data)
	end := headerSize + contentSize
	if err != nil || end > len(c.data) {
		*c.err = errMalformed
		return cursor{err: c.err}
	}
	content := cursor{c.data[headerSize:end], c.err}
	c.data = c.data[end:]
	return content
}

func (c *cursor) text() string { return string(c.next().data) }

func envelope(id int, op *ber.Packet, controls ...*ber.Packet) []byte {
	message := sequence(integer(id), op)
	if len(controls) > 0 {
		message.AppendChild(constructed(ber.ClassContext, 0, controls))
	}
	return message.Bytes()
}

func operation(tag ber.Tag, fields ...*ber.Packet) *ber.Packet {
	return constructed(ber.ClassApplication, tag, fields)
}

func sequence(fields ...*ber.Packet) *ber.Packet {
	return constructed(ber.ClassUniversal, ber.TagSequence, fields)
}

func constructed(class ber.Class, tag ber.Tag, fields []*ber.Packet) *ber.Packet {
	packet := ber.Encode(class, ber.TypeConstructed, tag, nil, "")
	for _, field := range fields {
		packet.AppendChild(field)
	}
	return packet
}

func octets(s string) *ber.Packet {
	return ber.NewString(ber.ClassUniversal, ber.TypePrimitive, ber.TagOctetString, s, "")
}

func integer(n int) *ber.Packet {
	return ber.NewInteger(ber.ClassUniversal, ber.TypePrimitive, ber.TagInteger, n, "")
}

func enumerated(n int) *ber.Packet {
	return ber.NewInteger(ber.ClassUniversal, ber.TypePrimitive, ber.TagEnumerated, n, "")
}

func boolean(b bool) *ber.Packet {
	return ber.NewLDAPBoolean(ber.ClassUniversal, ber.TypePrimitive, ber.TagBoolean, b, "")
}
