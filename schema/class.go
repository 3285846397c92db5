package schema

import (
	"fmt"
	"strings"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// A Kind says how a class combines with others (RFC 4512, section 2.4).
type Kind uint8

// The kinds of class.
const (
	Abstract Kind = iota
	Structural
	Auxiliary
)

// A Class is an object class.
type Class struct {
	ID        ID
	Name, OID string // OID is empty when Untyped
	Aliases   []string
	Kind      Kind
	Lineage   []*Class     // the class itself, then every ancestor; as in slapd, an abstract class needs a SUP to be under top
	Must, May []*Attribute // inherited ones included; none is in both
	Untyped   bool         // learned from data, not defined

	definition *rfc4512.Definition // nil when learned
}

// Class returns the class with this name, alias or OID, in any case, or nil if
// it is neither defined nor learned.
func (s *Schema) Class(name string) *Class { return s.classes.find(name) }

// ClassByID returns the class with this ID, or nil.
func (s *Schema) ClassByID(id ID) *Class {
	if all := s.classes.all(); int(id) < len(all) {
		return all[id]
	}
	return nil
}

// LearnClass is Class, but registers a name that it does not know as an Untyped
// class under top. That class is Auxiliary, so it fits on any entry. It fails on
// a malformed name, and past MaxLearned or MaxNameLength.
func (s *Schema) LearnClass(name string) (*Class, error) {
	if c := s.Class(name); c != nil {
		return c, nil
	}
	if !rfc4512.IsOID(name) {
		return nil, fmt.Errorf("%.80q is not an object class name", name)
	}

	s.learning.Lock()
	defer s.learning.Unlock()
	if c := s.Class(name); c != nil {
		return c, nil
	}
	if err := s.classes.admit(name); err != nil {
		return nil, err
	}
	top := s.Class("top")
	c := &Class{ID: s.classes.nextID(), Name: strings.Clone(name), Kind: Auxiliary, Must: top.Must, Untyped: true}
	c.Lineage = []*Class{c, top}
	s.classes.add(c)
	s.classes.bind(c.Name, c)
	return c, nil
}
