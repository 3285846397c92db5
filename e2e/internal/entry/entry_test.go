package entry

import (
	"errors"
	"testing"
)

// Every agreement with slapd rests on Diff noticing a difference.
func TestDiff(t *testing.T) {
	const want = "dn: o=a\no: a\nl: x\nl: y\n\ndn: o=b\no: b\n"
	for _, c := range []struct{ name, got, kind string }{
		{"order, folding and base64", "# note\ndn: o=b\no:: Yg==\n\ndn: o\n =a\nl: y\no: a\nl: x\n", ""},
		{"an entry less", "dn: o=b\no: b\n", "missing entries"},
		{"an entry more", want + "\ndn: o=c\no: c\n", "extra entries"},
		{"an entry twice", want + "\ndn: o=b\no: b\n", "repeated entries"},
		{"a DN's case", "dn: o=a\no: a\nl: x\nl: y\n\ndn: O=b\no: b\n", "other DNs"},
		{"a name's case", "dn: o=a\no: a\nl: x\nl: y\n\ndn: o=b\nO: b\n", "attributes"},
		{"a value's case", "dn: o=a\no: a\nl: x\nl: Y\n\ndn: o=b\no: b\n", "values"},
	} {
		t.Run(c.name, func(t *testing.T) {
			difference := &Difference{}
			err := Diff(parse(t, want), parse(t, c.got))
			if err != nil && !errors.As(err, &difference) || difference.Kind != c.kind {
				t.Errorf("got %v, want the kind %q", err, c.kind)
			}
		})
	}
}

func parse(t *testing.T, ldif string) []Entry {
	t.Helper()
	records, err := ParseLDIF(ldif)
	if err != nil {
		t.Fatal(err)
	}
	var entries []Entry
	for _, record := range records {
		entries = append(entries, record.Entry)
	}
	return entries
}
