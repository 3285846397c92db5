package directory_test

import (
	"slices"
	"strings"
	"testing"

	asn1 "github.com/go-asn1-ber/asn1-ber"
	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// build makes an entry of "name=value" pairs.
func build(t *testing.T, s *schema.Schema, b *directory.Builder, dn string, pairs ...string) directory.Entry {
	t.Helper()
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		kind, err := s.LearnAttribute(name)
		if err != nil {
			t.Fatal(err)
		}
		b.Add(kind, value)
	}
	return b.Entry(parseDN(t, s, dn))
}

// describe lists an entry's attributes as "name=value|value name=value".
func describe(e directory.Entry) string {
	var attributes []string
	for a := range e.Attributes() {
		attributes = append(attributes, a.Name()+"="+strings.Join(slices.Collect(a.Values()), "|"))
	}
	return strings.Join(attributes, " ")
}

func TestBuilder(t *testing.T) {
	s, long := schema.New(), strings.Repeat("x", 70_000)
	var b directory.Builder // Shared, so that each case shows that the last left nothing.
	for _, test := range []struct {
		dn    string
		pairs []string
		want  string
	}{
		{"cn=A,o=Grid", []string{"CN=a", "sn=b", "commonName=c"}, "cn=a|c sn=b"},
		{"cn=a", []string{"userPassword=p", "sn=b", "cn=a"}, "sn=b cn=a userPassword=p"},
		{"cn=a", []string{"cn=" + long, "sn="}, "cn=" + long + " sn="},
		{"", nil, ""},
	} {
		e := build(t, s, &b, test.dn, test.pairs...)
		if got := describe(e); got != test.want || e.DN() != parseDN(t, s, test.dn) || e.IsZero() || e.Size() < len(got) {
			t.Errorf("%q: got %q of size %d with %.80q", test.dn, e.DN(), e.Size(), got)
		}
		if again := build(t, s, new(directory.Builder), test.dn, test.pairs...); again != e {
			t.Errorf("%q differs when a new Builder makes it", test.dn)
		}
	}
}

func TestBuildChecksOnlyNames(t *testing.T) {
	s, b := schema.New(), new(directory.Builder)
	for _, d := range []*directory.Draft{draft("grid", "sn=x"), draft("o=a", "sn=x", "a b=c")} {
		if _, err := b.Build(s, d); err == nil {
			t.Errorf("%v was built", d)
		}
	}
	if e, err := b.Build(s, draft("o=a", "uidNumber=x", "uidNumber=x")); err != nil || describe(e) != "uidNumber=x|x" {
		t.Errorf("got %q, %v", describe(e), err)
	}
}

func TestEntryAccessors(t *testing.T) {
	s := schema.New()
	e := build(t, s, new(directory.Builder), "cn=A", "cn=A", "sn=b", "cn=c")
	cn, sn, absent := s.Attribute("cn").ID, s.Attribute("sn").ID, e.Lookup(s.Attribute("o").ID)
	if ids := slices.Collect(e.IDs()); !slices.Equal(ids, []schema.ID{cn, sn}) || e.Lookup(sn).Name() != "sn" {
		t.Errorf("the IDs are %v, and sn is %q", ids, e.Lookup(sn).Name())
	}
	if !absent.IsZero() || absent.Name() != "" || slices.Collect(absent.Values()) != nil {
		t.Errorf("an absent attribute is %v", absent)
	}
	if !slices.Equal(e.Values("CN"), []string{"A", "c"}) || e.Value("cn") != "A" || e.Value("o") != "" {
		t.Errorf("cn is %q and o is %q", e.Values("CN"), e.Value("o"))
	}
	want := directory.Draft{DN: "cn=A"}
	want.Add("cn", "A", "c")
	want.Add("sn", "b")
	if diff := cmp.Diff(want, e.Draft()); diff != "" || want.Value("SN") != "b" || want.Value("o") != "" {
		t.Errorf("the draft is wrong: %s", diff)
	}
}

func TestCopyAndRename(t *testing.T) {
	s, b := schema.New(), new(directory.Builder)
	pairs := []string{"cn=a", "userPassword=p", "sn=b", "sn=c"}
	original := build(t, s, b, "cn=A,o=Grid", pairs...)
	for _, dn := range []string{"cn=a", "cn=A,ou=Longer,o=Grid"} {
		if got := b.Renamed(original, parseDN(t, s, dn)); got != build(t, s, b, dn, pairs...) {
			t.Errorf("renamed to %q: got %q with %q", dn, got.DN(), describe(got))
		}
	}
	b.Copy(s, original.Lookup(s.Attribute("sn").ID))
	if got := describe(build(t, s, b, "cn=x", "cn=x", "sn=ignored")); got != "sn=b|c cn=x" {
		t.Errorf("the copy is %q", got)
	}
}

func TestContainer(t *testing.T) {
	s := schema.New()
	for dn, want := range map[string]string{
		"o=grid":                   "objectClass=organization o=grid",
		"ou=A,o=grid":              "objectClass=organizationalUnit ou=A",
		"dc=org":                   "objectClass=domain dc=org",
		"mds-vo-name=local,o=grid": "objectClass=Mds Mds-Vo-name=local",
		"GLUE2GroupID=resource":    "objectClass=GLUE2Group GLUE2GroupID=resource",
		"GlueSiteUniqueID=a":       "objectClass=extensibleObject GlueSiteUniqueID=a",
		`rack=a\,b`:                "objectClass=extensibleObject rack=a,b",
	} {
		if got := describe(new(directory.Builder).Container(s, parseDN(t, s, dn))); got != want {
			t.Errorf("%s: got %q, want %q", dn, got, want)
		}
	}
}

// describeEncoded reads a SearchResultEntry with another BER decoder.
func describeEncoded(t *testing.T, encoded []byte) (dn, attributes string) {
	t.Helper()
	packet, err := asn1.DecodePacketErr(encoded)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, attribute := range packet.Children[1].Children {
		var values []string
		for _, value := range attribute.Children[1].Children {
			values = append(values, value.Data.String())
		}
		all = append(all, attribute.Children[0].Data.String()+"="+strings.Join(values, "|"))
	}
	return packet.Children[0].Data.String(), strings.Join(all, " ")
}

func TestSelection(t *testing.T) {
	s := schema.New()
	e := build(t, s, new(directory.Builder), "cn=A", "cn=a", "cn=b", "createTimestamp=t", "sn=c", "mail=m",
		"userPassword=p", "userPassword;x-old=q")
	const users = "cn=a|b sn=c mail=m"
	frame := func(dst []byte, length int) []byte { return ber.AppendHeader(dst, ber.Sequence, length) }
	for _, test := range []struct {
		names     string
		typesOnly bool
		want      string
	}{
		{"", false, users},
		{"* cn", false, users},
		{"+", false, "createTimestamp=t"},
		{"* +", false, users + " createTimestamp=t"},
		{"1.1", false, ""},
		{"unheardOf", false, ""},
		{"1.1 MAIL commonName cn", false, "cn=a|b mail=m"},
		{"2.5.4.4 createTimestamp", false, "sn=c createTimestamp=t"},
		{"name", false, "cn=a|b sn=c"},
		{"userPassword userPassword;x-old", false, ""},
		{"* userPassword", true, "cn= sn= mail="},
	} {
		selection := directory.Select(s, strings.Fields(test.names))
		selection.TypesOnly = test.typesOnly
		if dn, got := describeEncoded(t, selection.AppendEntry(nil, e, frame)); dn != "cn=A" || got != test.want {
			t.Errorf("%q: got %q with %q, want %q", test.names, dn, got, test.want)
		}
		for a := range e.Attributes() {
			if selection.Includes(a.ID) != strings.Contains(test.want, a.Name()+"=") {
				t.Errorf("%q: Includes is wrong about %s", test.names, a.Name())
			}
		}
	}
}
