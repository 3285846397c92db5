package giis_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
)

// expectListed compares the children that an answer describes, in any order.
func (x index) expectListed(q *directory.Query, want map[*server]string) {
	x.t.Helper()
	answer, _ := x.ask(q)
	var got, wanted []string
	for _, entry := range answer.Found {
		got = append(got, entry.Value("Mds-Service-port")+entry.Value("Mds-Reg-status"))
	}
	for child, status := range want {
		wanted = append(wanted, fmt.Sprint(child.Port, status))
	}
	slices.Sort(got)
	if slices.Sort(wanted); !slices.Equal(got, wanted) {
		x.t.Errorf("%s lists %q, want %q", q.Filter, got, wanted)
	}
}

func TestNamesHasAnEntryForEachValidChild(t *testing.T) {
	named, first, second := leaf(t, east, "cn=a:OK"), leaf(t, local), leaf(t, local)
	x := newIndex(t, giis.Names, named)
	x.mustRegister(first, time.Hour)
	x.mustRegister(second, time.Hour)
	x.expect()
	x.expectListed(x.query(top, directory.ScopeOne, "(objectClass=*)"), map[*server]string{named: "VALID", first: "VALID", second: "VALID"})
	x.mustRegister(first, 0)
	x.expectListed(x.query(top, directory.ScopeOne, "(objectClass=*)"), map[*server]string{named: "VALID", second: "VALID"})
	x.expectListed(x.query("Mds-Vo-name=local,"+top, directory.ScopeBase, "(objectClass=*)"), map[*server]string{second: "VALID"})
}

func TestABaseSearchListsTheRegistrations(t *testing.T) {
	for mode, attributes := range map[giis.Mode][]string{giis.EGIIS: nil, giis.Chain: {"giisRegistrationStatus"}} {
		live, lapsed := leaf(t, east), leaf(t, west)
		x := newIndex(t, mode)
		x.mustRegister(live, time.Hour)
		x.mustRegister(lapsed, 0)
		for filter, want := range map[string]map[*server]string{
			"(objectClass=*)":        {live: "VALID", lapsed: "INVALID"},
			"(objectClass=mds*)":     {live: "VALID", lapsed: "INVALID"},
			"(Mds-Reg-status=VALID)": {live: "VALID"},
		} {
			q := x.query(top, directory.ScopeBase, filter)
			q.Attributes = attributes
			x.expectListed(q, want)
		}
	}
}
