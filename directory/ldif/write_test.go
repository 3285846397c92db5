package ldif_test

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

func TestAppendLine(t *testing.T) {
	for value, want := range map[string]string{
		"a: <b": "cn: a: <b\n", "": "cn:\n", " a": "cn:: IGE=\n", "a ": "cn:: YSA=\n", ":a": "cn:: OmE=\n",
		"<a": "cn:: PGE=\n", "a\n": "cn:: YQo=\n", "\x1b": "cn:: Gw==\n", "é": "cn:: w6k=\n",
	} {
		if got := string(ldif.AppendLine(nil, "cn", value)); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func drawDraft(t *rapid.T) *directory.Draft {
	text := rapid.OneOf(rapid.StringN(1, 100, -1), rapid.StringMatching(`(dn:|[a :<#,\\\r\n\t-]){1,8}`))
	d := &directory.Draft{DN: "cn=" + schema.EscapeDNValue(text.Draw(t, "name")) + ",o=grid"}
	d.Add("objectClass", "top")
	d.Add("description", rapid.SliceOfN(text, 0, 4).Draw(t, "descriptions")...)
	d.Add("unheardOf", rapid.SliceOfN(text, 0, 2).Draw(t, "unknowns")...)
	d.Add("userPassword", string(rapid.SliceOf(rapid.Byte()).Draw(t, "binary")))
	return d
}

// fold breaks every line after each width bytes, sparing the "dn:" of a record.
func fold(text string, width int) string {
	var folded strings.Builder
	for line := range strings.Lines(text) {
		for ; len(line) > width+1; line = line[width:] {
			folded.WriteString(line[:width] + "\n ")
		}
		folded.WriteString(line)
	}
	return folded.String()
}

func TestWrittenEntriesReadBack(t *testing.T) {
	s, drafts := schema.New(), rapid.SliceOfN(rapid.Custom(drawDraft), 1, 5)
	for seed := range 200 {
		want := directory.NewEdition(s, nil)
		for _, d := range drafts.Example(seed) {
			if err := want.Add(d); err != nil {
				t.Fatal(err)
			}
		}
		plain := written(want)
		folded := fold(plain, len("dn:")+seed%76)
		for _, text := range []string{plain, folded, strings.ReplaceAll(folded, "\n", "\r\n")} {
			got, err := publish(s, strings.NewReader("version: 1\n"+text), nil)
			if err != nil || !slices.Equal(got.Entries(), want.Entries()) {
				t.Fatalf("seed %d: %q came back as %q, %s, %v", seed, text, written(got), findings(got), err)
			}
		}
	}
}

// FuzzPublish holds that neither the size of reads nor the previous edition
// changes what a text gives.
func FuzzPublish(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	s := schema.New()
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = publish(s, strings.NewReader(text), nil) // The schema learns the names, which changes how DNs are spelt.
		want, wantErr := publish(s, strings.NewReader(text), nil)
		for _, previous := range []directory.Memory{nil, want.Memory()} {
			got, err := publish(s, iotest.OneByteReader(strings.NewReader(text)), previous)
			if (err == nil) != (wantErr == nil) || !slices.Equal(got.Entries(), want.Entries()) || findings(got) != findings(want) {
				t.Errorf("got %q, %s, %v; want %q, %s, %v", written(got), findings(got), err, written(want), findings(want), wantErr)
			}
		}
	})
}
