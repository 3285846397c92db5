package ldif_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

// Two records as the writer gives them, without their blank lines.
const (
	first  = "dn: o=a\nobjectClass: top\no: a\ncn: one two\ncn: three\n"
	second = "dn: o=b\nobjectClass: top\no: b\n"
	both   = first + "\n" + second + "\n"
)

func publish(s *schema.Schema, r io.Reader, previous directory.Memory) (*directory.Edition, error) {
	out := directory.NewEdition(s, previous)
	return out, ldif.Publish(out, r, "f")
}

func written(out *directory.Edition) string {
	var text []byte
	for _, entry := range out.Entries() {
		text = ldif.AppendEntry(text, entry)
	}
	return string(text)
}

func findings(out *directory.Edition) string {
	kept, _ := out.Findings()
	return fmt.Sprint(kept)
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func edited(old, replacement string) string { return strings.ReplaceAll(both, old, replacement) }

// spellings all mean the same as both.
var spellings = map[string]string{
	"plain":                    both,
	"CRLF":                     edited("\n", "\r\n"),
	"byte order mark":          "\ufeff" + both,
	"UTF-16, little-endian":    utf16(unicode.LittleEndian, edited("\n", "\r\n")),
	"UTF-16, big-endian":       utf16(unicode.BigEndian, both),
	"folded value":             edited("one two", "on\n e\n  two"),
	"folded after a space":     edited("one two", "one \r\n two"),
	"folded around a space":    edited("one two", "one\n  \n two"),
	"folded name and DN":       strings.NewReplacer("cn:", "c\n n:", "dn: o", "dn:\n  o").Replace(both),
	"base64":                   strings.NewReplacer("cn: three", "cn:: dGhy\n ZWU=", "dn: o=a", "dn:: bz1h").Replace(both),
	"comments":                 "# top\n dn: o=folded\n" + edited("cn: three", "#cn: no\n more\ncn: three") + "# end",
	"no blank lines":           first + second,
	"no last newline":          strings.TrimSpace(both),
	"extra blank lines":        "\n\n" + first + "\n\n\n" + second + "\n\n",
	"spaces on blank lines":    first + "  \n" + second + "\t\n \n",
	"trailing spaces":          edited("\n", " \t\n"),
	"no space after the colon": edited(": ", ":"),
	"upper case":               strings.NewReplacer("dn:", "DN:", "cn:", "CN:").Replace(both),
	"version each time":        edited("dn:", "version: 1\ndn:"),
	"version, no blank lines":  "version: 1\n" + first + "version: 1\n" + second,
	"additions":                edited("objectClass", "changetype: Add\nobjectClass"),
	"additions with controls":  edited("objectClass", "control: 1.2.3 true\nchangetype: add\nobjectClass"),
	"alias":                    edited("cn: three", "commonName: three"),
	"ldapsearch": "# extended LDIF\n#\n\n# a\n" + both + "# search reference\nref: ldap://x.invalid/o=c\n\n" +
		"# search result\nsearch: 2\nresult: 0 Success\ncontrol: 1.2.3 false MA==\npagedresults: cookie=\n\n# numEntries: 2\n",
}

func TestLDIFAsPeopleSaveIt(t *testing.T) {
	s := schema.New()
	for name, text := range spellings {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if out, err := publish(s, r, nil); err != nil || written(out) != both || findings(out) != "[]" {
				t.Errorf("%s from a %T: got %q, %s, %v", name, r, written(out), findings(out), err)
			}
		}
	}
}

func TestValuesOnDistantLinesMerge(t *testing.T) {
	out, err := publish(schema.New(), strings.NewReader("dn: o=a\ncn: x\nobjectClass: top\ncn: y\no: a\nCN: z\n"), nil)
	if want := "dn: o=a\ncn: x\ncn: y\ncn: z\nobjectClass: top\no: a\n\n"; err != nil || written(out) != want {
		t.Errorf("got %q, %v", written(out), err)
	}
}

func TestAFaultCostsOnlyItself(t *testing.T) {
	file := filepath.Join(t.TempDir(), "value")
	if err := os.WriteFile(file, []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := schema.New()
	// Each text goes between the two records, so it starts at line 6.
	for text, want := range map[string]string{
		"nonsense\n":                    "f:6: o=a: the line has no colon",
		"sn:: !!\n":                     "f:6: o=a: sn: the value is not valid base64",
		"sn:< file://" + file + "\n":    "f:6: o=a: sn: values given by URL are never read",
		"sn: a\rsn: b\n":                "f:6: o=a: sn: the line holds a carriage return",
		"# a\n b\nuidNumber: 1\n .5\n":  `f:8: o=a: uidNumber: "1.5" is not`,
		"\n#dn: o=c\nsn: x\nsn: y\n":    "f:8: this text is in no record",
		"\nobjectClass: top\nsn: x\n":   "f:7: this text is in no record",
		"\n  dn: o=c\nsn: x\n":          "f:7: this text is in no record",
		"\nsearch: 2\nresult: 4 Size\n": "f:8: the search that wrote this ended with 4 Size",
		"dn:: !!\nsn: x\n":              "f:6: dn: the value is not valid base64; record dropped",
		"dn:< file://" + file + "\n":    "f:6: dn: values given by URL are never read",
		"dn: broken\nsn: x\n":           "f:6: broken: ",
		"dn: O=A\nobjectClass: top\n":   "f:6: o=A: an earlier record has this DN",
		"dn: o=c\nchangetype: delete\n": "f:7: o=c: changetype: a delete is a change",

		"dn: o=c\nchangetype: modify\nadd: sn\nsn: x\n-\n":   "f:7: o=c: changetype: a modify is a change",
		"dn: o=c\ncontrol: 1.2.3 true\nchangetype: delete\n": "f:8: o=c: changetype: a delete is a change",
	} {
		var memory directory.Memory
		for _, run := range []string{"first", "second"} {
			out, err := publish(s, strings.NewReader(first+text+second), memory)
			if _, total := out.Findings(); err != nil || written(out) != both || total != 1 || !strings.HasPrefix(findings(out), "["+want) {
				t.Errorf("%q, %s run: got %q, %s, %v", text, run, written(out), findings(out), err)
			}
			memory = out.Memory()
		}
	}
}

func TestTextWithoutRecords(t *testing.T) {
	s := schema.New()
	for text, want := range map[string]error{
		"": ldif.ErrEmpty, "\n \r\n": ldif.ErrEmpty, "\ufeff": ldif.ErrEmpty,
		"version: 1": nil, "# nothing today\n": nil, "search: 2\nresult: 0 Success\n": nil,
		"<html>\n": ldif.ErrNotLDIF, "# a\nError: no queue\n": ldif.ErrNotLDIF, "# a\r" + edited("\n", "\r"): ldif.ErrNotLDIF,
	} {
		if out, err := publish(s, strings.NewReader(text), nil); !errors.Is(err, want) || written(out) != "" {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestWhatEndsARun(t *testing.T) {
	s := schema.New()
	if _, err := publish(s, io.MultiReader(strings.NewReader(both), iotest.ErrReader(os.ErrClosed)), nil); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed read gave %v", err)
	}
	huge := first + second + "cn: " + strings.Repeat("x", ldif.MaxRecordBytes)
	if _, err := publish(s, strings.NewReader(huge), nil); err == nil || !strings.HasPrefix(err.Error(), "line 6: the record is longer") {
		t.Errorf("a huge record gave %v", err)
	}
	out := directory.NewEdition(s, nil)
	out.MaxEntries = 1
	if err := ldif.Publish(out, strings.NewReader(both), "f"); err == nil {
		t.Error("the edition's limit was ignored")
	}
}

func TestUnchangedRecordsComeFromMemory(t *testing.T) {
	s := schema.New()
	before, err := publish(s, strings.NewReader(both), nil)
	if err != nil {
		t.Fatal(err)
	}
	// A planted entry shows which records were not parsed.
	planted, memory := new(directory.Builder).Container(s, before.Entries()[0].DN()), before.Memory()
	for fingerprint := range memory {
		memory[fingerprint] = planted
	}
	after, err := publish(s, strings.NewReader("# moved down\n"+edited("o: b", "o: B")), memory)
	if got := after.Entries(); err != nil || len(got) != 2 || got[0] != planted || got[1].Value("o") != "B" {
		t.Errorf("got %q, %v", written(after), err)
	}
}

func TestParserKeepsChangeRecordsWhole(t *testing.T) {
	parser := ldif.Parser{Report: func(f directory.Finding) { t.Error(f) }}
	got := parser.Parse("dn: o=a\\ \nchangetype: modify\ndelete: cn\n-\n", 3)
	want := []directory.Field{
		{Name: "changetype", Value: "modify", Line: 4}, {Name: "delete", Value: "cn", Line: 5}, {Name: ldif.Separator, Line: 6},
	}
	if got.DN != `o=a\ ` || !slices.Equal(got.Fields, want) {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkPublish(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "dn: Mds-Host-hn=node%[1]d.example.org,Mds-Vo-name=local,o=grid\nobjectClass: MdsHost\n"+
			"objectClass: MdsCpu\nobjectClass: MdsFs\nMds-Host-hn: node%[1]d.example.org\nMds-Cpu-vendor: GenuineIntel\n"+
			"Mds-Cpu-speedMHz: 2400\nMds-Fs-mount: /\nMds-Fs-mount: /scratch\nMds-Fs-freeMB: %[1]d\n"+
			"Mds-validfrom: 20040503200000Z\nMds-validto: 20040503200100Z\n\n", i)
	}
	s := schema.New()
	run := func(b *testing.B, previous directory.Memory) directory.Memory {
		out, err := publish(s, strings.NewReader(text.String()), previous)
		if err != nil || len(out.Memory()) != 1000 {
			b.Fatal(err, findings(out))
		}
		return out.Memory()
	}
	for name, previous := range map[string]directory.Memory{"first": nil, "unchanged": run(b, nil)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				run(b, previous)
			}
		})
	}
}

func TestABlankLineInsideARecordLosesNothing(t *testing.T) {
	spaced := strings.ReplaceAll(first, "\ncn: three", "\n\n# note\ncn: three")
	spaced = strings.Replace(spaced, "\n", "\n\n", 1)
	out, err := publish(schema.New(), strings.NewReader(spaced+"\n"+second), nil)
	if _, total := out.Findings(); err != nil || written(out) != both || total != 2 || !strings.Contains(findings(out), ldif.BlankLineInside) {
		t.Errorf("got %q, %s, %v", written(out), findings(out), err)
	}
}
