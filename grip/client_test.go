package grip

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

func TestClientConformance(t *testing.T) {
	searchtest.Run(t, func(t *testing.T, s *schema.Schema, entries []directory.Entry) directory.Searcher {
		held := store.New(s)
		held.NewSource("site", 0).Replace(entries)
		return serve(t, ServerOptions{Schema: s, Searcher: held}).client()
	})
}

func TestClientCarriesTheWholeQueryAndAnswer(t *testing.T) {
	s := schema.New()
	sent := directory.Answer{
		Referrals: [][]string{{"ldap://a.invalid", "ldap://b.invalid"}},
		Gaps:      []directory.Gap{{Source: "child", Reason: "silent", Stale: true}, {Source: "probe", Reason: "crashed"}},
	}
	outcome := &directory.Error{Code: directory.Referral, Message: "ask there", MatchedDN: "o=grid", Referrals: []string{"ldap://c.invalid"}}
	received := make(chan directory.Query, 1)
	c := serve(t, ServerOptions{Schema: s, Searcher: searchFunc(func(_ context.Context, q *directory.Query, out directory.Sink) error {
		received <- *q
		q.Explain("the plan")
		return errors.Join(sent.Replay(out), outcome)
	})}).client()

	for patience, arrives := range map[time.Duration]time.Duration{
		time.Second: time.Second, time.Microsecond: time.Millisecond, math.MaxInt64: math.MaxInt32 * time.Millisecond,
	} {
		var answer directory.Answer
		var plan []string
		q := searchtest.Query(t, s, site, directory.ScopeChildren, "(&(cn=a*b)(!(sn:dn:=c)))")
		q.Attributes, q.SizeLimit, q.Patience, q.Via = []string{"cn", "+"}, 7, patience, []string{"first", "second"}
		q.Explain = func(line string) { plan = append(plan, line) }
		err := c.Search(t.Context(), q, &answer)
		if diff := cmp.Diff(*outcome, directory.ResultOf(err)) + cmp.Diff(sent, answer) + cmp.Diff([]string{"the plan"}, plan); diff != "" {
			t.Fatal(diff)
		}
		got := <-received
		q.Patience, q.Explain, got.Explain = arrives, nil, nil
		if diff := cmp.Diff(*q, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCancelledClientFreesTheServer(t *testing.T) {
	f, g := serveGate(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-g.entered; cancel() }()
	err := f.client().Search(ctx, &directory.Query{Base: searchtest.DN(t, f.options.Schema, "ou=held")}, new(directory.Answer))
	if there := <-g.left; !errors.Is(err, context.Canceled) || !errors.Is(there, context.Canceled) {
		t.Errorf("the client got %v, and the server %v", err, there)
	}
}

func TestClientReusesAFewConnections(t *testing.T) {
	f, g := serveGate(t)
	c, q := f.client(), &directory.Query{Base: searchtest.DN(t, f.options.Schema, "ou=held")}
	var searches sync.WaitGroup
	for range 2 * maxIdle {
		searches.Go(func() {
			if err := c.Search(t.Context(), q, new(directory.Answer)); err != nil {
				t.Error(err)
			}
		})
		<-g.entered
	}
	close(g.open)
	searches.Wait()
	idle := slices.Clone(c.idle)
	must(t, c.Search(t.Context(), q, new(directory.Answer)))
	if len(idle) != maxIdle || !slices.Equal(idle, c.idle) {
		t.Errorf("%d connections were kept, and %d after one more search", len(idle), len(c.idle))
	}
}

func TestExtended(t *testing.T) {
	c := serve(t, ServerOptions{Extensions: map[string]Extension{
		"1.1.1": func(_ context.Context, request string, _ netip.Addr) (string, error) { return request + " back", nil },
		"1.1.2": func(context.Context, string, netip.Addr) (string, error) {
			return "", directory.Errorf(directory.Busy, "later")
		},
	}}).client()
	for oid, want := range map[string]directory.Code{"1.1.1": directory.Success, "1.1.2": directory.Busy, "1.1.3": directory.ProtocolError} {
		if value, err := c.Extended(t.Context(), oid, "there"); codeOf(err) != want || (value == "there back") != (err == nil) {
			t.Errorf("%s gave %q and %v, want %s", oid, value, err, want)
		}
	}
}

func TestPullDecodesOnlyWhatIsNew(t *testing.T) {
	f := serveSite(t)
	c, s := f.client(), f.options.Schema
	var memory directory.Memory
	for _, want := range []int{1, 0} {
		edition, adapted := directory.NewEdition(s, memory), 0
		q := searchtest.Query(t, s, admin, directory.ScopeBase, "(cn=*)")
		must(t, c.Pull(t.Context(), q, edition, func(d *directory.Draft) bool {
			adapted++
			d.DN = "cn=admin,o=copy"
			return true
		}))
		if got := searchtest.Names(edition.Entries()); adapted != want || !slices.Equal(got, []string{"cn=admin,o=copy"}) {
			t.Errorf("copied %q and decoded %d entries, want %d", got, adapted, want)
		}
		memory = edition.Memory()
	}
}
