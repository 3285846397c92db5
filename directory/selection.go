package directory

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// A Selection is the choice of attributes that a search asks for (RFC 4511,
// section 4.5.1.8). It never includes a secret such as userPassword.
type Selection struct {
	// TypesOnly leaves the values out of the encoded form.
	TypesOnly bool

	schema              *schema.Schema
	users, operationals bool
	// named is a bit set of schema IDs.
	named []uint64
}

// Select reads a list of attribute names, "*", "+" and "1.1". An empty list
// means "*". Unknown names select nothing.
func Select(s *schema.Schema, names []string) Selection {
	sel := Selection{schema: s, users: len(names) == 0}
	for _, name := range names {
		switch kind := s.Attribute(name); {
		case name == "*" || strings.EqualFold(name, RegistrationStatus):
			sel.users = true
		case name == "+":
			sel.operationals = true
		case kind != nil:
			for _, id := range kind.Family() {
				sel.name(id)
			}
		}
	}
	return sel
}

func (s *Selection) name(id schema.ID) {
	if s.schema.AttributeByID(id).Secret {
		return
	}
	if missing := int(id/64) + 1 - len(s.named); missing > 0 {
		s.named = append(slices.Grow(s.named, 32), make([]uint64, missing)...)
	}
	s.named[id/64] |= 1 << (id % 64)
}

func (s *Selection) names(id schema.ID) bool {
	return int(id/64) < len(s.named) && s.named[id/64]&(1<<(id%64)) != 0
}

// IsEmpty reports whether nothing at all is selected.
func (s *Selection) IsEmpty() bool { return !s.users && !s.operationals && s.named == nil }

// Includes reports whether attributes of this type are selected.
func (s *Selection) Includes(id schema.ID) bool {
	if s.names(id) {
		return true
	}
	if !s.users && !s.operationals {
		return false
	}
	kind := s.schema.AttributeByID(id)
	if kind.Operational {
		return s.operationals && !kind.Secret
	}
	return s.users && !kind.Secret
}

// AppendEntry appends the content of an LDAP SearchResultEntry, which is the
// DN and the selected attributes. frame appends whatever precedes content of
// the given length.
func (s *Selection) AppendEntry(dst []byte, e Entry, frame func(dst []byte, length int) []byte) []byte {
	body, whole := e.body(), 0
	if s.users && !s.TypesOnly {
		whole = e.uint16At(userCountAt)
	}
	var room [32]string
	pieces := append(room[:0], body[:e.offset(whole)])
	length := len(pieces[0])
	for i := whole; i < e.count(); i++ {
		if !s.Includes(e.id(i)) {
			continue
		}
		piece := body[e.offset(i):e.offset(i+1)]
		if s.TypesOnly {
			piece = string(appendAttribute(nil, e.attribute(i).Name(), nil))
		}
		pieces, length = append(pieces, piece), length+len(piece)
	}
	dn := e.DN().text
	dst = frame(dst, ber.Size(len(dn))+ber.Size(length))
	dst = ber.AppendHeader(ber.AppendString(dst, ber.OctetString, dn), ber.Sequence, length)
	for _, piece := range pieces {
		dst = append(dst, piece...)
	}
	return dst
}
