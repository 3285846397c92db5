package directory_test

import (
	"slices"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func parseDN(t *testing.T, s *schema.Schema, text string) directory.DN {
	t.Helper()
	dn, err := directory.ParseDN(s, text)
	if err != nil {
		t.Fatal(err)
	}
	return dn
}

func TestDNParts(t *testing.T) {
	s := schema.New()
	for _, test := range []struct {
		dn, rdn, parent string
		depth           int
		pairs           []string
	}{
		{"", "", "", 0, nil},
		{"O=Grid", "o=Grid", "", 1, []string{"o", "Grid"}},
		{"mds-vo-name=Local, o=grid", "Mds-Vo-name=Local", "o=grid", 2, []string{"Mds-Vo-name", "Local", "o", "grid"}},
		{`cn=a\,b\+c=d,o=x`, `cn=a\2Cb\2Bc\3Dd`, "o=x", 2, []string{"cn", "a,b+c=d", "o", "x"}},
		{"sn=b+cn=a", "cn=a+sn=b", "", 1, []string{"cn", "a", "sn", "b"}},
	} {
		dn := parseDN(t, s, test.dn)
		var pairs []string
		for name, value := range dn.Pairs() {
			pairs = append(pairs, name, value)
		}
		if dn.RDN() != parseDN(t, s, test.rdn) || dn.Parent() != parseDN(t, s, test.parent) ||
			dn.Depth() != test.depth || dn.IsRoot() != (test.depth == 0) || !slices.Equal(pairs, test.pairs) {
			t.Errorf("%q: RDN %q, parent %q, depth %d, pairs %q", test.dn, dn.RDN(), dn.Parent(), dn.Depth(), pairs)
		}
		if whole := dn.RDN().Under(dn.Parent()); whole != dn {
			t.Errorf("%q was put together again as %q", dn, whole)
		}
	}
}

func TestDNRelations(t *testing.T) {
	s := schema.New()
	for _, test := range []struct {
		a, b          string
		equal, within bool
	}{
		{"o=Grid", "O = grid", true, true},
		{"GlueSiteUniqueID=A", "gluesiteuniqueid=a", true, true},
		{"GLUE2DomainID=A", "GLUE2DomainID=a", false, false},
		{"cn=a,o=grid", "o=GRID", false, true},
		{"o=grid", "cn=a,o=grid", false, false},
		{"o=grid", "", false, true},
		{"", "o=grid", false, false},
		{"co=grid", "o=grid", false, false},
		{`cn=a\,o=grid`, "o=grid", false, false},
		{"cn=a+o=grid", "o=grid", false, false},
	} {
		a, b := parseDN(t, s, test.a), parseDN(t, s, test.b)
		if a.Equal(b) != test.equal || (a.Key() == b.Key()) != test.equal || a.Within(b) != test.within {
			t.Errorf("%q and %q: equal %t, within %t", a, b, a.Equal(b), a.Within(b))
		}
	}
}

func TestDNMove(t *testing.T) {
	s := schema.New()
	for _, test := range []struct {
		dn, from, to, want string
		ok                 bool
	}{
		{"cn=A,ou=B,o=Grid", "o=grid", "ou=Site,o=Top", "cn=A,ou=B,ou=Site,o=Top", true},
		{"cn=A   B,o=Big   Grid", "o=big grid", "o=x", "cn=A   B,o=x", true},
		{"o=grid", "o=grid", "o=x", "o=x", true},
		{"cn=A,o=grid", "o=grid", "", "cn=A", true},
		{"cn=A", "", "o=x", "cn=A,o=x", true},
		{"cn=A,o=other", "o=grid", "o=x", "", false},
	} {
		got, ok := parseDN(t, s, test.dn).Move(parseDN(t, s, test.from), parseDN(t, s, test.to))
		if ok != test.ok || got != parseDN(t, s, test.want) {
			t.Errorf("%q from %q to %q: got %q, %t", test.dn, test.from, test.to, got, ok)
		}
	}
}
