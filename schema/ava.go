package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// An ava is one type=value of a DN.
type ava struct {
	name    string // as it goes out
	defined bool   // neither unknown nor learned
	rule    *Rule  // the equality rule of a defined type, or nil
	value   string // unescaped
	traits  traits // of the bytes in value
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
			pair.defined, pair.rule = true, a.Equality
		}
	}
	pair.value, pair.traits, rest, err = cutDNValue(dn[equals+1:])
	return rest, err
}

// bareType strips what slapd ignores around a type: spaces and options.
// It returns "" if the type is malformed.
func bareType(given string) string {
	name, options, hasOptions := strings.Cut(strings.Trim(given, dnSpaces), ";")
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

// appendKeyType appends the type and "=" as they stand in a key.
func (pair *ava) appendKeyType(dst []byte) []byte {
	if pair.defined {
		return append(append(dst, pair.name...), '=')
	}
	return append(appendLower(dst, pair.name), '=')
}

// isPlain reports whether the value's key differs from it in case at most.
func (pair *ava) isPlain() bool {
	return pair.traits&^upperByte == 0 && (pair.rule == nil || pair.rule.form.isString())
}

func (pair *ava) appendPlainKeyValue(dst []byte) []byte {
	if pair.traits == upperByte && (pair.rule == nil || pair.rule.form.ignoresCase()) {
		return appendLower(dst, pair.value)
	}
	return append(dst, pair.value...)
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
