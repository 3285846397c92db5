package directory

import (
	"encoding/binary"
	"slices"

	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// A Builder assembles entries, one after another, and checks nothing; an
// Edition is the way in for data that may be wrong. The zero Builder is ready.
type Builder struct {
	columns []column
	// place maps a schema.ID to 1 + its index in columns.
	place   []uint16
	scratch []byte
}

// column is one attribute of the entry in hand.
type column struct {
	kind   *schema.Attribute
	values []string
	// encoded, when set, is a finished attribute that stands for the values.
	encoded string
}

func (c *column) hidden() bool { return c.kind.Operational || c.kind.Secret }

// Add gives the next entry a value. Values of one type are gathered in one
// attribute, however far apart they are added.
func (b *Builder) Add(kind *schema.Attribute, value string) {
	c := b.column(kind)
	c.values = append(c.values, value)
}

// Copy gives the next entry a whole attribute of another entry, in place of
// any values that Add gives for its type.
func (b *Builder) Copy(s *schema.Schema, a Attribute) {
	b.column(s.AttributeByID(a.ID)).encoded = a.encoded
}

// Entry finishes the entry and readies the Builder for the next.
func (b *Builder) Entry(dn DN) Entry {
	users := b.moveHiddenLast()
	record := appendRecordHeader(b.scratch[:0], dn, len(b.columns), users)
	for i := range b.columns {
		record = binary.LittleEndian.AppendUint16(record, uint16(b.columns[i].kind.ID))
	}
	ends := len(record)
	record = append(record, make([]byte, endSize*len(b.columns))...)
	record = appendNames(record, dn)
	body := len(record)
	for i := range b.columns {
		c := &b.columns[i]
		if c.encoded != "" {
			record = append(record, c.encoded...)
		} else {
			record = appendAttribute(record, c.kind.Name, c.values)
		}
		binary.LittleEndian.PutUint32(record[ends+i*endSize:], uint32(len(record)-body))
		b.place[c.kind.ID] = 0
	}
	b.columns, b.scratch = b.columns[:0], record
	return Entry{string(record)}
}

// Build returns the entry that a draft describes, exactly as given. It fails
// only if the DN or the name of an attribute is malformed.
func (b *Builder) Build(s *schema.Schema, d *Draft) (Entry, error) {
	dn, err := ParseDN(s, d.DN)
	var kind *schema.Attribute
	for i := 0; err == nil && i < len(d.Fields); i++ {
		if kind, err = s.LearnAttribute(d.Fields[i].Name); err == nil {
			b.Add(kind, d.Fields[i].Value)
		}
		if kind == s.ObjectClass {
			// So that filters know it. One that cannot be learned is only a value.
			_, _ = s.LearnClass(d.Fields[i].Value)
		}
	}
	// Finishing resets the Builder, so it is done even after an error.
	return b.Entry(dn), err
}

// Renamed returns the same attributes under another DN.
func (b *Builder) Renamed(e Entry, dn DN) Entry {
	record := appendRecordHeader(b.scratch[:0], dn, e.count(), e.uint16At(userCountAt))
	record = append(record, e.record[headerSize:e.tableEnd()]...)
	b.scratch = append(appendNames(record, dn), e.body()...)
	return Entry{string(b.scratch)}
}

// find returns the column of a type, or nil.
func (b *Builder) find(kind *schema.Attribute) *column {
	if int(kind.ID) < len(b.place) && b.place[kind.ID] != 0 {
		return &b.columns[b.place[kind.ID]-1]
	}
	return nil
}

func (b *Builder) column(kind *schema.Attribute) *column {
	if c := b.find(kind); c != nil {
		return c
	}
	if missing := int(kind.ID) + 1 - len(b.place); missing > 0 {
		b.place = append(b.place, make([]uint16, missing)...)
	}
	// Reslicing, where append would overwrite, keeps the old values' capacity.
	b.columns = slices.Grow(b.columns, 1)[:len(b.columns)+1]
	b.place[kind.ID] = uint16(len(b.columns))
	c := &b.columns[len(b.columns)-1]
	c.kind, c.values, c.encoded = kind, c.values[:0], ""
	return c
}

// moveHiddenLast makes "all user attributes" one range of the record, and
// returns how many they are.
func (b *Builder) moveHiddenLast() int {
	users := 0
	for i := range b.columns {
		if b.columns[i].hidden() {
			continue
		}
		if i != users {
			b.columns[users], b.columns[i] = b.columns[i], b.columns[users]
		}
		users++
	}
	return users
}

func storedKey(dn DN) string {
	if dn.key == dn.text {
		return ""
	}
	return dn.key
}

func appendRecordHeader(dst []byte, dn DN, count, users int) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dn.text)))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(storedKey(dn))))
	dst = binary.LittleEndian.AppendUint16(dst, uint16(count))
	return binary.LittleEndian.AppendUint16(dst, uint16(users))
}

func appendNames(dst []byte, dn DN) []byte {
	return append(append(dst, storedKey(dn)...), dn.text...)
}

func appendAttribute(dst []byte, name string, values []string) []byte {
	length := 0
	for _, value := range values {
		length += ber.Size(len(value))
	}
	dst = ber.AppendHeader(dst, ber.Sequence, ber.Size(len(name))+ber.Size(length))
	dst = ber.AppendString(dst, ber.OctetString, name)
	dst = ber.AppendHeader(dst, ber.Set, length)
	for _, value := range values {
		dst = ber.AppendString(dst, ber.OctetString, value)
	}
	return dst
}
