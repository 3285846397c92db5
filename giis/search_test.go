package giis_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

func TestConformance(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		searchtest.Run(t, func(t *testing.T, s *schema.Schema, entries []directory.Entry) directory.Searcher {
			suffix, merged := searchtest.DN(t, s, searchtest.Suffix), searchtest.DN(t, s, local)
			var moved []directory.Entry
			for _, entry := range entries[2:] {
				dn, _ := entry.DN().Move(suffix, merged)
				draft := entry.Draft()
				draft.DN = dn.String()
				entry, err := new(directory.Builder).Build(testSchema(), &draft)
				if err != nil {
					t.Fatal(err)
				}
				moved = append(moved, entry)
			}
			// The queues are a named child, and the rest is merged.
			named := func(e directory.Entry) bool { return strings.Contains(e.DN().String(), "ou=queues") }
			children := fixed(
				serve(t, "ou=queues,"+local, newGRIS(t, testSchema(), moved...)),
				serve(t, local, newGRIS(t, testSchema(), slices.DeleteFunc(moved, named)...)),
			)
			x, err := giis.New(newGRIS(t, s), giis.Options{Suffix: suffix, Mode: mode, Membership: children})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(x.Close)
			return x
		})
	})
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomFilter(random *rand.Rand, depth int) string {
	if depth > 0 && random.IntN(2) == 0 {
		a, b := randomFilter(random, depth-1), randomFilter(random, depth-1)
		return pick(random, "(&"+a+b+")", "(|"+a+b+")", "(!"+a+")")
	}
	return pick(random, "(objectClass=*)", "(objectClass=Mds)", "(GlueServiceStatus=OK)", "(GlueServiceStatus=*n*)",
		"(cn=*1)", "(cn=e*)", "(ou=*)", "(Mds-Vo-name=east)", "(Mds-Vo-name=local)", "(Mds-Vo-name:dn:=top)",
		"(Mds-Vo-name:dn:=local)", "(entryDN=Mds-Vo-name=west,"+top+")", "(neverHeardOf=1)")
}

func TestTheAnsweringModesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomLeaf := func(suffix, prefix string, parents ...string) *server {
		var words []string
		for i := range 12 {
			words = append(words, fmt.Sprint("cn=", prefix, i, pick(random, parents...), pick(random, ":OK", ":Down")))
		}
		return leaf(t, suffix, words...)
	}
	children := fixed(
		randomLeaf(local, "l", "", ",ou=shared", ",Mds-Vo-name=east"),
		randomLeaf(east, "e", "", ",ou=a", ",ou=b,ou=a"),
		randomLeaf("Mds-Vo-name=west,ou=deep,o=other", "w", "", ",Mds-Vo-name=local"),
		randomLeaf(local, "m", "", ",ou=shared", ",ou=own", ",Mds-Vo-name=west"),
	)
	indexes := map[giis.Mode]index{}
	for _, mode := range []giis.Mode{giis.Mirror, giis.Cache, giis.Chain} {
		indexes[mode] = indexAt(t, top, giis.Options{Mode: mode, Membership: children}, "cn=here:OK")
	}
	mirror := indexes[giis.Mirror]
	all, _ := mirror.ask(mirror.query("o=grid", directory.ScopeSubtree, "(objectClass=*)"))
	bases := searchtest.Names(all.Found)
	for _, base := range slices.Clone(bases) {
		if !strings.HasPrefix(base, "cn=") {
			bases = append(bases, base, base, base, base, "cn=none,"+base, "cn=l1,"+base)
		}
	}
	outcome := func(x index, q *directory.Query) []string {
		answer, result := x.ask(q)
		var lines []string
		for _, entry := range answer.Found {
			lines = append(lines, entry.DN().String()+" "+entry.Value("GlueServiceStatus"))
		}
		slices.Sort(lines)
		return append(lines, fmt.Sprint(result.Code, result.MatchedDN, answer.Gaps, answer.Referrals))
	}
	found := 0
	for range 1500 {
		q := mirror.query(pick(random, bases...), directory.Scope(random.IntN(4)), randomFilter(random, 2))
		want := outcome(mirror, q)
		found += len(want) - 1
		for mode, x := range indexes {
			if diff := cmp.Diff(want, outcome(x, q)); diff != "" {
				t.Fatalf("%s in scope %s of %s (-mirror +%s):\n%s", q.Filter, q.Scope, q.Base, mode, diff)
			}
		}
	}
	if found < 1000 {
		t.Errorf("the searches found only %d entries, so they show little", found)
	}
}

func TestAChainedSizeLimitShowsThatThereIsMore(t *testing.T) {
	x := newIndex(t, giis.Chain, leaf(t, local, "cn=a:OK", "cn=b:OK", "cn=c:OK", "cn=d:OK", "cn=e:OK", "cn=f:OK"))
	for _, scope := range []directory.Scope{directory.ScopeOne, directory.ScopeChildren} {
		for limit := 1; limit <= 7; limit++ {
			q := x.query(top, scope, "(objectClass=*)")
			q.SizeLimit = limit
			answer, result := x.ask(q)
			if got := len(answer.Found); got < min(limit+1, 6) || got > limit+2 || result.Code != directory.Success || answer.Gaps != nil {
				t.Errorf("limit %d in scope %s: %d entries, %v, gaps %v", limit, scope, got, result.Code, answer.Gaps)
			}
		}
	}
}

func TestReferrals(t *testing.T) {
	first, second, merged := leaf(t, east), leaf(t, east), leaf(t, local)
	m := fixed(first, second, merged)
	m.Replicas = append(m.Replicas, m.Fixed[:2])
	x := indexAt(t, top, giis.Options{Mode: giis.Referral, Membership: m})
	at := func(s *server, rdn, scope string) string {
		return "ldap://" + s.Address() + "/" + rdn + s.DN + "??" + scope
	}
	for _, test := range []struct {
		base       string
		scope      directory.Scope
		entries    int
		references [][]string
		referral   []string
	}{
		{top, directory.ScopeBase, 1, nil, nil},
		{top, directory.ScopeOne, 0, [][]string{{at(first, "", "base"), at(second, "", "base")}, {at(merged, "", "one")}}, nil},
		{top, directory.ScopeSubtree, 1, [][]string{{at(first, "", "sub"), at(second, "", "sub")}, {at(merged, "", "sub")}}, nil},
		{"cn=a," + top, directory.ScopeBase, 0, [][]string{{at(merged, "cn=a,", "base")}}, nil},
		{"cn=a,Mds-Vo-name=east," + top, directory.ScopeOne, 0, nil, []string{at(first, "cn=a,", "one"), at(second, "cn=a,", "one")}},
	} {
		answer, result := x.ask(x.query(test.base, test.scope, "(objectClass=*)"))
		code := map[bool]directory.Code{true: directory.Referral}[test.referral != nil]
		want := []any{code, test.entries, test.references, test.referral}
		if diff := cmp.Diff(want, []any{result.Code, len(answer.Found), answer.Referrals, result.Referrals}); diff != "" {
			t.Errorf("scope %s of %s (-want +got):\n%s", test.scope, test.base, diff)
		}
	}
}
