// Package schema holds attribute types, object classes, syntaxes and matching
// rules, and puts distinguished names in canonical form.
//
// Invariants:
//
//   - Load runs only before a Schema is shared. Everything else is safe for
//     concurrent use, and lookups neither lock nor allocate.
//   - A shared Schema only grows, by learning names that no file defined. An
//     ID is never reused, and callers never change an Attribute, Class or Rule.
//   - Two values are equal under a rule if their normal forms are the same bytes.
//   - Normal forms and DN keys do not depend on what has been learned, so they
//     can be stored.
//   - Where the RFCs leave room, matching follows OpenLDAP's slapd.
package schema

import (
	"embed"
	"io/fs"
	"sync"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// Arc is gridinfo's own OID arc, made from a UUID (ITU-T X.667). Arc.1 holds
// attributes, Arc.2 classes, Arc.3 controls and Arc.4 extended operations.
const Arc = "2.25.178174642268893968533596788094630685497"

// An ID numbers an attribute or a class. IDs are dense and start at 0;
// attributes and classes are numbered separately.
type ID uint16

// A Schema is a set of definitions. Make one with New.
type Schema struct {
	// ObjectClass is the attribute objectClass.
	ObjectClass *Attribute

	attributes registry[Attribute]
	classes    registry[Class]
	learning   sync.Mutex // serialises changes to both registries once shared

	rules    map[string]*Rule   // by lower-case name and by OID
	syntaxes map[string]*Syntax // by OID
	macros   rfc4512.Macros
}

//go:embed builtin/*.schema
var builtin embed.FS

// New returns a schema with all the built-in definitions.
func New() *Schema {
	s := &Schema{macros: rfc4512.Macros{"gridinfo": Arc}}
	s.attributes.init("attribute")
	s.classes.init("object class")
	s.addSyntaxes()
	s.addRules()
	if err := s.loadBuiltin(); err != nil {
		panic("schema: broken built-in definition: " + err.Error())
	}
	s.ObjectClass = s.Attribute("objectClass")
	return s
}

func (s *Schema) loadBuiltin() error {
	paths, err := fs.Glob(builtin, "builtin/*.schema")
	if err != nil {
		return err
	}
	for _, path := range paths {
		text, err := builtin.ReadFile(path)
		if err != nil {
			return err
		}
		if err := s.load(path, string(text)); err != nil {
			return err
		}
	}
	return nil
}
