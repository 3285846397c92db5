package directory_test

import (
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

var canonicalFilters = []string{
	"(a=1)", "(a=)", "(a>=1)", "(a<=1)", "(a~=b c)", "(a=*)", "(a;x-b=1)", "(2.5.4.3=x=y)",
	"(a=b*)", "(a=*b)", "(a=*b*)", "(a=b*c*d*e)", `(a=\28\29\2a\5c\00\ff*)`,
	"(a:=1)", "(a:dn:=1)", "(a:caseExactMatch:=1)", "(a:dn:2.5.13.2:=1)", "(:2.5.13.2:=1)", "(:dn:2.5.13.2:=1)",
	"(&)", "(|)", "(!(&))", "(&(a=1)(|(b=2)(!(c=3))))",
}

func differ(want, got directory.Filter) string { return cmp.Diff(want, got, cmpopts.EquateEmpty()) }

func TestFilterFormsAgree(t *testing.T) {
	for _, text := range canonicalFilters {
		f, err := directory.ParseFilter(text)
		if err != nil || f.String() != text {
			t.Errorf("%s: got %s, %v", text, f, err)
			continue
		}
		// go-ldap writes TRUE as 01, where RFC 4511 asks for FF.
		want := strings.ReplaceAll(string(f.AppendBER(nil)), "\x84\x01\xff", "\x84\x01\x01")
		if packet, err := ldap.CompileFilter(text); err != nil || string(packet.Bytes()) != want {
			t.Errorf("%s: go-ldap does not encode it as %x: %v", text, want, err)
		}
	}
}

func TestFilterSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"a=1": "(a=1)", "\t(a=1)\t\r\n": "(a=1)", "&(a=1)(b=2)": "(&(a=1)(b=2))", `(a=\41)`: "(a=A)", "(a=é)": `(a=\c3\a9)`,
	} {
		if f, err := directory.ParseFilter(text); err != nil || f.String() != want {
			t.Errorf("%q: got %s, %v", text, f, err)
		}
	}
	if got := (directory.Filter{}).String(); got != "(&)" {
		t.Errorf("the zero Filter is %s", got)
	}
}

func TestBadFilterStrings(t *testing.T) {
	for _, text := range []string{
		"", "a", "()", "(", "(a=1", "(a=1))", "(a=1)(b=2)", "(&(a=1)", "(!)", "(!(a=1)(b=2))", `(a=\4)`, `(a=\zz)`, "(a=**)",
		"(&(a=1)x", "(!(a=1)x", "(&(a=1) (b=2)",
	} {
		if f, err := directory.ParseFilter(text); err == nil {
			t.Errorf("%q was read as %s", text, f)
		}
	}
}

func element(tag byte, content ...string) string {
	return string(ber.AppendString(nil, tag, strings.Join(content, "")))
}

func TestBadFilterEncodings(t *testing.T) {
	name, present := element(ber.OctetString, "a"), element(0x87, "a")
	pattern := func(parts ...string) string { return element(0xa4, name, element(ber.Sequence, parts...)) }
	for what, encoded := range map[string]string{
		"nothing":           "",
		"cut short":         present[:2],
		"unknown kind":      element(0xaa, name),
		"wrong class":       element(0x23, name, name),
		"no value":          element(0xa3, name),
		"empty NOT":         element(0xa2),
		"NOT of two":        element(0xa2, present, present),
		"broken operand":    element(0xa0, present, present[:2]),
		"empty pattern":     pattern(),
		"late initial":      pattern(element(0x81, "a"), element(0x80, "b")),
		"early final":       pattern(element(0x82, "a"), element(0x81, "b")),
		"extensible, empty": element(0xa9),
	} {
		if f, err := directory.DecodeFilter(encoded); err == nil {
			t.Errorf("%s was read as %s", what, f)
		}
	}
}

func TestFilterLimits(t *testing.T) {
	present := element(0x87, "a")
	for limit, filterOfSize := range map[int]func(int) string{
		directory.MaxFilterTerms: func(terms int) string { return element(0xa1, strings.Repeat(present, terms)) },
		directory.MaxFilterDepth: func(depth int) string {
			encoded := present
			for range depth - 1 {
				encoded = element(0xa2, encoded)
			}
			return encoded
		},
	} {
		if _, err := directory.DecodeFilter(filterOfSize(limit)); err != nil {
			t.Errorf("at the limit of %d: %v", limit, err)
		}
		if _, err := directory.DecodeFilter(filterOfSize(limit + 1)); err == nil {
			t.Errorf("the limit of %d was passed", limit)
		}
	}
}

func TestDeepFilterStringsAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("(!", depth-1) + "(a=1" + strings.Repeat(")", depth) }
	if _, err := directory.ParseFilter(nested(directory.MaxFilterDepth)); err != nil {
		t.Error(err)
	}
	for _, text := range []string{nested(1000), strings.Repeat("!", 1000) + "a=1"} {
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = directory.ParseFilter(text) })
		if err == nil || allocations > 100 {
			t.Errorf("%.10s...: got %v after %v allocations", text, err, allocations)
		}
	}
}

func drawFilter(t *rapid.T, depth int) directory.Filter {
	first := directory.And
	if depth == 0 {
		first = directory.Equal
	}
	f := directory.Filter{Op: directory.Op(rapid.IntRange(int(first), int(directory.Extensible)).Draw(t, "op"))}
	operand := rapid.Custom(func(t *rapid.T) directory.Filter { return drawFilter(t, depth-1) })
	switch f.Op {
	case directory.And, directory.Or:
		f.Terms = rapid.SliceOfN(operand, 0, 3).Draw(t, "terms")
		return f
	case directory.Not:
		f.Terms = rapid.SliceOfN(operand, 1, 1).Draw(t, "term")
		return f
	}
	f.Attribute = rapid.StringMatching(`[a-z][A-Z0-9-]{0,5}`).Draw(t, "attribute")
	text := rapid.OneOf(rapid.StringMatching(`[a *()\\=:<>~&|!]+`),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 200), func(b []byte) string { return string(b) }))
	switch f.Op {
	case directory.Present:
	case directory.Substrings:
		for _, part := range rapid.SliceOfN(text, 1, 4).Draw(t, "parts") {
			f.Parts = append(f.Parts, directory.Part{At: schema.Any, Text: part})
		}
		f.Parts[0].At = rapid.SampledFrom([]schema.Position{schema.Any, schema.Initial}).Draw(t, "start")
		if rapid.Bool().Draw(t, "final") {
			f.Parts[len(f.Parts)-1].At = schema.Final
		}
	case directory.Extensible:
		f.Rule, f.InDN = rapid.SampledFrom([]string{"", "2.5.13.2"}).Draw(t, "rule"), rapid.Bool().Draw(t, "dn")
		fallthrough
	default:
		f.Value = text.Draw(t, "value")
	}
	return f
}

func TestFiltersSurviveBothForms(t *testing.T) {
	filters := rapid.Custom(func(t *rapid.T) directory.Filter { return drawFilter(t, 3) })
	for seed := range 500 {
		f := filters.Example(seed)
		if got, err := directory.ParseFilter(f.String()); err != nil || differ(f, got) != "" {
			t.Fatalf("seed %d: %s came back as %s, %v", seed, f, got, err)
		}
		requireBERRoundTrip(t, f)
	}
}

func requireBERRoundTrip(t *testing.T, f directory.Filter) {
	t.Helper()
	if got, err := directory.DecodeFilter(string(f.AppendBER(nil))); err != nil || differ(f, got) != "" {
		t.Fatalf("%s came back from BER as %s, %v", f, got, err)
	}
}

func FuzzDecodeFilter(f *testing.F) {
	for _, text := range canonicalFilters {
		filter, _ := directory.ParseFilter(text)
		f.Add(string(filter.AppendBER(nil)))
	}
	f.Fuzz(func(t *testing.T, encoded string) {
		filter, err := directory.DecodeFilter(encoded)
		if err != nil {
			return
		}
		requireBERRoundTrip(t, filter)
		if text := filter.String(); strings.Count(text, "(") != strings.Count(text, ")") {
			t.Errorf("a parenthesis in %s is not escaped", text)
		}
	})
}

func FuzzParseFilter(f *testing.F) {
	for _, text := range canonicalFilters {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if filter, err := directory.ParseFilter(text); err == nil {
			requireBERRoundTrip(t, filter)
		}
	})
}
