package ldif

import (
	"encoding/base64"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

// AppendEntry appends an entry's record, secrets included, and a blank line. Lines are not
// folded, so that they can be searched for.
func AppendEntry(dst []byte, e directory.Entry) []byte {
	dst = AppendLine(dst, "dn", e.DN().String())
	for a := range e.Attributes() {
		name := a.Name()
		for value := range a.Values() {
			dst = AppendLine(dst, name, value)
		}
	}
	return append(dst, '\n')
}

// AppendLine appends one value, in base64 unless it is safe as it stands.
func AppendLine(dst []byte, name, value string) []byte {
	dst = append(append(dst, name...), ':')
	switch {
	case value == "":
	case isSafe(value):
		dst = append(append(dst, ' '), value...)
	default:
		dst = base64.StdEncoding.AppendEncode(append(dst, ": "...), []byte(value))
	}
	return append(dst, '\n')
}

// isSafe is stricter than RFC 2849's SAFE-STRING: no control character reaches
// a terminal.
func isSafe(value string) bool {
	for i := range len(value) {
		if value[i] < ' ' || value[i] > '~' {
			return false
		}
	}
	return !strings.ContainsAny(value[:1], " :<") && value[len(value)-1] != ' '
}
