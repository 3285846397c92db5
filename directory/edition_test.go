package directory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// draft makes a record that starts at line 10, with a "name=value" on each line after.
func draft(dn string, pairs ...string) *directory.Draft {
	d := &directory.Draft{DN: dn, File: "f", Line: 10}
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		d.Fields = append(d.Fields, directory.Field{Name: name, Value: value, Line: 11 + i})
	}
	return d
}

func add(t *testing.T, out *directory.Edition, drafts ...*directory.Draft) {
	t.Helper()
	for _, d := range drafts {
		if err := out.Add(d); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEditionMendsAndReports(t *testing.T) {
	const top, plain = "objectClass=top", "objectClass=top o=a"
	s := schema.New()
	for name, test := range map[string]struct {
		draft            *directory.Draft
		served           string
		line             int
		attribute, cause string
	}{
		"spelling":       {draft: draft("O=a", "OBJECTCLASS=TOP", "organizationName=A"), served: top + " o=A"},
		"naming value":   {draft: draft("o=a", top, "o=b"), served: top + " o=b|a"},
		"unknown names":  {draft: draft("o=a", "objectClass=Rack", "slots=4"), served: "objectClass=Rack slots=4 o=a"},
		"exact case":     {draft: draft("o=a", top, "labeledURI=a", "labeledURI=A"), served: top + " labeledURI=a|A o=a"},
		"index ID":       {draft: draft("o=a", top, "gridinfoIndexID=x"), served: plain + " gridinfoIndexID=x"},
		"bad DN":         {draft("grid", top), "", 10, "", "record dropped"},
		"empty DN":       {draft("", top), "", 10, "", "the DN is empty"},
		"bad name":       {draft("o=a", top, "a b=c"), plain, 12, "a b", "value dropped"},
		"bad class":      {draft("o=a", top, "objectClass=a b"), plain, 12, "objectClass", "value dropped"},
		"operational":    {draft("o=a", top, "entrydn=o=a"), plain, 12, "entryDN", "the server keeps"},
		"bad syntax":     {draft("o=a", top, "uidnumber=12.5"), plain, 12, "uidNumber", `"12.5" is not a valid`},
		"empty value":    {draft("o=a", top, "cn="), plain, 12, "cn", "the value is empty"},
		"not UTF-8":      {draft("o=a", top, "cn=\xe9"), plain, 12, "cn", `"\xe9" is not UTF-8`},
		"repeated value": {draft("o=a", top, "o=a", "o=b", "o=A"), top + " o=a|b", 14, "o", `"A" is repeated`},
		"repeated class": {draft("o=a", top, "objectClass=TOP"), plain, 12, "objectClass", "is repeated"},
		"no class":       {draft("o=a"), "o=a " + top, 10, "objectClass", "served as top"},
		"repeated secret": {
			draft("o=a", top, "userPassword=p", "userPassword=p"), plain + " userPassword=p", 13, "userPassword", "the value is repeated",
		},
		"single-valued": {
			draft("o=a", top, "uidNumber=1", "uidNumber=2", "uidNumber=3"), top + " uidNumber=1|2|3 o=a", 13, "uidNumber", "one value only",
		},
		"DN disagrees": {draft("dc=a", top, "dc=b"), top + " dc=b", 10, "dc", `the DN says "a" but the entry says "b"`},
		"required": {
			draft("cn=a", "objectClass=person", "objectClass=inetOrgPerson"), "objectClass=person|inetOrgPerson cn=a", 10, "sn", "person requires",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := directory.NewEdition(s, nil)
			add(t, out, test.draft)
			var served string
			for _, e := range out.Entries() {
				served += describe(e)
			}
			if served != test.served {
				t.Errorf("served %q, want %q", served, test.served)
			}
			var want []directory.Finding
			if test.cause != "" {
				want = append(want, directory.Finding{File: "f", Line: test.line, DN: test.draft.DN, Attribute: test.attribute, Cause: test.cause})
			}
			if got, _ := out.Findings(); !slices.EqualFunc(got, want, matchesFinding) {
				t.Errorf("found %q, want %q", got, want)
			}
		})
	}
}

// matchesFinding needs only a part of the cause.
func matchesFinding(got, want directory.Finding) bool {
	if strings.Contains(got.Cause, want.Cause) {
		got.Cause = want.Cause
	}
	return got == want
}

func sound(name string) *directory.Draft { return draft("o="+name, "objectClass=top", "cn=x", "cn=y") }

func TestFirstRecordKeepsItsDN(t *testing.T) {
	out := directory.NewEdition(schema.New(), nil)
	add(t, out, sound("a"), sound("b"), sound("A"))
	findings, _ := out.Findings()
	if got := fmt.Sprint(findings); got != "[f:10: o=A: an earlier record has this DN; record dropped]" {
		t.Error(got)
	}
	if got := out.Entries(); len(got) != 2 || got[0].DN().String() != "o=a" {
		t.Error(got)
	}
}

func TestEditionLimits(t *testing.T) {
	s := schema.New()
	sample := directory.NewEdition(s, nil)
	add(t, sample, sound("a"))
	for want, limit := range map[string]func(*directory.Edition){
		"more entries than the limit of 2": func(e *directory.Edition) { e.MaxEntries = 2 },
		"bytes":                            func(e *directory.Edition) { e.MaxBytes = 2 * sample.Entries()[0].Size() },
	} {
		out := directory.NewEdition(s, nil)
		limit(out)
		add(t, out, sound("a"), sound("b"))
		if err := out.Add(sound("c")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFindingsAreBounded(t *testing.T) {
	out := directory.NewEdition(schema.New(), nil)
	out.MaxFindings = 2
	long := strings.Repeat("€", 10_000)
	for range 5 {
		out.Report(directory.Finding{DN: long, Attribute: long, Cause: long})
	}
	kept, total := out.Findings()
	if text := kept[0].String(); len(kept) != 2 || total != 5 || len(text) > 2000 || !strings.HasSuffix(text, "€...") {
		t.Errorf("kept %d of %d, the first of %d bytes", len(kept), total, len(text))
	}
}

func TestFingerprintsSpareParsing(t *testing.T) {
	s := schema.New()
	const good, faulty, skipped, other = 1, 2, 3, 4
	records := map[uint64]*directory.Draft{good: sound("a"), faulty: draft("o=b"), other: sound("c")}
	var memory directory.Memory
	for i, run := range []struct {
		given, parsed     []uint64
		entries, findings int
	}{
		{[]uint64{good, faulty, skipped}, []uint64{good, faulty, skipped}, 2, 1},
		{[]uint64{good, faulty, skipped}, []uint64{faulty, skipped}, 2, 1},
		{[]uint64{good, good}, nil, 1, 1},
		{[]uint64{other}, []uint64{other}, 1, 0},
		{[]uint64{good, other}, []uint64{good}, 2, 0},
	} {
		out := directory.NewEdition(s, memory)
		var parsed []uint64
		for _, fingerprint := range run.given {
			if err := out.AddFingerprinted(fingerprint, "f", 1, func() *directory.Draft {
				parsed = append(parsed, fingerprint)
				return records[fingerprint]
			}); err != nil {
				t.Fatal(err)
			}
		}
		_, findings := out.Findings()
		if !slices.Equal(parsed, run.parsed) || len(out.Entries()) != run.entries || findings != run.findings {
			t.Errorf("run %d parsed %v, with %d entries and %d findings", i, parsed, len(out.Entries()), findings)
		}
		memory = out.Memory()
	}
}

func TestEditionKeepsGaps(t *testing.T) {
	out, gap := directory.NewEdition(schema.New(), nil), directory.Gap{Source: "a", Reason: "silent"}
	out.Missing(gap)
	if got := out.Gaps(); !slices.Equal(got, []directory.Gap{gap}) {
		t.Error(got)
	}
}
