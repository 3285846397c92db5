package schema

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// Load adds the definitions of a file in OpenLDAP's .schema format. Errors
// start with name:line, and leave the definitions before that line in place.
// Load must not be called once the schema is shared.
//
// A definition may repeat an earlier one. A repeated class may list other
// attributes, as releases of the grid schemas do, and the later lists hold.
// Any other difference is a conflict, except in MDS-2's names: Globus, BDII and
// ARC each define those differently, so the built-in definition stands and
// answers to the file's OID too.
func (s *Schema) Load(name string, r io.Reader) error {
	text, err := io.ReadAll(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return s.load(name, string(text))
}

func (s *Schema) load(name, text string) error {
	definitions, err := rfc4512.Parse(name, text, s.macros)
	if err != nil {
		return err
	}
	for _, d := range definitions {
		switch d.Directive {
		case rfc4512.AttributeType:
			err = s.defineAttribute(d)
		case rfc4512.ObjectClass:
			err = s.defineClass(d)
		case rfc4512.LDAPSyntax:
			err = s.defineSyntax(d)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %s %s: %w", name, d.Line, d.Directive, d.Name(), err)
		}
	}
	return nil
}

func (s *Schema) defineSyntax(d *rfc4512.Definition) error {
	if s.syntaxes[d.OID] != nil {
		return nil
	}
	substitute := s.syntaxes[d.Syntax]
	if substitute == nil {
		return errors.New("needs X-SUBST with the OID of a known syntax")
	}
	s.syntaxes[d.OID] = &Syntax{OID: d.OID, Name: d.Name(), Binary: substitute.Binary, valid: substitute.valid}
	return nil
}

func (s *Schema) defineAttribute(d *rfc4512.Definition) error {
	a, err := s.resolveAttribute(d)
	if err != nil {
		return err
	}
	earlier, err := s.attributes.earlier(d)
	switch {
	case err != nil:
		return err
	case earlier == nil:
		s.addAttribute(a)
	case isMDS(earlier.definition, d), sameIdentity(earlier.definition, d) && sameMeaning(earlier, a):
		a = earlier
	default:
		return conflict(earlier.definition)
	}
	s.attributes.define(identifiers(d), a)
	return nil
}

func (s *Schema) resolveAttribute(d *rfc4512.Definition) (*Attribute, error) {
	a := new(Attribute)
	if len(d.Sup) > 1 {
		return nil, errors.New("has more than one SUP")
	}
	if len(d.Sup) == 1 {
		sup := s.Attribute(d.Sup[0])
		if sup == nil {
			return nil, undefined("SUP", d.Sup[0])
		}
		a = sup.subtype()
	}
	a.definition, a.Name, a.OID, a.Aliases = d, d.Name(), d.OID, aliases(d)
	a.SingleValue, a.Operational = d.SingleValue, d.Usage != ""
	a.Secret = a.Secret || a.Name == "userPassword" || a.Name == "authPassword"

	if d.Syntax != "" {
		if a.Syntax = s.syntaxes[d.Syntax]; a.Syntax == nil {
			return nil, fmt.Errorf("unknown SYNTAX %s; declare it with ldapsyntax and X-SUBST", d.Syntax)
		}
	}
	if a.Syntax == nil {
		return nil, errors.New("needs SYNTAX or SUP")
	}
	if err := errors.Join(
		s.resolveRule(&a.Equality, d.Equality, Equality),
		s.resolveRule(&a.Ordering, d.Ordering, Ordering),
		s.resolveRule(&a.Substring, d.Substring, Substring),
	); err != nil {
		return nil, err
	}
	a.Substring = a.Substring.alignedWith(a.Equality)
	return a, nil
}

// resolveRule sets *rule to the named rule, and leaves it alone if none is named.
func (s *Schema) resolveRule(rule **Rule, name string, use Use) error {
	if name == "" {
		return nil
	}
	if *rule = s.Rule(name); *rule == nil || (*rule).Use != use {
		return fmt.Errorf("%s is not a known %v rule", name, use)
	}
	return nil
}

func sameMeaning(a, b *Attribute) bool {
	sameRule := func(x, y *Rule) bool { return x == y || x != nil && y != nil && x.OID == y.OID }
	return a.Sup == b.Sup && a.Syntax == b.Syntax && a.SingleValue == b.SingleValue && a.Operational == b.Operational &&
		sameRule(a.Equality, b.Equality) && sameRule(a.Ordering, b.Ordering) && sameRule(a.Substring, b.Substring)
}

func (s *Schema) defineClass(d *rfc4512.Definition) error {
	c, err := s.resolveClass(d)
	if err != nil {
		return err
	}
	earlier, err := s.classes.earlier(d)
	switch {
	case err != nil:
		return err
	case earlier == nil:
		c.ID = s.classes.nextID()
		s.collectAttributes(c)
		s.classes.add(c)
	case isMDS(earlier.definition, d):
		c = earlier
	case sameIdentity(earlier.definition, d) && earlier.Kind == c.Kind && slices.Equal(earlier.Lineage[1:], c.Lineage[1:]):
		c = earlier
		c.definition.Must, c.definition.May = d.Must, d.May
		for _, heir := range s.classes.all() {
			if slices.Contains(heir.Lineage, c) {
				s.collectAttributes(heir)
			}
		}
	default:
		return conflict(earlier.definition)
	}
	s.classes.define(identifiers(d), c)
	return nil
}

func (s *Schema) resolveClass(d *rfc4512.Definition) (*Class, error) {
	c := &Class{definition: d, Name: d.Name(), OID: d.OID, Aliases: aliases(d), Kind: Structural}
	switch d.Kind {
	case "ABSTRACT":
		c.Kind = Abstract
	case "AUXILIARY":
		c.Kind = Auxiliary
	}
	c.Lineage = []*Class{c}
	superiors := d.Sup
	if len(superiors) == 0 && c.Kind != Abstract {
		superiors = []string{"top"}
	}
	for _, name := range superiors {
		sup := s.Class(name)
		if sup == nil {
			return nil, undefined("SUP", name)
		}
		for _, ancestor := range sup.Lineage {
			if !slices.Contains(c.Lineage, ancestor) {
				c.Lineage = append(c.Lineage, ancestor)
			}
		}
	}
	for _, name := range slices.Concat(d.Must, d.May) {
		if s.Attribute(name) == nil {
			return nil, undefined("attribute", name)
		}
	}
	return c, nil
}

// collectAttributes fills Must and May from the definitions of c's lineage.
func (s *Schema) collectAttributes(c *Class) {
	c.Must, c.May = nil, nil
	collect := func(list *[]*Attribute, names []string) {
		for _, name := range names {
			if a := s.Attribute(name); !slices.Contains(c.Must, a) && !slices.Contains(c.May, a) {
				*list = append(*list, a)
			}
		}
	}
	for _, ancestor := range c.Lineage {
		if d := ancestor.definition; d != nil {
			collect(&c.Must, d.Must)
		}
	}
	for _, ancestor := range c.Lineage {
		if d := ancestor.definition; d != nil {
			collect(&c.May, d.May)
		}
	}
}

func undefined(role, name string) error {
	return fmt.Errorf("%s %s is not defined; load the file that defines it first", role, name)
}

func aliases(d *rfc4512.Definition) []string {
	if len(d.Names) < 2 {
		return nil
	}
	return d.Names[1:]
}
