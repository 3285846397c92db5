package directory

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gridinfo/gridinfo/schema"
)

// checker turns a draft into an entry, mending or dropping what is wrong.
type checker struct {
	schema *schema.Schema
	report func(Finding)

	builder Builder
	draft   *Draft
	classes []*schema.Class
	// seen holds the normal forms of the values of multi-valued attributes.
	seen map[typedValue]struct{}
}

type typedValue struct {
	id     schema.ID
	normal string
}

func (c *checker) fault(line int, attribute, cause string) {
	if line == 0 {
		line = c.draft.Line
	}
	c.report(Finding{File: c.draft.File, Line: line, DN: c.draft.DN, Attribute: attribute, Cause: cause})
}

func (c *checker) check(d *Draft, partial bool) (Entry, bool) {
	c.draft, c.classes = d, c.classes[:0]
	dn, err := ParseDN(c.schema, d.DN)
	switch {
	case err != nil:
		c.fault(0, "", err.Error()+RecordDropped)
		return Entry{}, false
	case dn.IsRoot():
		c.fault(0, "", "the DN is empty"+RecordDropped)
		return Entry{}, false
	}
	if len(c.seen) > 64 || c.seen == nil {
		c.seen = map[typedValue]struct{}{}
	} else if len(c.seen) > 0 {
		clear(c.seen)
	}
	for i := range d.Fields {
		c.addField(&d.Fields[i])
	}
	c.addNamingValues(dn)
	if len(c.classes) == 0 {
		c.fault(0, c.schema.ObjectClass.Name, "the entry has none; served as top")
		c.builder.Add(c.schema.ObjectClass, "top")
	}
	if !partial {
		c.checkRequired()
	}
	return c.builder.Entry(dn), true
}

func (c *checker) addField(f *Field) {
	switch kind := c.vet(f); kind {
	case nil:
	case c.schema.ObjectClass:
		c.addClass(f)
	default:
		c.addValue(kind, f)
	}
}

// vet returns the field's type, or nil if its value cannot be served.
func (c *checker) vet(f *Field) *schema.Attribute {
	kind, err := c.schema.LearnAttribute(f.Name)
	switch {
	case err != nil:
		c.fault(f.Line, f.Name, err.Error()+"; value dropped")
	case kind.Operational && kind.Name != IndexIDAttribute:
		c.fault(f.Line, kind.Name, "the server keeps this operational attribute itself; value dropped")
	case kind != c.schema.ObjectClass && !kind.Syntax.Valid(f.Value):
		c.fault(f.Line, kind.Name, whyInvalid(kind, f.Value)+"; value dropped")
	default:
		return kind
	}
	return nil
}

func whyInvalid(kind *schema.Attribute, value string) string {
	switch {
	case value == "":
		return "the value is empty"
	case !kind.Syntax.Binary && !utf8.ValidString(value):
		return quoted(kind, value) + " is not UTF-8"
	}
	return fmt.Sprintf("%s is not a valid %s", quoted(kind, value), kind.Syntax.Name)
}

// quoted shows a value in a finding, unless it is a secret.
func quoted(kind *schema.Attribute, value string) string {
	if kind.Secret {
		return "the value"
	}
	return fmt.Sprintf("%q", clip(value, 80))
}

func (c *checker) addValue(kind *schema.Attribute, f *Field) {
	if earlier := c.builder.find(kind); earlier != nil {
		if len(earlier.values) == 1 {
			c.firstSight(kind, earlier.values[0])
		}
		if !c.firstSight(kind, f.Value) {
			c.fault(f.Line, kind.Name, quoted(kind, f.Value)+" is repeated; served once")
			return
		}
		if kind.SingleValue && len(earlier.values) == 1 {
			c.fault(f.Line, kind.Name, "the schema allows one value only; all are served")
		}
	}
	c.builder.Add(kind, f.Value)
}

func (c *checker) firstSight(kind *schema.Attribute, value string) bool {
	before := len(c.seen)
	c.seen[typedValue{kind.ID, normalForm(kind, value)}] = struct{}{}
	return len(c.seen) > before
}

func normalForm(kind *schema.Attribute, value string) string {
	if kind.Equality != nil {
		if normal, ok := kind.Equality.Normalize(value); ok {
			return normal
		}
	}
	return value
}

func (c *checker) addClass(f *Field) {
	kind := c.schema.ObjectClass
	class, err := c.schema.LearnClass(f.Value)
	switch {
	case err != nil:
		c.fault(f.Line, kind.Name, err.Error()+"; value dropped")
	case slices.Contains(c.classes, class):
		c.fault(f.Line, kind.Name, quoted(kind, f.Value)+" is repeated; served once")
	default:
		c.classes = append(c.classes, class)
		c.builder.Add(kind, class.Name)
	}
}

// addNamingValues fills in the RDN's values, as RFC 4511 has a server do.
func (c *checker) addNamingValues(dn DN) {
	for name, value := range dn.RDN().Pairs() {
		var given *column
		kind := c.schema.Attribute(name)
		if kind != nil {
			given = c.builder.find(kind)
		}
		switch {
		case given != nil && given.holds(value):
		case given != nil && kind.SingleValue:
			c.fault(0, kind.Name, fmt.Sprintf("the DN says %s but the entry says %s; served as given",
				quoted(kind, value), quoted(kind, given.values[0])))
		default:
			c.addField(&Field{Name: name, Value: value})
		}
	}
}

func (c *column) holds(value string) bool {
	if slices.Contains(c.values, value) {
		return true
	}
	normal := normalForm(c.kind, value)
	return slices.ContainsFunc(c.values, func(v string) bool { return normalForm(c.kind, v) == normal })
}

func (c *checker) checkRequired() {
	var lacking []*schema.Attribute
	for _, class := range c.classes {
		for _, kind := range class.Must {
			if c.builder.find(kind) == nil && !slices.Contains(lacking, kind) {
				lacking = append(lacking, kind)
				c.fault(0, kind.Name, class.Name+" requires this attribute; served without it")
			}
		}
	}
}
