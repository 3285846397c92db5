package schema

import (
	"strings"
	"unicode/utf8"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// A form is a way to normalise values. It is a number and not a function, so
// that the buffers of callers can stay on the stack.
type form uint8

const (
	caseIgnoreForm form = iota
	caseExactForm
	caseIgnoreIA5Form
	caseExactIA5Form
	integerForm
	timeForm
	booleanForm
	octetsForm
	bitStringForm
	numericForm
	telephoneForm
	listForm
	uuidForm
	identifierForm
	firstIdentifierForm
	firstIntegerForm
	dnForm
	nameAndUIDForm
)

func (f form) isString() bool { return f <= caseExactIA5Form }

func (f form) isIA5() bool { return f == caseIgnoreIA5Form || f == caseExactIA5Form }

func (f form) ignoresCase() bool { return f == caseIgnoreForm || f == caseIgnoreIA5Form }

// A Position is the place of a part in a substring filter.
type Position uint8

// The positions in initial*any*final.
const (
	Initial Position = iota
	Any
	Final

	whole // not a part, but a whole value
)

// Append appends the normal form of value to dst. Values are equal if their
// normal forms are. If value is invalid for the rule, which makes a filter term
// Undefined, it returns dst and false.
func (r *Rule) Append(dst []byte, value string) ([]byte, bool) {
	switch {
	case r.form.isString():
		return r.form.appendString(dst, value, whole)
	case r.form == timeForm:
		return appendTime(dst, value)
	}
	normal, ok := r.normalizeOther(value, 0)
	if !ok {
		return dst, false
	}
	return append(dst, normal...), true
}

// Normalize is like Append, but returns a string: value itself, without
// allocating, if it is already normal.
func (r *Rule) Normalize(value string) (string, bool) {
	switch {
	case r.form.isString():
		return r.form.normalizeString(value, whole)
	case r.form == timeForm:
		return normalizeTime(value)
	}
	if normal, ok := r.normalizeOther(value, 0); ok {
		return normal, true
	}
	return "", false
}

// NormalizePart prepares one part of a substring filter. A value matches if its
// normal form has the parts as prefix, in order and as suffix, by plain bytes.
// The result can be empty: an IA5 part loses its outer spaces, as in slapd.
func (r *Rule) NormalizePart(part string, at Position) (string, bool) {
	switch {
	case part == "":
		return "", false
	case r.form.isString():
		return r.form.normalizeString(part, at)
	case r.form == listForm:
		return normalList(part, at)
	}
	return r.Normalize(part)
}

// normalizeOther handles all forms but strings and times. Its first result
// means nothing if the second is false. depth counts the DNs that value is inside.
func (r *Rule) normalizeOther(value string, depth int) (string, bool) {
	switch r.form {
	case integerForm:
		return value, isInteger(value)
	case booleanForm:
		return value, isBoolean(value)
	case bitStringForm:
		return value, isBitString(value)
	case numericForm:
		return without(value, " "), isNumeric(value)
	case telephoneForm:
		return without(value, " -"), isPrintable(value)
	case listForm:
		return normalList(value, whole)
	case uuidForm:
		return strings.ToLower(value), isUUID(value)
	case identifierForm:
		return r.schema.normalIdentifier(value)
	case firstIdentifierForm:
		return r.schema.normalIdentifier(firstComponent(value))
	case firstIntegerForm:
		number := firstComponent(value)
		return number, isInteger(number)
	case dnForm:
		_, key, err := r.schema.canonicalDN(value, depth)
		return key, err == nil
	case nameAndUIDForm:
		return r.schema.normalNameAndUID(value, depth)
	}
	return value, true
}

// without drops the insignificant characters, but leaves a space if that is all.
func without(value, insignificant string) string {
	kept := strings.Map(func(c rune) rune {
		if strings.ContainsRune(insignificant, c) {
			return -1
		}
		return c
	}, value)
	if kept == "" {
		return " "
	}
	return kept
}

// normalList normalises each line of a postal address by itself.
func normalList(value string, at Position) (string, bool) {
	var buf [scratchSize]byte
	normal := buf[:0]
	for line := range strings.SplitSeq(value, "$") {
		normal, _ = caseIgnoreForm.appendString(normal, line, at)
		normal = append(normal, '$')
	}
	return reuse(value, normal[:len(normal)-1]), utf8.ValidString(value)
}

// normalIdentifier returns the OID of a defined name, and any other name in
// lower case, whether or not it has been learned.
func (s *Schema) normalIdentifier(value string) (string, bool) {
	if c := s.Class(value); c != nil && !c.Untyped {
		return c.OID, true
	}
	if a := s.attributes.find(value); a != nil && a.definition != nil {
		return a.OID, true
	}
	return strings.ToLower(value), rfc4512.IsOID(value)
}

// firstComponent returns the "1.2" of a description "( 1.2 NAME ... )". An
// assertion is that component alone.
func firstComponent(value string) string {
	if inside, ok := strings.CutPrefix(value, "("); ok {
		value, _, _ = strings.Cut(strings.TrimLeft(inside, " "), " ")
	}
	return value
}

// normalNameAndUID normalises a DN that may end in #'0101'B.
func (s *Schema) normalNameAndUID(value string, depth int) (string, bool) {
	dn, uid := value, ""
	if i := strings.LastIndexByte(value, '#'); i >= 0 && isBitString(value[i+1:]) {
		dn, uid = value[:i], value[i:]
	}
	_, key, err := s.canonicalDN(dn, depth)
	if key == dn {
		return value, err == nil
	}
	return key + uid, err == nil
}

// scratchSize is the size of a stack buffer that holds nearly every value.
const scratchSize = 256

// reuse returns b as a string, which is the given one if they are equal.
func reuse(given string, b []byte) string {
	if string(b) == given {
		return given
	}
	return string(b)
}
