package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// maxOptions bounds the options in one attribute description.
const maxOptions = 8

// An Attribute is an attribute type, or a type with options such as cn;lang-en.
type Attribute struct {
	ID      ID
	Name    string // the spelling that goes out
	OID     string // empty when Untyped
	Aliases []string
	Sup     *Attribute

	// The rules are inherited from Sup, and nil when there is none.
	Equality, Ordering, Substring *Rule

	Syntax      *Syntax
	SingleValue bool
	Operational bool
	Untyped     bool // learned from data, not defined
	Secret      bool // userPassword, authPassword and their subtypes

	family     growingList[ID]
	definition *rfc4512.Definition // nil when learned
}

// Family returns the IDs of a and all its subtypes, a first. Later calls return
// more when options have been learned. The caller must not change the slice.
func (a *Attribute) Family() []ID { return a.family.all() }

// Attribute returns the attribute with this name, alias or OID, in any case and
// with options in any order, or nil if it is neither defined nor learned.
func (s *Schema) Attribute(description string) *Attribute {
	if a := s.attributes.find(description); a != nil {
		return a
	}
	return s.attributeWithOptions(description)
}

func (s *Schema) attributeWithOptions(description string) *Attribute {
	name, options, hasOptions := strings.Cut(description, ";")
	if !hasOptions || len(description) > MaxNameLength {
		return nil
	}
	base := s.attributes.find(name)
	if base == nil {
		return nil
	}
	var buf [2 * MaxNameLength]byte
	lower, ok := appendOptions(appendLower(buf[:0], base.Name), options)
	if !ok {
		return nil
	}
	return s.attributes.findLower(lower)
}

// AttributeByID returns the attribute with this ID, or nil.
func (s *Schema) AttributeByID(id ID) *Attribute {
	if all := s.attributes.all(); int(id) < len(all) {
		return all[id]
	}
	return nil
}

// LearnAttribute is Attribute, but registers a description that it does not
// know. An unknown type becomes an Untyped, case-ignoring string and keeps its
// first spelling. A description with options becomes a subtype of its base.
// It fails on a malformed description, and past MaxLearned or MaxNameLength.
func (s *Schema) LearnAttribute(description string) (*Attribute, error) {
	if a := s.Attribute(description); a != nil {
		return a, nil
	}
	name, options, hasOptions := strings.Cut(description, ";")
	suffix, validOptions := appendOptions(nil, options)
	if !rfc4512.IsOID(name) || hasOptions && (!validOptions || len(description) > MaxNameLength) {
		return nil, fmt.Errorf("%.80q is not an attribute description", description)
	}

	s.learning.Lock()
	defer s.learning.Unlock()
	base, err := s.learnAttribute(name, &Attribute{
		Equality:  s.Rule("caseIgnoreMatch"),
		Ordering:  s.Rule("caseIgnoreOrderingMatch"),
		Substring: s.Rule("caseIgnoreSubstringsMatch"),
		Syntax:    s.syntaxes[directoryStringOID],
		Untyped:   true,
	})
	if err != nil || !hasOptions {
		return base, err
	}
	a := base.subtype()
	a.OID, a.SingleValue, a.Operational, a.Untyped = base.OID, base.SingleValue, base.Operational, base.Untyped
	if base.Untyped && strings.Contains(string(suffix)+";", ";binary;") {
		a.Syntax = s.syntaxes[binaryOID]
	}
	return s.learnAttribute(base.Name+string(suffix), a)
}

// learnAttribute registers a under name, unless the name is already taken.
func (s *Schema) learnAttribute(name string, a *Attribute) (*Attribute, error) {
	if known := s.attributes.find(name); known != nil {
		return known, nil
	}
	if err := s.attributes.admit(name); err != nil {
		return nil, err
	}
	a.Name = strings.Clone(name)
	s.addAttribute(a)
	s.attributes.bind(a.Name, a)
	return a, nil
}

// subtype returns a nameless attribute with all that a subtype inherits from a.
func (a *Attribute) subtype() *Attribute {
	return &Attribute{
		Sup: a, Syntax: a.Syntax, Secret: a.Secret,
		Equality: a.Equality, Ordering: a.Ordering, Substring: a.Substring,
	}
}

// addAttribute numbers a. The order of the steps lets a reader resolve every
// ID that it sees in a family.
func (s *Schema) addAttribute(a *Attribute) {
	a.ID = s.attributes.nextID()
	a.family.add(a.ID)
	s.attributes.add(a)
	for sup := a.Sup; sup != nil; sup = sup.Sup {
		sup.family.add(a.ID)
	}
}

// appendOptions appends ";option" for each distinct option, in lower case and
// sorted, because RFC 4512 gives their case and order no meaning.
func appendOptions(dst []byte, options string) ([]byte, bool) {
	sorted := make([]string, 0, maxOptions)
	for option := range strings.SplitSeq(options, ";") {
		if !rfc4512.IsOption(option) || len(sorted) == maxOptions {
			return dst, false
		}
		if at, found := slices.BinarySearchFunc(sorted, option, compareLower); !found {
			sorted = sorted[:len(sorted)+1]
			copy(sorted[at+1:], sorted[at:])
			sorted[at] = option
		}
	}
	for _, option := range sorted {
		dst = appendLower(append(dst, ';'), option)
	}
	return dst, true
}
