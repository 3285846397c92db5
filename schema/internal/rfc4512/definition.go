// Package rfc4512 reads OpenLDAP schema files and prints their definitions in
// the form of RFC 4512, section 4.1.
//
// It knows the grammar only: names are not resolved, and nothing is checked
// against other definitions. Description text and length bounds are dropped,
// so what it prints is facts alone.
package rfc4512

import "strings"

// A Directive is the keyword, in lower case, that opens a definition in a file.
type Directive string

// The directives that define something.
const (
	AttributeType Directive = "attributetype"
	ObjectClass   Directive = "objectclass"
	LDAPSyntax    Directive = "ldapsyntax"
)

// A Definition describes an attribute type, an object class or a syntax.
// Fields that do not belong to its directive are zero.
type Definition struct {
	Directive Directive
	Line      int
	OID       string // numeric, with macros expanded
	Names     []string
	Obsolete  bool
	Sup       []string

	Equality, Ordering, Substring string
	Syntax                        string // numeric; for a syntax, the one that stands in for it
	SingleValue, Collective       bool
	NoUserModification            bool
	Usage                         string // empty for userApplications

	Kind      string // ABSTRACT, STRUCTURAL or AUXILIARY
	Must, May []string
}

// Name returns the first name, or the OID if there is none.
func (d *Definition) Name() string {
	if len(d.Names) == 0 {
		return d.OID
	}
	return d.Names[0]
}

// String returns an attribute type or object class description on one line.
func (d *Definition) String() string {
	words := []string{"(", d.OID}
	flag := func(keyword string, set bool) {
		if set {
			words = append(words, keyword)
		}
	}
	field := func(keyword, value string) {
		if value != "" {
			words = append(words, keyword, value)
		}
	}
	field("NAME", list(d.Names, "'", " "))
	flag("OBSOLETE", d.Obsolete)
	field("SUP", list(d.Sup, "", " $ "))
	field("EQUALITY", d.Equality)
	field("ORDERING", d.Ordering)
	field("SUBSTR", d.Substring)
	field("SYNTAX", d.Syntax)
	flag("SINGLE-VALUE", d.SingleValue)
	flag("COLLECTIVE", d.Collective)
	flag("NO-USER-MODIFICATION", d.NoUserModification)
	field("USAGE", d.Usage)
	flag(d.Kind, d.Kind != "")
	field("MUST", list(d.Must, "", " $ "))
	field("MAY", list(d.May, "", " $ "))
	return strings.Join(append(words, ")"), " ")
}

func list(items []string, quote, separator string) string {
	if len(items) == 0 {
		return ""
	}
	joined := quote + strings.Join(items, quote+separator+quote) + quote
	if len(items) == 1 {
		return joined
	}
	return "( " + joined + " )"
}

// IsNumericOID reports whether s is numbers joined by dots, without leading zeros.
func IsNumericOID(s string) bool {
	for number := range strings.SplitSeq(s, ".") {
		if number == "" || len(number) > 1 && number[0] == '0' {
			return false
		}
		for i := range len(number) {
			if number[i] < '0' || number[i] > '9' {
				return false
			}
		}
	}
	return true
}

// IsName reports whether s is a letter followed by letters, digits, hyphens
// and underscores. The RFC has no underscores, but providers use them.
func IsName(s string) bool {
	return IsOption(s) && isLetter(s[0])
}

// IsOption reports whether s can follow a semicolon in an attribute description.
func IsOption(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (c < '0' || c > '9') && c != '-' && c != '_' {
			return false
		}
	}
	return s != ""
}

// IsOID reports whether s is a name or a numeric OID.
func IsOID(s string) bool { return IsName(s) || IsNumericOID(s) }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
