package directory

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Finding is a fault in published data: where it is, and what was done
// about it. Parts that do not apply are empty.
type Finding struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	DN        string `json:"dn,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	Cause     string `json:"cause"`
}

// RecordDropped ends the Cause of a finding that cost a whole record.
const RecordDropped = "; record dropped"

// String formats the finding on one line, as "file:line: DN: attribute: cause".
func (f Finding) String() string {
	place := f.File
	switch {
	case f.Line > 0 && place == "":
		place = "line " + strconv.Itoa(f.Line)
	case f.Line > 0:
		place += ":" + strconv.Itoa(f.Line)
	}
	var parts []string
	for _, part := range []string{place, f.DN, f.Attribute, f.Cause} {
		if part != "" {
			parts = append(parts, Printable(part))
		}
	}
	return strings.Join(parts, ": ")
}

// Printable returns text as it is, or quoted when it holds anything that could
// break a line or steer a terminal.
func Printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// clip returns a copy of text that is short enough for a message. Being a copy,
// it does not keep a large input alive.
func clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return strings.Clone(text)
}
