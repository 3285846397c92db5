package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

const (
	// MaxDNLength bounds a DN in bytes, both as given and in canonical form.
	MaxDNLength = 16 << 10
	// MaxRDNs bounds the depth of a DN.
	MaxRDNs = 128

	// maxDNNesting bounds how deep DNs inside DN values are normalised as DNs.
	// Each level escapes the one below again, so the cost would be cubic.
	maxDNNesting = 2
	// dnScratchSize is the length up to which a DN is built on the stack.
	dnScratchSize = 1024
)

// CanonicalDN parses an RFC 4514 DN. Like slapd, it also takes spaces around
// separators, ";" for ",", and quoted values, and refuses "#" hex values and an
// RDN that repeats a type. The empty string is the root.
//
// text is what goes out: types in the schema's spelling, values as given, and
// the parts of a multi-valued RDN sorted. key is the same with each value
// normalised by its attribute's equality rule, or else by ignoring case, so two
// DNs name one entry if their keys are equal. An unknown type is not learned,
// and is in lower case in the key even if it has been.
//
// In both results special characters are hex-escaped, so a plain ",", "+" or
// "=" is always a separator. A result that equals dn is dn, not a copy.
func (s *Schema) CanonicalDN(dn string) (text, key string, err error) {
	text, key, err = s.canonicalDN(dn, 0)
	if err != nil {
		return "", "", fmt.Errorf("invalid DN %.200q: %w", dn, err)
	}
	return text, key, nil
}

var errDNTooLong = fmt.Errorf("longer than %d bytes", MaxDNLength)

func (s *Schema) canonicalDN(dn string, depth int) (text, key string, err error) {
	switch {
	case dn == "":
		return "", "", nil
	case len(dn) > MaxDNLength:
		return "", "", errDNTooLong
	case depth > maxDNNesting:
		return "", "", errors.New("nested too deeply")
	}

	var textBuf, keyBuf [dnScratchSize]byte
	t, k := textBuf[:0], keyBuf[:0]
	rdnInText, rdnInKey, multiValued := 0, 0, false
	for rest, rdns := dn, 0; ; rest = rest[1:] {
		var pair ava
		if rest, err = s.cutAVA(&pair, rest); err != nil {
			return "", "", err
		}
		t, k = pair.appendText(t), pair.appendKey(k, depth)
		if rest != "" && rest[0] == '+' {
			t, k, multiValued = append(t, '+'), append(k, '+'), true
			continue
		}
		if multiValued {
			if err := sortRDN(t[rdnInText:], k[rdnInKey:]); err != nil {
				return "", "", err
			}
		}
		if rest == "" {
			break
		}
		if rdns++; rdns == MaxRDNs {
			return "", "", fmt.Errorf("more than %d RDNs", MaxRDNs)
		}
		t, k = append(t, ','), append(k, ',')
		rdnInText, rdnInKey, multiValued = len(t), len(k), false
	}
	if max(len(t), len(k)) > MaxDNLength {
		return "", "", errDNTooLong // or the result could not be parsed again
	}
	text = reuse(dn, t)
	if string(k) == dn {
		return text, dn, nil
	}
	return text, reuse(text, k), nil
}

// An ava is one type=value of a DN.
type ava struct {
	name    string     // as it goes out
	defined *Attribute // nil for an unknown or learned type
	value   string     // unescaped
	traits  traits     // of the bytes in value
}

// cutAVA parses the type=value that dn starts with. The rest is empty or starts
// with a separator.
func (s *Schema) cutAVA(pair *ava, dn string) (rest string, err error) {
	equals := strings.IndexByte(dn, '=')
	if equals < 0 {
		return "", errors.New(`an RDN lacks "="`)
	}
	a := s.attributes.spelled[dn[:equals]]
	if a == nil {
		if pair.name = bareType(dn[:equals]); pair.name == "" {
			return "", fmt.Errorf("%.80q is not an attribute type", dn[:equals])
		}
		a = s.attributes.find(pair.name)
	}
	if a != nil {
		pair.name = a.Name
		if !a.Untyped {
			pair.defined = a
		}
	}
	pair.value, pair.traits, rest, err = cutDNValue(dn[equals+1:])
	return rest, err
}

// bareType strips what slapd ignores around a type: spaces, options and the
// prefix "OID." of RFC 1779. It returns "" if the type is malformed.
func bareType(given string) string {
	name, options, hasOptions := strings.Cut(strings.Trim(given, dnSpaces), ";")
	if len(name) > 4 && strings.EqualFold(name[:4], "oid.") && isDigit(name[4]) {
		name = name[4:]
	}
	if !rfc4512.IsOID(name) {
		return ""
	}
	if hasOptions {
		if _, ok := appendOptions(nil, options); !ok {
			return ""
		}
	}
	return name
}

func (pair *ava) appendText(dst []byte) []byte {
	dst = append(append(dst, pair.name...), '=')
	if pair.traits&^(upperByte|spaceByte) == 0 {
		return append(dst, pair.value...)
	}
	return appendEscaped(dst, pair.value)
}

func (pair *ava) appendKey(dst []byte, depth int) []byte {
	var rule *Rule
	if pair.defined == nil {
		dst = appendLower(dst, pair.name)
	} else {
		dst, rule = append(dst, pair.name...), pair.defined.Equality
	}
	dst = append(dst, '=')

	if pair.traits&^upperByte == 0 && (rule == nil || rule.form.isString()) {
		if pair.traits == upperByte && (rule == nil || rule.form.ignoresCase()) {
			return appendLower(dst, pair.value)
		}
		return append(dst, pair.value...)
	}
	return appendEscaped(dst, normalDNValue(rule, pair.value, depth))
}

// normalDNValue falls back to ignoring case, so that an entry with a dirty name
// is still served. It tries the rule again on the result, so that a key is its
// own key.
func normalDNValue(rule *Rule, value string, depth int) string {
	byRule := func(value string) (string, bool) {
		switch {
		case rule == nil:
			return "", false
		case rule.form == dnForm, rule.form == nameAndUIDForm:
			return rule.normalizeOther(value, depth+1)
		}
		return rule.Normalize(value)
	}
	if normal, ok := byRule(value); ok {
		return normal
	}
	folded, _ := caseIgnoreForm.normalizeString(value, whole)
	if normal, ok := byRule(folded); ok {
		return normal
	}
	return folded
}

// sortRDN puts the parts of one RDN in order of type, in place, in both forms.
func sortRDN(text, key []byte) error {
	type part struct{ name, text, key string }
	texts := strings.Split(string(text), "+")
	parts := make([]part, len(texts))
	for i, k := range strings.Split(string(key), "+") {
		name, _, _ := strings.Cut(k, "=")
		parts[i] = part{name, texts[i], k}
	}
	slices.SortFunc(parts, func(a, b part) int { return strings.Compare(a.name, b.name) })
	text, key = text[:0], key[:0]
	for i, p := range parts {
		if i > 0 {
			if p.name == parts[i-1].name {
				return fmt.Errorf("an RDN has %s twice", p.name)
			}
			text, key = append(text, '+'), append(key, '+')
		}
		text, key = append(text, p.text...), append(key, p.key...)
	}
	return nil
}
