package entry

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// Record is one paragraph of LDIF. Its DN is empty if it is not an entry, as with the
// references and the result that ldapsearch prints.
type Record struct {
	Entry
	Text string // the paragraph, unfolded and without comments
}

// ParseLDIF splits LDIF into its paragraphs.
func ParseLDIF(text string) ([]Record, error) {
	unfolded := strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n ", "")
	var records []Record
	var current Record
	for line := range strings.SplitSeq(unfolded+"\n", "\n") {
		switch {
		case line == "":
			if current.Text != "" {
				records = append(records, current)
			}
			current = Record{}
		case line[0] == '#', current.Text == "" && strings.HasPrefix(line, "version:"):
		default:
			if err := current.addLine(line); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

func (r *Record) addLine(line string) error {
	name, value, found := strings.Cut(line, ":")
	if !found {
		return fmt.Errorf("LDIF line %q has no colon", line)
	}
	if encoded, isBase64 := strings.CutPrefix(value, ":"); isBase64 {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil {
			return fmt.Errorf("LDIF line %q: %w", line, err)
		}
		value = string(decoded)
	} else {
		value = strings.TrimLeft(value, " ")
	}
	if r.Text == "" && strings.EqualFold(name, "dn") {
		r.DN = value
	} else {
		r.Add(name, value)
	}
	r.Text += line + "\n"
	return nil
}
