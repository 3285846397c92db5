package store

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

func TestConformance(t *testing.T) {
	searchtest.Run(t, func(_ *testing.T, s *schema.Schema, entries []directory.Entry) directory.Searcher {
		store := New(s)
		store.NewSource("site", 0).Replace(entries)
		return store
	})
}

func newSite(t testing.TB) *Store {
	s := New(schema.New())
	s.NewSource("site", 0).Replace(searchtest.Site(t, s.schema))
	return s
}

func everywhere(t testing.TB, s *Store, filter string) *directory.Query {
	return searchtest.Query(t, s.schema, "o=grid", directory.ScopeSubtree, filter)
}

func find(t testing.TB, s *Store, filter string, attributes ...string) []directory.Entry {
	t.Helper()
	q := everywhere(t, s, filter)
	q.Attributes = attributes
	var answer directory.Answer
	if err := s.Search(t.Context(), q, &answer); err != nil {
		t.Fatal(err)
	}
	return answer.Found
}

func explain(t *testing.T, s *Store, filter string) (plan string, found int) {
	t.Helper()
	q := everywhere(t, s, filter)
	q.Explain = func(line string) { plan += line + "\n" }
	var answer directory.Answer
	if err := s.Search(t.Context(), q, &answer); err != nil {
		t.Fatal(err)
	}
	return plan, len(answer.Found)
}

func TestExplain(t *testing.T) {
	for filter, want := range map[string]string{
		"(cn=N7)":                   "(cn=n7): equality index, about 1 entries, exact",
		"(|(cn=n7)(cn=n8)(cn=n9))":  "(cn=n7) or 2 other values: equality index, about 3 entries, exact",
		"(objectClass=person)":      "class index, about 1 entries, exact",
		"(cn=*hor*)":                "substring index, about 1 entries, a superset",
		"(gidNumber>=590)":          "(gidNumber>=590): range index",
		"(!(sn=*))":                 "not: subtracted, exact\n  (sn=*): presence index",
		"(hasSubordinates=TRUE)":    "no index, tested on each candidate",
		"(&(cn=n7)(gidNumber<=10))": `candidates in scope sub of "o=grid": 1, exact: true`,
		"(colour=red)":              "(colour=red) can never match, nor can its negation: no schema or entry has the attribute colour",
		"(cn>=a)":                   "the schema gives no ordering to cn",
		"(|" + strings.Repeat("(sn=*x*)", 300) + ")": "and 101 more terms",
	} {
		// A store for each, as the indexes that one search builds change the next plan.
		if plan, _ := explain(t, newSite(t), filter); !strings.Contains(plan, want) {
			t.Errorf("the plan of %.50s lacks %q:\n%s", filter, want, plan)
		}
	}
}

// Indexes are read under the lock, so a filter must not be able to make that
// cost its terms times the entries.
func TestWideFiltersLeaveTheWorkOutsideTheLock(t *testing.T) {
	s := newSite(t)
	var overlapping strings.Builder
	for i := range 100 {
		fmt.Fprintf(&overlapping, "(gidNumber>=%d)(!(cn=n%[1]d))", i)
	}
	for operator, want := range map[string]int{"|": s.Len(), "&": searchtest.NodeCount - 100} {
		plan, found := explain(t, s, "("+operator+overlapping.String()+")")
		if found != want || !strings.HasSuffix(plan, "exact: false\n") {
			t.Errorf("%s found %d entries, want %d; the plan ends %q", operator, found, want, plan[len(plan)-60:])
		}
	}
	plan, found := explain(t, s, "(|"+strings.Repeat("(structuralObjectClass=x)(subschemaSubentry=cn=Subschema)", 100)+")")
	if want := fmt.Sprintf("about %d entries, exact", s.Len()); found != s.Len() || !strings.Contains(plan, want) {
		t.Errorf("a repeated value found %d entries, and was not listed once", found)
	}
}

func TestIndexesKeepToTheirBudget(t *testing.T) {
	s := newSite(t)
	built := func() (names []string) {
		for _, x := range s.indexes.built {
			names = append(names, x.attribute.Name)
		}
		slices.Sort(names)
		return names
	}
	find(t, s, "(cn=n1)")
	s.indexes.minBudget = 2*s.indexes.built[0].bytes() + 1000
	s.bytes = 0
	for _, filter := range []string{"(gidNumber=1)", "(sn=x)", "(cn=n1)", "(entryDN=o=grid)"} {
		find(t, s, filter)
	}
	if got, want := built(), []string{"cn", "entryDN", "sn"}; !slices.Equal(got, want) {
		t.Errorf("kept %q, want %q", got, want)
	}

	s.indexes.minBudget = 100
	find(t, s, "(gidNumber>=1)")
	builds := s.indexes.builds
	if found := find(t, s, "(gidNumber>=598)"); len(found) != 2 || s.indexes.builds != builds {
		t.Errorf("with an index over the budget: %d entries, %d more builds", len(found), s.indexes.builds-builds)
	}
}

func TestOperationalAttributes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(schema.New())
		source := s.NewSource("probe", 0)
		put := func(sn string) {
			source.Replace([]directory.Entry{searchtest.Entry(t, s.schema, "cn=a,o=grid", "objectClass=top", "objectClass=person", "cn=a", "sn="+sn)})
			time.Sleep(time.Minute)
		}
		put("first")
		put("second")
		put("second")
		source.SetFreshness(time.Now(), time.Time{})
		got := map[string]string{}
		for _, field := range find(t, s, "(&(gridinfoSource=probe)(cn=a))", "+")[0].Draft().Fields {
			got[field.Name] = field.Value
		}
		if diff := cmp.Diff(map[string]string{
			"structuralObjectClass": "person", "entryDN": "cn=a,o=grid", "subschemaSubentry": "cn=Subschema",
			"entryUUID": "110e8594-9bba-5478-81c0-cc93a013d831", "hasSubordinates": "FALSE", "gridinfoSource": "probe",
			"createTimestamp": "20000101000000Z", "modifyTimestamp": "20000101000100Z", "gridinfoRefreshed": "20000101000300Z",
		}, got); diff != "" {
			t.Error(diff)
		}
		source.SetFreshness(time.Now(), time.Now())
		if stale := searchtest.Names(find(t, s, "(gridinfoStaleSince=*)")); !slices.Equal(stale, []string{"cn=a,o=grid"}) {
			t.Errorf("stale entries: %q", stale)
		}
	})
}
