package grip

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// occupy counts connections from a host without spending a socket on each.
func (f *fixture) occupy(host netip.Addr, n int) {
	socket, _ := net.Pipe()
	for range n {
		c := &conn{server: f.Server, socket: socket, peer: host}
		if refusal := f.track(c); refusal != nil {
			f.t.Fatal(refusal)
		}
		f.t.Cleanup(func() { f.forget(c) })
	}
}

func TestConnectionLimits(t *testing.T) {
	for name, fill := range map[string]func(*fixture){
		"from one address": func(f *fixture) { f.occupy(netip.MustParseAddr("127.0.0.1"), maxConnectionsPerHost-1) },
		"in all": func(f *fixture) {
			for i := range maxConnections - 1 {
				f.occupy(netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}), 1)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := serveGate(t)
			fill(f)
			occupied := f.connections()
			for range 2 {
				last := f.wire()
				last.send(rawLookup(1, site))
				last.expect(1, directory.Success, 0)
				f.wire().expectNotice(directory.Busy)
				// Leaving makes room for the next round.
				for must(t, last.Close()); f.connections() > occupied; {
					runtime.Gosched()
				}
			}
		})
	}
}

func TestShutdownLetsSearchesFinish(t *testing.T) {
	f, g := serveGate(t)
	idle, busy := f.wire(), f.wire()
	g.hold(busy, 1)
	done := make(chan error)
	go func() { done <- f.Shutdown(t.Context()) }()
	idle.expectNotice(directory.Unavailable)
	close(g.open)
	busy.expect(1, directory.Success, 0)
	busy.expectNotice(directory.Unavailable)
	must(t, <-done)
	must(t, f.Serve(listen(t)))
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestShutdownWithNothingToCutSucceeds(t *testing.T) {
	must(t, serveSite(t).Shutdown(ended()))
}

func TestShutdownCutsSearchesThatHaveNotStartedYet(t *testing.T) {
	f, g := serveGate(t)
	g.hold(f.pipe(), maxLongOperations+5)
	if err := f.Shutdown(ended()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a report that requests were cut", err)
	}
}

func TestShutdownCutsAClientThatNeverReads(t *testing.T) {
	s := schema.New()
	for name, size := range map[string]int{"short answer": 1, "long answer": 2 * flushSize} {
		t.Run(name, func(t *testing.T) {
			entry := searchtest.Entry(t, s, site, "description="+strings.Repeat("x", size))
			f := serve(t, ServerOptions{Schema: s, Searcher: searchFunc(func(_ context.Context, _ *directory.Query, out directory.Sink) error {
				return out.Entries([]directory.Entry{entry})
			})})
			// A pipe has no buffer, so after one byte the server is stuck in its write.
			stalled, other := f.pipe(), f.wire()
			stalled.send(rawLookup(1, site))
			_, err := stalled.Read(make([]byte, 1))
			must(t, err)
			other.send(rawLookup(1, site))
			other.expect(1, directory.Success, 1)
			if err := f.Shutdown(ended()); !errors.Is(err, context.Canceled) || f.connections() > 0 {
				t.Errorf("got %v with %d connections left", err, f.connections())
			}
		})
	}
}
