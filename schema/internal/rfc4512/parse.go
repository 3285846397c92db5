package rfc4512

import (
	"fmt"
	"strings"
)

// Macros maps the lower-case names of objectidentifier directives to numeric OIDs.
type Macros map[string]string

// Parse returns the definitions in text, in order. It adds the file's macros
// to macros, because later files may use them. An error starts with name:line.
func Parse(name, text string, macros Macros) ([]*Definition, error) {
	p := parser{scanner: scanner{rest: strings.TrimPrefix(text, "\uFEFF"), line: 1}, macros: macros}
	var definitions []*Definition
	for p.err == nil {
		t := p.next()
		if t.kind == endOfFile {
			return definitions, nil
		}
		switch directive := Directive(strings.ToLower(t.text)); directive {
		case AttributeType, ObjectClass, LDAPSyntax:
			definitions = append(definitions, p.definition(directive))
		case "attribute", "attributetypes", "attributeype": // the last is a slip in OpenLDAP's dsee.schema
			definitions = append(definitions, p.definition(AttributeType))
		case "objectclasses":
			definitions = append(definitions, p.definition(ObjectClass))
		case "objectidentifier":
			macro := strings.ToLower(p.word())
			if oid := p.oid(); p.err == nil {
				macros[macro] = oid
			}
		case "ditcontentrule": // constrains writes in ways that nothing here enforces
			p.words()
		default:
			p.failf("found %v, want attributetype, objectclass, objectidentifier or ldapsyntax", t)
		}
	}
	return nil, fmt.Errorf("%s:%d: %w", name, p.errLine, p.err)
}

// A parser keeps its first error, so that the grammar reads straight through.
type parser struct {
	scanner
	macros  Macros
	err     error
	errLine int
}

func (p *parser) failf(format string, args ...any) {
	if p.err == nil {
		p.err, p.errLine = fmt.Errorf(format, args...), p.line
	}
}

func (p *parser) definition(directive Directive) *Definition {
	d := &Definition{Directive: directive, Line: p.line}
	if directive == ObjectClass {
		d.Kind = "STRUCTURAL"
	}
	if t := p.next(); t.kind != openParen {
		p.failf(`found %v, want "(" after %s`, t, directive)
	}
	d.OID = p.oid()
	for p.err == nil {
		t := p.next()
		if t.kind == closeParen {
			break
		}
		if t.kind != bareWord || !p.field(d, strings.ToUpper(t.text)) {
			p.failf(`found %v, want a keyword or ")" in the %s that starts on line %d`, t, directive, d.Line)
		}
	}
	if directive == LDAPSyntax {
		// slapd lets a syntax's name stand for its OID.
		for _, name := range d.Names {
			p.macros[strings.ToLower(name)] = d.OID
		}
	}
	return d
}

// field reads what follows keyword, and reports whether d can have that keyword.
func (p *parser) field(d *Definition, keyword string) bool {
	switch {
	case keyword == "NAME":
		d.Names = p.checked(p.words(), IsName)
	case keyword == "SUP":
		d.Sup = p.checked(p.words(), IsOID)
	case keyword == "OBSOLETE":
		d.Obsolete = true
	case keyword == "X-SUBST" && d.Directive == LDAPSyntax:
		d.Syntax = p.oid()
	case keyword == "DESC", strings.HasPrefix(keyword, "X-"):
		p.words()
	case d.Directive == AttributeType:
		return p.attributeField(d, keyword)
	case d.Directive == ObjectClass:
		return p.classField(d, keyword)
	default:
		return false
	}
	return true
}

func (p *parser) attributeField(d *Definition, keyword string) bool {
	switch keyword {
	case "EQUALITY":
		d.Equality = p.rule()
	case "ORDERING":
		d.Ordering = p.rule()
	case "SUBSTR", "SUBSTRINGS":
		d.Substring = p.rule()
	case "SYNTAX":
		d.Syntax = p.oid()
	case "SINGLE-VALUE":
		d.SingleValue = true
	case "COLLECTIVE":
		d.Collective = true
	case "NO-USER-MODIFICATION":
		d.NoUserModification = true
	case "USAGE":
		d.Usage = p.usage()
	default:
		return false
	}
	return true
}

func (p *parser) classField(d *Definition, keyword string) bool {
	switch keyword {
	case "ABSTRACT", "STRUCTURAL", "AUXILIARY":
		d.Kind = keyword
	case "MUST":
		d.Must = p.checked(p.words(), IsOID)
	case "MAY":
		d.May = p.checked(p.words(), IsOID)
	default:
		return false
	}
	return true
}

func (p *parser) usage() string {
	word := p.word()
	for _, usage := range []string{"directoryOperation", "distributedOperation", "dSAOperation"} {
		if strings.EqualFold(word, usage) {
			return usage
		}
	}
	if !strings.EqualFold(word, "userApplications") {
		p.failf("%q is not a USAGE", word)
	}
	return ""
}

func (p *parser) rule() string { return p.checked([]string{p.word()}, IsOID)[0] }

// oid reads a numeric OID, a macro or macro:suffix, and drops a {length} after it.
func (p *parser) oid() string {
	word, _, _ := strings.Cut(p.word(), "{")
	if IsNumericOID(word) {
		return word
	}
	macro, suffix, hasSuffix := strings.Cut(word, ":")
	oid := p.macros[strings.ToLower(macro)]
	if hasSuffix {
		oid += "." + suffix
	}
	if !IsNumericOID(oid) {
		p.failf("%q is neither a numeric OID nor made from an objectidentifier defined earlier", word)
	}
	return oid
}

func (p *parser) word() string {
	t := p.next()
	if !t.isWord() {
		p.failf("found %v, want a name or an OID", t)
	}
	return t.text
}

// words reads one word, or a list in parentheses. Nested lists are flattened.
func (p *parser) words() []string {
	var words []string
	for outside := p.depth; p.err == nil; {
		t := p.next()
		if t.isWord() {
			words = append(words, t.text)
		} else if t.kind == endOfFile || t.kind == unclosedQuote || p.depth < outside {
			p.failf("found %v, want a name or a list", t)
		}
		if p.depth == outside {
			break
		}
	}
	return words
}

func (p *parser) checked(words []string, valid func(string) bool) []string {
	for _, word := range words {
		if !valid(word) {
			p.failf("%q is not a valid name", word)
		}
	}
	return words
}
