package match

import (
	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// Term compiles a filter that has no operands. When the term is Undefined, it
// says why, with the result code that a compare would give.
func (c *Compiler) Term(f *directory.Filter) (Condition, *directory.Error) {
	term := Condition{schema: c.Schema}
	if f.Op != directory.Extensible || f.Attribute != "" {
		kind := c.Schema.Attribute(f.Attribute)
		switch {
		case kind == nil || kind.Untyped && c.Usage != nil && !c.Usage.UsesAttribute(kind):
			return term, undefined(directory.UndefinedAttributeType, "no schema or entry has the attribute ", f.Attribute)
		case kind.Secret:
			return term, undefined(directory.InsufficientAccessRights, "nobody may search on ", kind.Name)
		}
		term.Attribute = kind
	}
	var problem *directory.Error
	switch f.Op {
	case directory.Present:
		if term.Attribute == c.Schema.ObjectClass {
			return Condition{Kind: All}, nil
		}
		term.Kind = Present
	case directory.GreaterOrEqual:
		problem = term.assert(AtLeast, term.Attribute.Ordering, "the schema gives no ordering to ", f.Value)
	case directory.LessOrEqual:
		problem = term.assert(AtMost, term.Attribute.Ordering, "the schema gives no ordering to ", f.Value)
	case directory.Substrings:
		problem = term.setPattern(f.Parts)
	case directory.Extensible:
		problem = c.setExtensible(&term, f)
	default:
		problem = c.setEqual(&term, f.Value)
		if problem == nil && f.Op == directory.Approx && term.Kind == Equal && term.Rule.HasApprox() {
			term.Kind = Approx
		}
	}
	return term, problem
}

func undefined(code directory.Code, reason, subject string) *directory.Error {
	return &directory.Error{Code: code, Message: reason + directory.Printable(subject)}
}

// assert makes c compare values with an assertion under a rule.
func (c *Condition) assert(kind Kind, rule *schema.Rule, noRule, value string) *directory.Error {
	if rule == nil {
		return undefined(directory.InappropriateMatching, noRule, c.Attribute.Name)
	}
	normal, valid := rule.Normalize(value)
	if !valid {
		return undefined(directory.InvalidAttributeSyntax, "the value is not valid for ", rule.Name)
	}
	c.Kind, c.Rule, c.Value = kind, rule, normal
	return nil
}

func (c *Compiler) setEqual(term *Condition, value string) *directory.Error {
	if term.Attribute != c.Schema.ObjectClass && term.Attribute.Name != "structuralObjectClass" {
		return term.assert(Equal, term.Attribute.Equality, "the schema gives no equality rule to ", value)
	}
	class := c.Schema.Class(value)
	if class == nil || class.Untyped && c.Usage != nil && !c.Usage.UsesClass(class) {
		return undefined(directory.InvalidAttributeSyntax, "no schema or entry has the class ", value)
	}
	term.Kind, term.Class = Class, class
	return nil
}

func (c *Condition) setPattern(parts []directory.Part) *directory.Error {
	c.Kind, c.Rule = Substring, c.Attribute.Substring
	if c.Rule == nil {
		return undefined(directory.InappropriateMatching, "the schema gives no substring rule to ", c.Attribute.Name)
	}
	c.Parts = make([]directory.Part, len(parts))
	for i, part := range parts {
		normal, valid := c.Rule.NormalizePart(part.Text, part.At)
		if !valid {
			return undefined(directory.InvalidAttributeSyntax, "the pattern is not valid for ", c.Rule.Name)
		}
		c.Parts[i] = directory.Part{At: part.At, Text: normal}
	}
	return nil
}

// setExtensible follows RFC 4511, section 4.5.1.7.7.
func (c *Compiler) setExtensible(term *Condition, f *directory.Filter) *directory.Error {
	var rule *schema.Rule
	switch {
	case f.Rule != "":
		if rule = c.Schema.Rule(f.Rule); rule == nil || rule.Use == schema.Substring {
			return undefined(directory.InappropriateMatching, "there is no equality or ordering rule called ", f.Rule)
		}
		if term.Attribute != nil && !rule.AppliesTo(term.Attribute) {
			return undefined(directory.InappropriateMatching, rule.Name+" does not apply to ", term.Attribute.Name)
		}
	case term.Attribute == nil:
		return undefined(directory.InappropriateMatching, "it names neither an attribute nor a rule", "")
	default:
		rule = term.Attribute.Equality
	}
	if term.Attribute == nil || rule != term.Attribute.Equality || f.InDN && term.Attribute != c.Schema.ObjectClass {
		term.InDN = f.InDN
		return term.assert(Extensible, rule, "the schema gives no equality rule to ", f.Value)
	}
	return c.setEqual(term, f.Value)
}
