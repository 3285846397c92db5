package directory

import (
	"iter"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// An Entry is a DN and its attributes. It is immutable and cheap to copy, and
// two entries are == when they hold the same bytes.
type Entry struct {
	// record is one pointer-free block, so that the collector has nothing to
	// trace and answering a search is copying ranges of it:
	//
	//	header  lengths of the DN and its key, counts of all and of user attributes
	//	ids     each attribute's schema.ID
	//	ends    where each attribute ends, counted from the start of the body
	//	key     the DN's key; left out when it equals the DN
	//	dn      the DN
	//	body    each attribute as an LDAP PartialAttribute, user attributes first
	record string
}

// The layout of a record. Numbers are little-endian.
const (
	dnLengthAt  = 0
	keyLengthAt = 4
	countAt     = 8
	userCountAt = 10
	headerSize  = 12
	idSize      = 2
	endSize     = 4
)

func (e Entry) uint16At(at int) int {
	b := e.record[at : at+2]
	return int(b[0]) | int(b[1])<<8
}

func (e Entry) uint32At(at int) int {
	b := e.record[at : at+4]
	return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 | int(b[3])<<24
}

func (e Entry) count() int { return e.uint16At(countAt) }

func (e Entry) id(i int) schema.ID { return schema.ID(e.uint16At(headerSize + i*idSize)) }

// offset is where attribute i starts in the body.
func (e Entry) offset(i int) int {
	if i == 0 {
		return 0
	}
	return e.uint32At(headerSize + e.count()*idSize + (i-1)*endSize)
}

func (e Entry) tableEnd() int { return headerSize + e.count()*(idSize+endSize) }

func (e Entry) body() string {
	return e.record[e.tableEnd()+e.uint32At(keyLengthAt)+e.uint32At(dnLengthAt):]
}

func (e Entry) attribute(i int) Attribute {
	return Attribute{ID: e.id(i), encoded: e.body()[e.offset(i):e.offset(i+1)]}
}

// IsZero reports whether e is the zero Entry, on which nothing else works.
func (e Entry) IsZero() bool { return e.record == "" }

// Size is the memory that the entry takes, in bytes.
func (e Entry) Size() int { return len(e.record) }

// DN returns the entry's name.
func (e Entry) DN() DN {
	names := e.record[e.tableEnd():]
	keyLength := e.uint32At(keyLengthAt)
	text := names[keyLength : keyLength+e.uint32At(dnLengthAt)]
	if keyLength == 0 {
		return DN{text, text}
	}
	return DN{text, names[:keyLength]}
}

// Attributes yields every attribute.
func (e Entry) Attributes() iter.Seq[Attribute] {
	return func(yield func(Attribute) bool) {
		for i := range e.count() {
			if !yield(e.attribute(i)) {
				return
			}
		}
	}
}

// IDs yields the type of every attribute.
func (e Entry) IDs() iter.Seq[schema.ID] {
	return func(yield func(schema.ID) bool) {
		for i := range e.count() {
			if !yield(e.id(i)) {
				return
			}
		}
	}
}

// Lookup returns the attribute of one type. When there is none it returns the
// zero Attribute, which has no values.
func (e Entry) Lookup(id schema.ID) Attribute {
	for i := range e.count() {
		if e.id(i) == id {
			return e.attribute(i)
		}
	}
	return Attribute{}
}

// Values returns the values of the attribute that has this name, in any case.
func (e Entry) Values(name string) []string {
	for a := range e.Attributes() {
		if strings.EqualFold(a.Name(), name) {
			return slices.Collect(a.Values())
		}
	}
	return nil
}

// Value returns the first of Values, or "".
func (e Entry) Value(name string) string {
	if values := e.Values(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Draft returns the entry as text that can be edited.
func (e Entry) Draft() Draft {
	d := Draft{DN: e.DN().String()}
	for a := range e.Attributes() {
		d.Add(a.Name(), slices.Collect(a.Values())...)
	}
	return d
}

// An Attribute is one type's values in an entry. Two are == when they have the
// same type and the same values in the same order.
type Attribute struct {
	ID      schema.ID
	encoded string
}

// IsZero reports whether a stands for an attribute that is absent.
func (a Attribute) IsZero() bool { return a.encoded == "" }

func (a Attribute) split() (name, values string) {
	if a.IsZero() {
		return "", ""
	}
	content, _ := ber.Cut(a.encoded)
	name, content = ber.Cut(content)
	values, _ = ber.Cut(content)
	return name, values
}

// Name returns the attribute's description in the schema's spelling.
func (a Attribute) Name() string {
	name, _ := a.split()
	return name
}

// Values yields the values in their given order.
func (a Attribute) Values() iter.Seq[string] {
	return func(yield func(string) bool) {
		_, rest := a.split()
		for rest != "" {
			var value string
			if value, rest = ber.Cut(rest); !yield(value) {
				return
			}
		}
	}
}
