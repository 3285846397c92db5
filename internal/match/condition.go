package match

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// Kind says what a Condition tests.
type Kind uint8

// The kinds. An All with no terms always holds, and an Any with none never does.
const (
	All Kind = iota
	Any
	Not
	Present
	Class
	Equal
	AtLeast
	AtMost
	Substring
	Approx
	Extensible
)

// A Condition is a compiled filter. It is not safe for concurrent use.
type Condition struct {
	Kind Kind
	InDN bool
	// Attribute is nil in an Extensible term that tries every attribute.
	Attribute *schema.Attribute
	Rule      *schema.Rule
	Class     *schema.Class
	// Value, More and Parts are in the rule's normal form. An Equal holds for
	// Value and for each of More.
	Value string
	More  []string
	Parts []directory.Part
	Terms []Condition

	schema  *schema.Schema
	moreSet map[string]struct{}
}

// Always reports whether c holds for every entry.
func (c *Condition) Always() bool { return c.Kind == All && len(c.Terms) == 0 }

// Never reports whether c holds for no entry.
func (c *Condition) Never() bool { return c.Kind == Any && len(c.Terms) == 0 }

// Reads reports whether c needs the attribute to decide.
func (c *Condition) Reads(id schema.ID) bool {
	for i := range c.Terms {
		if c.Terms[i].Reads(id) {
			return true
		}
	}
	return c.Kind >= Present && c.covers(c.schema.AttributeByID(id))
}

// ReadsOperational reports whether a term names an operational attribute.
func (c *Condition) ReadsOperational() bool {
	for i := range c.Terms {
		if c.Terms[i].ReadsOperational() {
			return true
		}
	}
	return c.Attribute != nil && c.Attribute.Operational
}

// Holds reports whether the entry satisfies c.
func (c *Condition) Holds(e directory.Entry) bool {
	switch c.Kind {
	case All, Any:
		decisive := c.Kind == Any
		for i := range c.Terms {
			if c.Terms[i].Holds(e) == decisive {
				return decisive
			}
		}
		return !decisive
	case Not:
		return !c.Terms[0].Holds(e)
	default:
	}
	if c.InDN && c.holdsInDN(e.DN()) {
		return true
	}
	if c.Attribute == nil {
		for a := range e.Attributes() {
			if c.covers(c.schema.AttributeByID(a.ID)) && c.acceptsAny(a) {
				return true
			}
		}
		return false
	}
	for _, id := range c.Attribute.Family() {
		if c.acceptsAny(e.Lookup(id)) {
			return true
		}
	}
	return false
}

func (c *Condition) holdsInDN(dn directory.DN) bool {
	for name, value := range dn.Pairs() {
		if kind := c.schema.Attribute(name); kind != nil && c.covers(kind) && c.accepts(value) {
			return true
		}
	}
	return false
}

// covers reports whether a term looks at attributes of this type.
func (c *Condition) covers(kind *schema.Attribute) bool {
	if c.Attribute != nil {
		return slices.Contains(c.Attribute.Family(), kind.ID)
	}
	return !kind.Secret && !kind.Operational && c.Rule.AppliesTo(kind)
}

func (c *Condition) acceptsAny(a directory.Attribute) bool {
	for value := range a.Values() {
		if c.accepts(value) {
			return true
		}
	}
	return false
}

func (c *Condition) accepts(value string) bool {
	switch c.Kind {
	case Present:
		return true
	case Class:
		class := c.schema.Class(value)
		return class != nil && slices.Contains(class.Lineage, c.Class)
	default:
	}
	normal, valid := c.Rule.Normalize(value)
	if !valid {
		return false
	}
	switch c.Kind {
	case AtLeast:
		return c.Rule.Compare(normal, c.Value) >= 0
	case AtMost:
		return c.Rule.Compare(normal, c.Value) <= 0
	case Substring:
		return fits(normal, c.Parts)
	case Approx:
		return c.Rule.Approximates(normal, c.Value)
	default:
	}
	if c.Rule.Use == schema.Ordering {
		// On its own, an ordering rule means "less than" (RFC 4517, section 4.1).
		return c.Rule.Compare(normal, c.Value) < 0
	}
	return normal == c.Value || c.amongMore(normal)
}

func (c *Condition) amongMore(normal string) bool {
	if len(c.More) <= 8 {
		return slices.Contains(c.More, normal)
	}
	// Built late, because an index usually answers without looking at entries.
	if c.moreSet == nil {
		c.moreSet = make(map[string]struct{}, len(c.More))
		for _, value := range c.More {
			c.moreSet[value] = struct{}{}
		}
	}
	_, found := c.moreSet[normal]
	return found
}

func fits(value string, pattern []directory.Part) bool {
	found := true
	for i := 0; found && i < len(pattern); i++ {
		switch part := pattern[i]; part.At {
		case schema.Initial:
			value, found = strings.CutPrefix(value, part.Text)
		case schema.Final:
			found = strings.HasSuffix(value, part.Text)
		default:
			_, value, found = strings.Cut(value, part.Text)
		}
	}
	return found
}
