package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
)

func TestWaysToAskForLinks(t *testing.T) {
	simulate(t, Options{}, func(t *testing.T, s *Service, _ *fakeNetwork) {
		for _, c := range []struct{ base, filter, want string }{
			{"TO=b,FROM=a,O=Network", "(objectClass=*)", "AB"},
			{"FROM=A,o=network", "(TO=C)", "AC"},
			{"o=network", "(&(objectClass=gridinfoLink)(gridinfolinkfrom=a)(TO=B))", "AB"},
			{"o=network", "(&(FROM=A)(|(TO=C)(TO=B)(TO=c)(TO=nobody)))", "AC AB"},
			{"o=network", "(|(&(FROM=A)(TO=B))(&(TO=D)(FROM=A)))", "AB AD"},
			{"o=network", "(&(FROM=A)(|(TO=B)(TO=C))(!(TO=B)))", "AC"},
			{"o=network", "(&(FROM=A)(TO=B)(gridinfoBandwidthForecast>=900000)(gridinfoLatency<=100000))", "AB"},
			{"o=network", "(&(FROM=A)(TO=B)(gridinfoBandwidthForecast>=10000000))", ""},
		} {
			answer := ask(t, s, query(c.base, directory.ScopeSubtree, c.filter))
			if got := linksIn(answer); got != c.want || len(answer.Gaps) > 0 {
				t.Errorf("%s %s = %q with gaps %v, want %q", c.base, c.filter, got, answer.Gaps, c.want)
			}
		}
	})
}

func TestSearchesThatMeasureNothing(t *testing.T) {
	strangers := func(count int) string {
		terms := ""
		for i := range count {
			terms += fmt.Sprintf("(TO=x%d)", i)
		}
		return "(&(FROM=A)(|" + terms + "))"
	}
	const sub, refused, absent = directory.ScopeSubtree, directory.UnwillingToPerform, directory.NoSuchObject
	simulate(t, Options{}, func(t *testing.T, s *Service, network *fakeNetwork) {
		for _, c := range []struct {
			base    string
			scope   directory.Scope
			filter  string
			code    directory.Code
			matched string
		}{
			{"o=network", sub, "(objectClass=*)", refused, ""},
			{"o=network", directory.ScopeOne, "(objectClass=*)", refused, ""},
			{"FROM=A,o=network", sub, "(objectClass=*)", refused, ""},
			{"o=network", sub, "(TO=B)", refused, ""},
			{"o=network", sub, "(&(FROM=A)(TO=B*))", refused, ""},
			{"o=network", sub, "(&(FROM=A)(!(TO=B)))", refused, ""},
			{"o=network", sub, "(|(&(FROM=A)(TO=B))(gridinfoSamples=1))", refused, ""},
			{"o=network", sub, strangers(MaxLinks + 1), refused, ""},
			{"o=network", sub, strangers(MaxLinks), directory.Success, ""},
			{"o=network", sub, "(&(FROM=nobody)(TO=B))", directory.Success, ""},
			{"o=network", sub, "(&(FROM=A)(TO=A))", directory.Success, ""},
			{"o=network", sub, "(&(FROM=A)(TO= ))", directory.Success, ""},
			{"o=network", sub, "(&(FROM=A)(TO=B)(TO=C))", directory.Success, ""},
			{"o=network", directory.ScopeOne, "(&(FROM=A)(TO=B))", directory.Success, ""},
			{"TO=B,FROM=A,o=network", directory.ScopeOne, "(objectClass=*)", directory.Success, ""},
			{"TO=nobody,FROM=A,o=network", sub, "(objectClass=*)", absent, "FROM=A,o=network"},
			{"TO=A,FROM=A,o=network", sub, "(objectClass=*)", absent, "FROM=A,o=network"},
			{"TO=B,FROM=nobody,o=network", sub, "(objectClass=*)", absent, "o=network"},
			{"FROM=A,TO=B,o=network", sub, "(objectClass=*)", absent, "o=network"},
			{"cn=x,TO=B,FROM=A,o=network", sub, "(objectClass=*)", absent, "TO=B,FROM=A,o=network"},
			{"TO=B,FROM=A,o=grid", sub, "(objectClass=*)", absent, ""},
		} {
			var answer directory.Answer
			got := directory.ResultOf(s.Search(t.Context(), query(c.base, c.scope, c.filter), &answer))
			if got.Code != c.code || got.MatchedDN != expand(c.matched) || len(answer.Found)+len(answer.Gaps) > 0 {
				t.Errorf("%s %s %s = %+v with %+v, want only %v", c.base, c.scope, c.filter, got, answer, c.code)
			}
			if c.code == refused && !strings.Contains(got.Message, expand("(&(FROM=A)(TO=NAME))")) {
				t.Errorf("%q does not show how to ask", got.Message)
			}
		}
		top := ask(t, s, query("o=network", directory.ScopeBase, "(objectClass=gridinfoNetwork)")).Found
		if len(top) != 1 || !slices.Equal(top[0].Values("gridinfoServerName"), []string{"A", "B", "C", "D"}) {
			t.Errorf("o=network = %v, want the four names", top)
		}
		if got := linksIn(ask(t, s, query("FROM=B,o=network", directory.ScopeBase, "(objectClass=*)"))); got != "B" {
			t.Errorf("the entry above B's links = %q", got)
		}
		if network.probes > 0 {
			t.Errorf("%d probes were sent", network.probes)
		}
	})
}

func TestBadOptions(t *testing.T) {
	const url = "ldap://127.0.0.1:1"
	for want, options := range map[string]Options{
		"has no name":         {Servers: map[string]string{"B": url}},
		`"A,B" cannot name`:   {Name: "A,B"},
		`"" cannot name`:      {Name: "A", Servers: map[string]string{"": url}},
		"one other server":    {Name: "A", Servers: map[string]string{"a": url}},
		"is not a URL":        {Name: "A", Servers: map[string]string{"B": "127.0.0.1"}},
		"leave the DN out":    {Name: "A", Servers: map[string]string{"B": url + "/o=grid"}},
		"differ only in case": {Name: "A", Servers: map[string]string{"B": url, "b": url}},
		"cannot be negative":  {Name: "A", TTL: -1},
	} {
		if _, err := New(testSchema, quiet, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%+v) = %v, want %q", options, err, want)
		}
	}
}
