package forecast

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	testSchema = schema.New()
	quiet      = slog.New(slog.DiscardHandler)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fakeNetwork is a prober that takes exactly as long as its links would.
type fakeNetwork struct {
	mu            sync.Mutex
	latency       time.Duration
	bitsPerSecond int
	// stalls says which probes get no answer.
	stalls func(to, payload string) bool

	probes, bytes, uploading int
	overlapped               bool
}

func (n *fakeNetwork) probe(ctx context.Context, to *server, payload string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.probes, n.bytes = n.probes+1, n.bytes+len(payload)
	if payload != "" {
		n.uploading++
		n.overlapped = n.overlapped || n.uploading > 1
		defer func() { n.uploading-- }()
	}
	arrival := time.After(n.latency + time.Duration(8*len(payload))*time.Second/time.Duration(n.bitsPerSecond))
	if n.stalls != nil && n.stalls(to.name, payload) {
		arrival = nil
	}
	n.mu.Unlock()
	defer n.mu.Lock()
	select {
	case <-arrival:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// simulate runs a test in fake time on the server A, which knows B, C and D.
func simulate(t *testing.T, options Options, test func(*testing.T, *Service, *fakeNetwork)) {
	synctest.Test(t, func(t *testing.T) {
		const unused = "ldap://127.0.0.1:1"
		options.Name, options.Servers = "A", map[string]string{"a": unused, "B": unused, "C": unused, "D": unused}
		network := &fakeNetwork{latency: 20 * time.Millisecond, bitsPerSecond: 8_000_000}
		service := must(newService(testSchema, quiet, options, network.probe))
		defer service.Close()
		test(t, service, network)
	})
}

// expand writes out FROM and TO, which keep the tests' tables short.
var expand = strings.NewReplacer("FROM", fromAttribute, "TO", toAttribute).Replace

func query(base string, scope directory.Scope, filter string) *directory.Query {
	return &directory.Query{
		Base: must(directory.ParseDN(testSchema, expand(base))), Scope: scope,
		Filter: must(directory.ParseFilter(expand(filter))),
	}
}

func linkQuery(from, to string) *directory.Query {
	return query("TO="+to+",FROM="+from+",o=network", directory.ScopeBase, "(objectClass=*)")
}

func ask(t *testing.T, s directory.Searcher, q *directory.Query) *directory.Answer {
	t.Helper()
	answer := new(directory.Answer)
	if err := s.Search(t.Context(), q, answer); err != nil {
		t.Errorf("%s %s: %v", q.Base, q.Filter, err)
	}
	return answer
}

func freshLink(t *testing.T, s *Service, to string) directory.Entry {
	t.Helper()
	answer := ask(t, s, linkQuery(s.self.name, to))
	if len(answer.Found) != 1 || len(answer.Gaps) != 0 {
		t.Fatalf("the link to %s: %d entries, gaps %v", to, len(answer.Found), answer.Gaps)
	}
	return answer.Found[0]
}

func number(e directory.Entry, attribute string) int64 {
	return must(strconv.ParseInt(e.Value(attribute), 10, 64))
}

// linksIn returns the ends of the links found, as in "AB AC".
func linksIn(answer *directory.Answer) string {
	var links []string
	for _, e := range answer.Found {
		links = append(links, e.Value(fromAttribute)+e.Value(toAttribute))
	}
	return strings.Join(links, " ")
}

func wantGap(t *testing.T, answer *directory.Answer, source, reason string, stale bool) {
	t.Helper()
	if gaps := answer.Gaps; len(gaps) != 1 || gaps[0].Source != source ||
		!strings.Contains(gaps[0].Reason, reason) || gaps[0].Stale != stale {
		t.Errorf("gaps = %+v, want %q with %q, stale %v", gaps, source, reason, stale)
	}
}
