package giis_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/summary"
)

// serveSummarized serves a GRIS and its summary.
func serveSummarized(t *testing.T, suffix string, g *gris.GRIS) grip.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ldap := grip.NewServer(grip.ServerOptions{
		Schema: testSchema(), Logger: quiet, Searcher: g,
		Extensions: map[string]grip.Extension{summary.OID: func(ctx context.Context, request string, _ netip.Addr) (string, error) {
			return g.Summarize(ctx, request)
		}},
	})
	var serving sync.WaitGroup
	serving.Go(func() { _ = ldap.Serve(listener) })
	t.Cleanup(func() {
		_ = ldap.Shutdown(t.Context())
		serving.Wait()
	})
	return grip.URL{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, DN: suffix}
}

func TestPrunedAndUnprunedChainsAgree(t *testing.T) {
	var children giis.Membership
	var publishEast func([]directory.Entry)
	for i, suffix := range []string{east, west, local} {
		g := newGRIS(t, testSchema(), services(t, suffix, fmt.Sprintf("cn=s%d,ou=u%[1]d:OK", i))...)
		if children.Fixed = append(children.Fixed, serveSummarized(t, suffix, g)); suffix == east {
			publishEast = g.Publisher("more", 2)
		}
	}
	pruned := indexAt(t, top, giis.Options{Mode: giis.Chain, Membership: children})
	unpruned := indexAt(t, top, giis.Options{Mode: giis.Chain, Membership: children, NoPruning: true})
	eventually(t, func() bool {
		q, plan := pruned.query(top, directory.ScopeSubtree, "(cn=s1)"), ""
		q.Explain = func(line string) { plan += line }
		pruned.ask(q)
		return strings.Contains(plan, "chained to 1 of 3")
	}, true)
	agree := func(base string, scope directory.Scope, filter string) {
		t.Helper()
		got, gotResult := pruned.ask(pruned.query(base, scope, filter))
		want, wantResult := unpruned.ask(unpruned.query(base, scope, filter))
		if !slices.Equal(searchtest.Names(got.Found), searchtest.Names(want.Found)) || gotResult.Code != wantResult.Code {
			t.Errorf("%s in scope %s of %s: got %q, %v; want %q, %v", filter, scope, base,
				searchtest.Names(got.Found), gotResult, searchtest.Names(want.Found), wantResult)
		}
	}
	for _, base := range []string{"o=grid", top, "Mds-Vo-name=east," + top, "ou=u2," + top, "ou=absent," + top} {
		for _, filter := range []string{
			"(cn=S0)", "(|(cn=s1)(cn=s2))", "(cn=absent)", "(!(cn=s0))", "(ou=u2)", "(Mds-Vo-name=west)", "(Mds-Vo-name=top)", "(objectClass=Mds)",
		} {
			for _, scope := range []directory.Scope{directory.ScopeBase, directory.ScopeOne, directory.ScopeSubtree} {
				agree(base, scope, filter)
			}
		}
	}
	publishEast(services(t, east, "cn=new:OK"))
	agree(top, directory.ScopeSubtree, "(cn=new)")
}
