// Package searchtest is the conformance suite that every directory.Searcher
// must pass, and the fixtures that tests of searching share.
package searchtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// Run tests the Searcher that open returns, which must hold the entries when it
// is searched. They are o=grid, Suffix and entries beneath Suffix, parents
// first. The Searcher may put its own entries in place of the first two, and
// may send more attributes than it is asked for.
func Run(t *testing.T, open func(t *testing.T, s *schema.Schema, entries []directory.Entry) directory.Searcher) {
	s := schema.New()
	entries := Site(t, s)
	c := suite{s, entries, open(t, s, slices.Clone(entries))}
	t.Run("scopes", c.scopes)
	t.Run("filters", c.filters)
	t.Run("attributes", c.attributes)
	t.Run("missing base", c.missingBase)
	t.Run("size limit", c.sizeLimit)
	t.Run("sink error", c.sinkError)
	t.Run("side by side", c.sideBySide)
}

type suite struct {
	schema   *schema.Schema
	entries  []directory.Entry
	searcher directory.Searcher
}

// find returns the entries of an answer that must be whole.
func (c suite) find(t *testing.T, q *directory.Query) []directory.Entry {
	t.Helper()
	var answer directory.Answer
	if err := c.searcher.Search(t.Context(), q, &answer); err != nil || len(answer.Gaps)+len(answer.Referrals) > 0 {
		t.Fatalf("%s under %s: error %v, gaps %v, referrals %v", q.Filter, q.Base, err, answer.Gaps, answer.Referrals)
	}
	return answer.Found
}

func (c suite) scopes(t *testing.T) {
	for _, base := range []string{"o=grid", Suffix, queues, "cn=long," + queues, "OU=Queues, mds-vo-name=SITE,o=Grid"} {
		for scope := directory.ScopeBase; scope <= directory.ScopeChildren; scope++ {
			q := Query(t, c.schema, base, scope, "(objectClass=*)")
			want := slices.DeleteFunc(slices.Clone(c.entries), func(e directory.Entry) bool { return !q.Covers(e.DN()) })
			if diff := cmp.Diff(Names(want), Names(c.find(t, q))); diff != "" {
				t.Errorf("scope %s of %s (-want +got):\n%s", scope, base, diff)
			}
		}
	}
}

func (c suite) filters(t *testing.T) {
	for filter, want := range map[string]string{
		"(CN=LONG)":                        "long",
		"(commonName=short)":               "short",
		"(name=short)":                     "short",
		"(objectClass=person)":             "admin",
		"(uidNumber>=10)":                  "admin long",
		"(uidNumber<=9)":                   "short",
		"(&(uidNumber>=9)(uidNumber<=10))": "long short",
		"(description=*)":                  "long short",
		"(description=for*jobs)":           "long short",
		"(description=*WEEK*)":             "long",
		"(sn~=Smyth)":                      "admin",
		"(cn:caseExactMatch:=Long)":        "",
		"(&(ou:dn:=queues)(uidNumber=*))":  "long short",
		"(&(uidNumber=*)(!(cn=long)))":     "admin short",
		"(|(cn=long)(cn=n7)(cn=nobody))":   "long n7",
		"(siteColour=GREEN)":               "short",
		"(!(uidNumber=ten))":               "",
		"(!(neverHeardOf=1))":              "",
		"(|(neverHeardOf=1)(cn=long))":     "long",
		"(userPassword=*)":                 "",
		"(userPassword=hunter2)":           "",
	} {
		var got []string
		for _, entry := range c.find(t, Query(t, c.schema, Suffix, directory.ScopeSubtree, filter)) {
			got = append(got, entry.Value("cn"))
		}
		if slices.Sort(got); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s found %q, want %q", filter, got, want)
		}
	}
}

func (c suite) attributes(t *testing.T) {
	for _, test := range []struct {
		asked []string
		name  string
		want  []string
	}{
		{nil, "description", []string{"for long jobs", "up to a week"}},
		{[]string{"*"}, "uidNumber", []string{"10"}},
		{[]string{"UIDNUMBER"}, "uidNumber", []string{"10"}},
		{[]string{"name"}, "cn", []string{"long"}},
		{[]string{"+"}, "entryDN", []string{"cn=long," + queues}},
		{[]string{"hasSubordinates", "cn"}, "hasSubordinates", []string{"FALSE"}},
		{[]string{"hasSubordinates", "cn"}, "cn", []string{"long"}},
	} {
		q := Query(t, c.schema, queues, directory.ScopeOne, "(description=*week)")
		q.Attributes = test.asked
		if found := c.find(t, q); len(found) != 1 {
			t.Errorf("asking for %q found %q", test.asked, Names(found))
		} else if got := found[0].Values(test.name); !slices.Equal(got, test.want) {
			t.Errorf("asking for %q gave %s %q, want %q", test.asked, test.name, got, test.want)
		}
	}
}

func (c suite) missingBase(t *testing.T) {
	for base, matched := range map[string]string{"cn=a,cn=b," + queues: queues, "ou=none," + Suffix: Suffix, "o=elsewhere": ""} {
		var answer directory.Answer
		err := c.searcher.Search(t.Context(), Query(t, c.schema, base, directory.ScopeSubtree, "(cn=*)"), &answer)
		if got := directory.ResultOf(err); got.Code != directory.NoSuchObject || got.MatchedDN != matched || len(answer.Found) > 0 {
			t.Errorf("%s: %v, matched %q and %d entries; want no such object beneath %q", base, err, got.MatchedDN, len(answer.Found), matched)
		}
	}
}

func (c suite) sizeLimit(t *testing.T) {
	q := Query(t, c.schema, nodes, directory.ScopeOne, "(cn=*)")
	q.SizeLimit = NodeCount
	if got := len(c.find(t, q)); got != NodeCount {
		t.Errorf("a limit that the answer just meets gave %d entries, want %d", got, NodeCount)
	}
	// Stopping is optional, but the caller must be able to tell that there is more.
	q.SizeLimit = 5
	var answer directory.Answer
	err := c.searcher.Search(t.Context(), q, &answer)
	stopped := directory.ResultOf(err).Code == directory.SizeLimitExceeded
	if got := len(answer.Found); (!stopped || got < q.SizeLimit) && (err != nil || got <= q.SizeLimit) {
		t.Errorf("a limit of %d gave %d entries and error %v", q.SizeLimit, got, err)
	}
}

func (c suite) sinkError(t *testing.T) {
	full, calls := errors.New("the sink is full"), 0
	q := Query(t, c.schema, nodes, directory.ScopeOne, "(cn=*)")
	err := c.searcher.Search(t.Context(), q, &Sink{OnEntries: func([]directory.Entry) error {
		calls++
		return full
	}})
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("got %v after %d calls, want the sink's error after one", err, calls)
	}
	if got := len(c.find(t, q)); got != NodeCount {
		t.Errorf("the next search found %d entries, want %d", got, NodeCount)
	}
}

// sideBySide searches from inside a sink, which hangs if a lock is held there.
func (c suite) sideBySide(t *testing.T) {
	batches := 0
	out := &Sink{OnEntries: func([]directory.Entry) error {
		var inner directory.Answer
		batches++
		err := c.searcher.Search(t.Context(), Query(t, c.schema, nodes, directory.ScopeOne, "(gidNumber<=2)"), &inner)
		if err == nil && len(inner.Found) != 3 {
			err = fmt.Errorf("the inner search found %q", Names(inner.Found))
		}
		return err
	}}
	if err := c.searcher.Search(t.Context(), Query(t, c.schema, nodes, directory.ScopeOne, "(cn=*)"), out); err != nil || batches == 0 {
		t.Errorf("error %v after %d batches", err, batches)
	}
}
