package directory

import (
	"fmt"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/schema"
)

// A Filter is a search filter as written (RFC 4515), before any schema gives
// it a meaning. The zero Filter is "(&)", which matches everything.
type Filter struct {
	Op Op
	// InDN makes an Extensible term look at the parts of the DN as well.
	InDN bool
	// Attribute and Value are the two sides of a term.
	Attribute, Value string
	// Rule names the matching rule of an Extensible term.
	Rule string
	// Parts is the pattern of a Substrings term.
	Parts []Part
	// Terms are the operands of And, Or and Not.
	Terms []Filter
}

// A Part is a piece of a substring pattern.
type Part struct {
	At   schema.Position
	Text string
}

// Op is the kind of a filter.
type Op uint8

// The kinds of filter, with their tag numbers in LDAP.
const (
	And Op = iota
	Or
	Not
	Equal
	Substrings
	GreaterOrEqual
	LessOrEqual
	Present
	Approx
	Extensible
)

// ParseFilter reads the string form. As with ldapsearch, the outer parentheses
// may be left out.
func ParseFilter(text string) (Filter, error) {
	enclosed := strings.TrimSpace(text)
	if !strings.HasPrefix(enclosed, "(") {
		enclosed = "(" + enclosed + ")"
	}
	if isTooDeep(enclosed) {
		return Filter{}, fmt.Errorf("the filter is nested more than %d deep", MaxFilterDepth)
	}
	packet, err := ldap.CompileFilter(enclosed)
	if err != nil {
		return Filter{}, fmt.Errorf("%q is not a filter such as (&(a=1)(b>=2)): %w", clip(text, 200), err)
	}
	return DecodeFilter(string(packet.Bytes()))
}

// isTooDeep guards go-ldap, whose time and memory grow with the square of the
// depth, and which lets "!" nest without parentheses.
func isTooDeep(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= MaxFilterDepth; i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return depth > MaxFilterDepth || strings.Contains(text, "("+strings.Repeat("!", MaxFilterDepth))
}

// String returns the string form, with every value escaped.
func (f Filter) String() string {
	var text strings.Builder
	f.write(&text)
	return text.String()
}

func (f *Filter) write(text *strings.Builder) {
	text.WriteString("(" + ldap.EscapeFilter(f.Attribute) + f.operator() + ldap.EscapeFilter(f.Value))
	for i := range f.Terms {
		f.Terms[i].write(text)
	}
	for i, part := range f.Parts {
		if i == 0 && part.At != schema.Initial {
			text.WriteByte('*')
		}
		text.WriteString(ldap.EscapeFilter(part.Text))
		if part.At != schema.Final {
			text.WriteByte('*')
		}
	}
	text.WriteByte(')')
}

func (f *Filter) operator() string {
	if f.Op != Extensible {
		return [...]string{
			And: "&", Or: "|", Not: "!", Equal: "=", Substrings: "=",
			GreaterOrEqual: ">=", LessOrEqual: "<=", Present: "=*", Approx: "~=",
		}[f.Op]
	}
	operator := ":="
	if f.Rule != "" {
		operator = ":" + ldap.EscapeFilter(f.Rule) + operator
	}
	if f.InDN {
		operator = ":dn" + operator
	}
	return operator
}
