package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
		t, k = pair.appendText(t), pair.appendKeyType(k)
		if pair.isPlain() {
			k = pair.appendPlainKeyValue(k)
		} else {
			// This can recurse. Passing k into the recursion would move it to the heap.
			k = appendEscaped(k, normalDNValue(pair.rule, pair.value, depth))
		}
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
