package schema

import (
	"fmt"
	"slices"
)

// A Subschema holds the values of a subschema subentry, in RFC 4512 form.
type Subschema struct {
	AttributeTypes, ObjectClasses, MatchingRules, Syntaxes []string
}

// Subschema describes all that is defined, and nothing that was learned.
// A type or class comes after those it refers to.
func (s *Schema) Subschema() Subschema {
	var sub Subschema
	for _, a := range s.attributes.all() {
		if a.definition != nil {
			sub.AttributeTypes = append(sub.AttributeTypes, a.definition.String())
		}
	}
	for _, c := range s.classes.all() {
		if c.definition != nil {
			sub.ObjectClasses = append(sub.ObjectClasses, c.definition.String())
		}
	}
	for key, r := range s.rules {
		if key == r.OID {
			sub.MatchingRules = append(sub.MatchingRules, fmt.Sprintf("( %s NAME '%s' SYNTAX %s )", r.OID, r.Name, r.syntaxOID))
		}
	}
	for _, x := range s.syntaxes {
		sub.Syntaxes = append(sub.Syntaxes, x.description())
	}
	slices.Sort(sub.MatchingRules)
	slices.Sort(sub.Syntaxes)
	return sub
}

func (x *Syntax) description() string {
	if x.Binary {
		return fmt.Sprintf("( %s DESC '%s' X-NOT-HUMAN-READABLE 'TRUE' )", x.OID, x.Name)
	}
	return fmt.Sprintf("( %s DESC '%s' )", x.OID, x.Name)
}
