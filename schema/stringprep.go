package schema

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// normalizeString is appendString for a caller that wants a string.
func (f form) normalizeString(value string, at Position) (string, bool) {
	if f.isPlainlyNormal(value) {
		return value, true
	}
	var buf [scratchSize]byte
	normal, ok := f.appendString(buf[:0], value, at)
	return reuse(value, normal), ok
}

// isPlainlyNormal reports whether value is ASCII that needs no change.
func (f form) isPlainlyNormal(value string) bool {
	fold := f.ignoresCase()
	previous := byte(' ')
	for i := range len(value) {
		c := value[i]
		if c >= utf8.RuneSelf || fold && isUpper(c) || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return previous != ' '
}

// appendString appends the normal form of a string: NFKC, in lower case if the
// form ignores case, and without insignificant spaces.
func (f form) appendString(dst []byte, value string, at Position) ([]byte, bool) {
	ascii := isASCII(value)
	switch {
	case f.isIA5() && !ascii, !f.isIA5() && value == "", !ascii && !utf8.ValidString(value):
		return dst, false
	case !ascii:
		value = f.prepareUnicode(value)
	}

	start := len(dst)
	if f.ignoresCase() {
		dst = appendLower(dst, value)
	} else {
		dst = append(dst, value...)
	}
	if strings.IndexByte(value, ' ') < 0 {
		return dst, true
	}
	if f.isIA5() {
		at = whole // slapd trims an IA5 part on both sides
	}
	dst = dst[:start+squeezeSpaces(dst[start:], at)]
	if len(dst) == start && !f.isIA5() && at != Final {
		dst = append(dst, ' ') // a Directory String cannot be empty
	}
	return dst, true
}

// prepareUnicode maps case a letter at a time, as slapd does, so "ß" is not "ss".
func (f form) prepareUnicode(value string) string {
	value = norm.NFKC.String(value)
	if f.ignoresCase() {
		// A small letter can compose with a mark that its capital could not.
		value = norm.NFKC.String(strings.ToLower(value))
	}
	return value
}

// squeezeSpaces makes each run of spaces one, in place, and returns the new
// length. It drops a space at an end that is also an end of the whole value.
func squeezeSpaces(text []byte, at Position) int {
	n := 0
	afterSpace := at == whole || at == Initial
	for _, c := range text {
		if c != ' ' || !afterSpace {
			text[n] = c
			n++
		}
		afterSpace = c == ' '
	}
	if n > 0 && afterSpace && (at == whole || at == Final) {
		n--
	}
	return n
}
