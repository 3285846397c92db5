package forecast

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
)

func listen(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func serve(t *testing.T, listener net.Listener, searcher directory.Searcher) {
	server := grip.NewServer(grip.ServerOptions{Schema: testSchema, Searcher: searcher, Logger: quiet})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Shutdown(context.Background()) })
}

// plainServer starts a server that knows nothing of links.
func plainServer(t *testing.T) net.Listener {
	listener := listen(t)
	serve(t, listener, gris.New(gris.Options{Schema: testSchema}))
	return listener
}

func start(t *testing.T, name string, servers map[string]net.Listener) *Service {
	options := Options{Name: name, Servers: map[string]string{}}
	for other, listener := range servers {
		options.Servers[other] = "ldap://" + listener.Addr().String()
	}
	service := must(New(testSchema, quiet, options))
	t.Cleanup(service.Close)
	return service
}

// throttle starts a proxy for one connection, which slows requests to a rate
// and delays each reply.
func throttle(t *testing.T, far net.Listener, delay time.Duration, bitsPerSecond int) net.Listener {
	listener := listen(t)
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server := must(net.Dial("tcp", far.Addr().String()))
		var both sync.WaitGroup
		both.Go(func() {
			relay(server, client, func(n int) time.Duration { return time.Duration(8*n) * time.Second / time.Duration(bitsPerSecond) })
		})
		relay(client, server, func(int) time.Duration { return delay })
		both.Wait()
	}()
	return listener
}

func relay(to io.WriteCloser, from io.Reader, pause func(bytes int) time.Duration) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		time.Sleep(pause(n))
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func TestMeasuringRealConnections(t *testing.T) {
	const delay, bitsPerSecond = 20 * time.Millisecond, 4_000_000
	far := plainServer(t)
	a := start(t, "A", map[string]net.Listener{"fast": far, "slow": throttle(t, far, delay, bitsPerSecond)})
	fast, slow := freshLink(t, a, "fast"), freshLink(t, a, "slow")
	t.Log(fast.Draft().Fields, slow.Draft().Fields)

	if got := time.Duration(number(slow, "gridinfoLatency")) * time.Microsecond; got < delay || got > 25*delay {
		t.Errorf("latency through the proxy = %s, want about %s", got, delay)
	}
	if got := number(slow, "gridinfoBandwidth"); got < bitsPerSecond/10 || got > 2*bitsPerSecond {
		t.Errorf("bandwidth through the proxy = %d, want about %d", got, bitsPerSecond)
	}
	if got := number(fast, "gridinfoBandwidth"); got < 2*bitsPerSecond {
		t.Errorf("bandwidth of loopback = %d", got)
	}
}

func TestAnotherServersLinkIsChained(t *testing.T) {
	grid := map[string]net.Listener{"A": listen(t), "B": listen(t), "C": plainServer(t)}
	a, b := start(t, "A", grid), start(t, "B", grid)
	serve(t, grid["A"], a)
	serve(t, grid["B"], b)

	q := query("o=network", directory.ScopeSubtree, "(&(FROM=B)(|(TO=A)(TO=C))(gridinfoBandwidth>=1))")
	q.Via = []string{"an index"}
	if answer := ask(t, a, q); linksIn(answer) != "BA BC" || len(answer.Gaps) > 0 {
		t.Errorf("links = %q, gaps %v", linksIn(answer), answer.Gaps)
	}
	if got := linksIn(ask(t, a, query("TO=C,FROM=B,o=network", directory.ScopeBase, "(gridinfoSamples>=2)"))); got != "" {
		t.Errorf("the filter let %q through", got)
	}
	for i := range 2 {
		if here, there := a.Status()[i], b.Status()[i]; here.Runs != 0 || there.Runs != 1 {
			t.Errorf("%s ran %d times and %s %d, want 0 and 1", here.Name, here.Runs, there.Name, there.Runs)
		}
	}
}

// impostor answers every search with an entry that nobody asked for.
type impostor struct{}

func (impostor) Search(_ context.Context, q *directory.Query, out directory.Sink) error {
	return out.Entries([]directory.Entry{new(directory.Builder).Container(testSchema, q.Base.Parent())})
}

func TestServersThatCannotAnswer(t *testing.T) {
	grid := map[string]net.Listener{
		"A": listen(t), "plain": plainServer(t), "silent": listen(t), "gone": listen(t), "impostor": listen(t),
	}
	// A question for this name comes back to A, which must not pass it on again.
	grid["loop"] = grid["A"]
	a := start(t, "A", grid)
	serve(t, grid["A"], a)
	serve(t, grid["impostor"], impostor{})
	_ = grid["gone"].Close()

	for from, reason := range map[string]string{
		"plain": "", "silent": "no full answer within", "gone": "refused", "loop": "the question for loop reached A",
	} {
		q := linkQuery(from, "A")
		q.Patience = time.Second
		wantGap(t, ask(t, a, q), "the link from "+from+" to A", reason, false)
	}
	wantGap(t, ask(t, a, linkQuery("A", "gone")), "the link from A to gone", "refused", false)
	if found := ask(t, a, linkQuery("impostor", "A")).Found; len(found) > 0 {
		t.Errorf("%s was passed on", found[0].DN())
	}
}
