package giis_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	top   = "Mds-Vo-name=top,o=grid"
	east  = "Mds-Vo-name=east,o=grid"
	west  = "Mds-Vo-name=west,o=grid"
	local = "Mds-Vo-name=local,o=grid"
	// often is a Poll for tests that wait for a change.
	often = 20 * time.Millisecond
)

var (
	testSchema = sync.OnceValue(schema.New)
	quiet      = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inAnsweringModes runs a test in the modes that answer with children's entries.
func inAnsweringModes(t *testing.T, test func(*testing.T, giis.Mode)) {
	for _, mode := range []giis.Mode{giis.Mirror, giis.Cache, giis.Chain} {
		t.Run(string(mode), func(t *testing.T) { test(t, mode) })
	}
}

type searchFunc func(context.Context, *directory.Query, directory.Sink) error

func (f searchFunc) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	return f(ctx, q, out)
}

// A server is an LDAP server on loopback.
type server struct {
	grip.URL
	stop func()
	// instead, if set, answers in place of the server's own Searcher.
	instead atomic.Pointer[searchFunc]
}

func (s *server) answerWith(f searchFunc) { s.instead.Store(&f) }

func serve(t *testing.T, suffix string, searcher directory.Searcher) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{URL: grip.URL{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, DN: suffix}}
	ldap := grip.NewServer(grip.ServerOptions{
		Schema: testSchema(), Logger: quiet,
		Searcher: searchFunc(func(ctx context.Context, q *directory.Query, out directory.Sink) error {
			if instead := s.instead.Load(); instead != nil {
				return instead.Search(ctx, q, out)
			}
			return searcher.Search(ctx, q, out)
		}),
	})
	var serving sync.WaitGroup
	serving.Go(func() { _ = ldap.Serve(listener) })
	s.stop = func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = ldap.Shutdown(now)
		serving.Wait()
	}
	t.Cleanup(s.stop)
	return s
}

func newGRIS(t *testing.T, s *schema.Schema, entries ...directory.Entry) *gris.GRIS {
	g := gris.New(gris.Options{Schema: s, Logger: quiet})
	t.Cleanup(g.Close)
	g.Publisher("local", 1)(entries)
	return g
}

// services makes entries from words such as "cn=a,ou=x:OK", which end in a state.
func services(t *testing.T, suffix string, words ...string) (entries []directory.Entry) {
	for _, word := range words {
		name, state, _ := strings.Cut(word, ":")
		rdn, _, _ := strings.Cut(name, ",")
		entries = append(entries, searchtest.Entry(t, testSchema(), name+","+suffix, "objectClass=extensibleObject", rdn, "GlueServiceStatus="+state))
	}
	return entries
}

func leaf(t *testing.T, suffix string, words ...string) *server {
	return serve(t, suffix, newGRIS(t, testSchema(), services(t, suffix, words...)...))
}

type index struct {
	*giis.Index
	t      *testing.T
	suffix string
}

func fixed(children ...*server) (m giis.Membership) {
	for _, child := range children {
		m.Fixed = append(m.Fixed, child.URL)
	}
	return m
}

// newIndex starts an index at top.
func newIndex(t *testing.T, mode giis.Mode, children ...*server) index {
	return indexAt(t, top, giis.Options{Mode: mode, Membership: fixed(children...)})
}

func indexAt(t *testing.T, suffix string, options giis.Options, own ...string) index {
	options.Suffix = searchtest.DN(t, testSchema(), suffix)
	x, err := giis.New(newGRIS(t, testSchema(), services(t, suffix, own...)...), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	return index{x, t, suffix}
}

func (x index) set(m giis.Membership) {
	x.t.Helper()
	if err := x.SetMembership(m); err != nil {
		x.t.Fatal(err)
	}
}

// register with a life of zero ends a registration.
func (x index) register(child *server, life time.Duration) error {
	message := grrp.Message{Index: x.suffix, Service: child.URL, Valid: life, Keep: time.Hour}
	draft := message.Draft(time.Now())
	return x.Add(x.t.Context(), &draft, netip.MustParseAddr("127.0.0.1"))
}

func (x index) mustRegister(child *server, life time.Duration) {
	x.t.Helper()
	if err := x.register(child, life); err != nil {
		x.t.Fatal(err)
	}
}

func (x index) query(base string, scope directory.Scope, filter string) *directory.Query {
	return searchtest.Query(x.t, testSchema(), base, scope, filter)
}

func (x index) ask(q *directory.Query) (directory.Answer, directory.Error) {
	var answer directory.Answer
	err := x.Search(x.t.Context(), q, &answer)
	return answer, directory.ResultOf(err)
}

// summary describes the whole index in the words of services, with names short
// of "Mds-Vo-name=", and then its gaps as "missing:PORT" or "stale:PORT".
func (x index) summary() string {
	answer, result := x.ask(x.query(x.suffix, directory.ScopeSubtree, "(GlueServiceStatus=*)"))
	var words []string
	for _, entry := range answer.Found {
		name := strings.TrimSuffix(entry.DN().String(), ","+x.suffix)
		words = append(words, strings.ReplaceAll(name, "Mds-Vo-name=", "")+":"+entry.Value("GlueServiceStatus"))
	}
	slices.Sort(words)
	for _, gap := range answer.Gaps {
		url, _ := grip.ParseURL(gap.Source)
		words = append(words, gapWord(url, gap.Stale))
	}
	if result.Code != directory.Success {
		words = append(words, result.Error())
	}
	return strings.Join(words, " ")
}

func gapWord(child grip.URL, stale bool) string {
	return fmt.Sprint(map[bool]string{true: "stale:", false: "missing:"}[stale], child.Port)
}

func (x index) expect(words ...string) {
	x.t.Helper()
	if got, want := x.summary(), strings.Join(words, " "); got != want {
		x.t.Errorf("got %q, want %q", got, want)
	}
}

func (x index) await(words ...string) {
	x.t.Helper()
	eventually(x.t, x.summary, strings.Join(words, " "))
}

func eventually[T comparable](t *testing.T, read func() T, want T) {
	t.Helper()
	giveUp := time.Now().Add(20 * time.Second)
	for got := read(); got != want; got = read() {
		if time.Now().After(giveUp) {
			t.Fatalf("got %v, want %v", got, want)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
