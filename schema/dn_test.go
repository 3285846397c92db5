package schema

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const typicalDN = "GLUE2PolicyID=urn:ogf:policy:ce01.example.org:atlas,GLUE2ShareID=urn:ogf:share:ce01.example.org:long," +
	"GLUE2ServiceID=urn:ogf:service:ce01.example.org,GLUE2GroupID=resource,GLUE2DomainID=EXAMPLE-LCG2,Mds-Vo-name=Site,o=grid"

func TestCanonicalDN(t *testing.T) {
	s := New()
	_, err := s.LearnAttribute("RackName")
	must(t, err)
	for _, c := range []struct{ dn, text, key string }{
		{"", "", ""},
		{" mds-vo-name = Local ; O=Grid ", "Mds-Vo-name=Local,o=Grid", "Mds-Vo-name=local,o=grid"},
		{"glue2groupname=Res,2.5.4.10=GLUE", "GLUE2GroupID=Res,o=GLUE", "GLUE2GroupID=Res,o=glue"},
		{`cn=/O=Grid\, Inc\2b`, `cn=/O\3DGrid\2C Inc\2B`, `cn=/o\3Dgrid\2C inc\2B`},
		{`cn="a, \"B\"" ,o=x`, `cn=a\2C \22B\22,o=x`, `cn=a\2C \22b\22,o=x`},
		{`cn=\ #a  b\ `, `cn=\20#a  b\20`, `cn=\23a b`},
		{`cn=\C3\89`, "cn=É", "cn=é"},
		{"o=x,SN=B + cn=A,o=y", "o=x,cn=A+sn=B,o=y", "o=x,cn=a+sn=b,o=y"},
		{"rackname=A,Shelf=B", "RackName=A,Shelf=B", "rackname=a,shelf=b"},
		{"uidNumber=Ten,GlueCEName=É,cn=", "uidNumber=Ten,GlueCEName=É,cn=", "uidNumber=ten,GlueCEName=é,cn="},
		{`member=CN=A\, O=B`, `member=CN\3DA\2C O\3DB`, `member=cn\3Da\2Co\3Db`},
	} {
		if text, key, err := s.CanonicalDN(c.dn); text != c.text || key != c.key || err != nil {
			t.Errorf("CanonicalDN(%q) = %q, %q, %v; want %q, %q", c.dn, text, key, err, c.text, c.key)
		}
	}
	if s.Attribute("Shelf") != nil {
		t.Error("a type was learned from a DN")
	}
}

func TestInvalidDNs(t *testing.T) {
	s := New()
	for _, dn := range []string{
		"grid", " ", "=a", "o=a,", ",o=a", "o=a,,o=b", "o=a+", "a b=c", `o=a\`, `o=a\x`, `o=\FF`, "o=\xff", `o="a`, `o="a"b`, "o=a<b",
		"o=#0401", "cn=a+CN=b", strings.Repeat("o=a,", MaxRDNs) + "o=a", "o=" + strings.Repeat("a", MaxDNLength), "o=" + strings.Repeat("=", MaxDNLength/2),
	} {
		if text, _, err := s.CanonicalDN(dn); err == nil {
			t.Errorf("%.40q was accepted as %.40q", dn, text)
		}
	}
}

func TestEscapedValuesSurviveADN(t *testing.T) {
	s := New()
	check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a2C #,+="\\;<\n\x00]*`)).Draw(t, "value")
		escaped := EscapeDNValue(value)
		text, _, err := s.CanonicalDN("cn=" + escaped)
		if err != nil || text != "cn="+escaped || UnescapeDNValue(escaped) != value || strings.ContainsAny(escaped, ",+=") {
			t.Fatalf("escaped as %q, printed as %q: %v", escaped, text, err)
		}
	})
}

func FuzzCanonicalDN(f *testing.F) {
	for _, dn := range []string{typicalDN, `cn="a,b" + sn=\ x\2C;X=É`, "uidNumber=\\ 1,objectClass=Top\\ ", "uniqueMember=member=o=A#'1'B", strings.Repeat("member=", 2000)} {
		f.Add(dn)
	}
	s := New()
	f.Fuzz(func(t *testing.T, dn string) {
		text, key, err := s.CanonicalDN(dn)
		if err != nil {
			return
		}
		if again, sameKey, err := s.CanonicalDN(text); again != text || sameKey != key {
			t.Errorf("%q, %q became %q, %q: %v", text, key, again, sameKey, err)
		}
		if _, sameKey, err := s.CanonicalDN(key); sameKey != key {
			t.Errorf("the key %q has the key %q: %v", key, sameKey, err)
		}
		if strings.Count(text, ",") != strings.Count(key, ",") {
			t.Errorf("%q and %q differ in depth", text, key)
		}
	})
}

func BenchmarkCanonicalDNWithNewKey(b *testing.B) {
	s := New()
	for b.Loop() {
		_, _, _ = s.CanonicalDN(typicalDN)
	}
}
