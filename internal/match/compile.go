// Package match gives filters their meaning under a schema.
//
// LDAP's filters have three values, but whether a term is Undefined depends on
// the term alone and not on the entry. Compile therefore settles it once: the
// Condition it returns has two values, and holds exactly where the filter is
// TRUE. A Not in a Condition always stands directly above a term.
package match

import (
	"fmt"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// A Compiler turns filters into conditions.
type Compiler struct {
	Schema *schema.Schema
	// Usage, if set, limits the untyped names that count as known.
	Usage Usage
	// Explain, if set, is told of every term that can never match.
	Explain func(line string)
}

// Usage tells whether any entry has an attribute or a class.
type Usage interface {
	UsesAttribute(*schema.Attribute) bool
	UsesClass(*schema.Class) bool
}

// Compile returns the condition under which f is TRUE.
func (c *Compiler) Compile(f *directory.Filter) Condition { return c.compile(f, true) }

// compile returns the condition under which f has the value want.
func (c *Compiler) compile(f *directory.Filter, want bool) Condition {
	switch f.Op {
	case directory.Not:
		return c.compile(&f.Terms[0], !want)
	case directory.And, directory.Or:
		if (f.Op == directory.And) == want {
			return c.combine(All, f.Terms, want)
		}
		return c.combine(Any, f.Terms, want)
	default:
	}
	term, problem := c.Term(f)
	switch {
	case problem != nil:
		if c.Explain != nil {
			c.Explain(fmt.Sprintf("%s can never match, nor can its negation: %s", f, problem.Message))
		}
		return Condition{Kind: Any}
	case want:
		return term
	case term.Always():
		return Condition{Kind: Any}
	}
	return Condition{Kind: Not, Terms: []Condition{term}}
}

// combine compiles the operands of an All or an Any, and flattens the result.
func (c *Compiler) combine(kind Kind, operands []directory.Filter, want bool) Condition {
	whole := Condition{Kind: kind, Terms: make([]Condition, 0, min(len(operands), 8))}
	decided := false
	for i := range operands {
		switch term := c.compile(&operands[i], want); {
		case term.Kind == kind:
			for j := range term.Terms {
				whole.add(&term.Terms[j])
			}
		case term.Always() || term.Never():
			// Carry on, so that every faulty term is explained.
			decided = true
		default:
			whole.add(&term)
		}
	}
	switch {
	case decided && kind == All:
		return Condition{Kind: Any}
	case decided:
		return Condition{Kind: All}
	case len(whole.Terms) == 1:
		return whole.Terms[0]
	}
	return whole
}

// mergeWindow is how far back add looks for a term on the same attribute.
const mergeWindow = 16

// add appends an operand. Equalities on one attribute merge under an Any, so
// that an OR of thousands of identifiers costs an entry one lookup.
func (c *Condition) add(term *Condition) {
	if c.Kind == Any && term.Kind == Equal {
		for i := len(c.Terms) - 1; i >= max(0, len(c.Terms)-mergeWindow); i-- {
			if earlier := &c.Terms[i]; earlier.Kind == Equal && earlier.Attribute == term.Attribute {
				earlier.More = append(append(earlier.More, term.Value), term.More...)
				return
			}
		}
	}
	c.Terms = append(c.Terms, *term)
}
