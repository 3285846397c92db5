package grip

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Entries of searchtest.Site.
const (
	site   = searchtest.Suffix
	queues = "ou=queues," + site
	nodes  = "ou=nodes," + site
	admin  = "cn=admin," + site
)

// hangLimit turns a hang into a failure. No test waits for it.
const hangLimit = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type searchFunc func(context.Context, *directory.Query, directory.Sink) error

func (f searchFunc) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	return f(ctx, q, out)
}

// A fixture is a Server on a loopback port.
type fixture struct {
	*Server
	t       *testing.T
	address string
}

func listen(t *testing.T) net.Listener {
	listener, err := Listen("127.0.0.1:0")
	must(t, err)
	return listener
}

func serve(t *testing.T, options ServerOptions) *fixture {
	if options.Schema == nil {
		options.Schema = schema.New()
	}
	options.Logger = slog.New(slog.DiscardHandler)
	listener, served := listen(t), make(chan error, 1)
	f := &fixture{NewServer(options), t, listener.Addr().String()}
	go func() { served <- f.Serve(listener) }()
	t.Cleanup(func() {
		// The test's context has ended, so whatever is left is cut.
		_ = f.Shutdown(t.Context())
		must(t, <-served)
	})
	return f
}

func siteOptions(t testing.TB) ServerOptions {
	s := schema.New()
	entries := store.New(s)
	entries.NewSource("site", 0).Replace(searchtest.Site(t, s))
	return ServerOptions{
		Schema: s, Searcher: entries, Version: "1.2.3", Logger: slog.New(slog.DiscardHandler),
		Suffixes: func(context.Context) ([]directory.DN, error) { return entries.Suffixes(), nil },
	}
}

func serveSite(t *testing.T) *fixture { return serve(t, siteOptions(t)) }

// A gate holds every search for ou=held until it opens or the search is
// cancelled. Other searches succeed at once, with no entries.
type gate struct {
	open    chan struct{}
	entered chan struct{}
	left    chan error
}

func serveGate(t *testing.T) (*fixture, gate) {
	g := gate{make(chan struct{}), make(chan struct{}, 100), make(chan error, 100)}
	return serve(t, ServerOptions{Searcher: searchFunc(func(ctx context.Context, q *directory.Query, _ directory.Sink) (err error) {
		if q.Base.String() != "ou=held" {
			return nil
		}
		cancelled := ctx.Done()
		g.entered <- struct{}{}
		select {
		case <-g.open:
		case <-cancelled:
			err = ctx.Err()
		}
		g.left <- err
		return err
	})}), g
}

func (f *fixture) dial() net.Conn {
	socket, err := net.Dial("tcp", f.address)
	must(f.t, err)
	must(f.t, socket.SetDeadline(time.Now().Add(hangLimit)))
	f.t.Cleanup(func() { _ = socket.Close() })
	return socket
}

// ldap returns an independent client.
func (f *fixture) ldap() *ldap.Conn {
	c := ldap.NewConn(f.dial(), false)
	c.Start()
	f.t.Cleanup(func() { _ = c.Close() })
	return c
}

func (f *fixture) client() *Client {
	c := NewClient(f.options.Schema, f.address)
	f.t.Cleanup(c.Close)
	return c
}

func (f *fixture) connections() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.conns)
}
