package grip

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

func TestPipelinedRequestsWithLargeIDs(t *testing.T) {
	w := serveSite(t).wire()
	ids := []int{1, 127, 128, 255, 256, 32767, 32768, 65535, 65536, 1<<31 - 1}
	var requests []string
	for _, id := range ids {
		requests = append(requests, rawLookup(id, admin))
	}
	w.send(requests...)
	for _, id := range ids {
		w.expect(id, directory.Success, 1)
	}
}

// pipe connects without a socket, so that each write arrives as one read.
func (f *fixture) pipe() *wire {
	near, far := net.Pipe()
	f.admit(far)
	f.t.Cleanup(func() { _ = near.Close() })
	return newWire(f.t, near)
}

func TestRequestSentByteByByte(t *testing.T) {
	w := serveSite(t).pipe()
	request := envelope(1, rawSearch(queues, 2, anyEntry))
	for i := range len(request) {
		w.send(request[i : i+1])
	}
	w.expect(1, directory.Success, 3)
}

func TestWhatIsNotLDAPCostsOnlyItsConnection(t *testing.T) {
	f := serveSite(t)
	bystander := f.wire()
	for name, input := range map[string]string{
		"HTTP":               "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"2 GB declared":      "\x30\x84\x7f\xff\xff\xff",
		"just over the size": "\x30\x84\x00\x80\x00\x00",
		"indefinite length":  "\x30\x80\x02\x01\x01",
		"empty message":      "\x30\x00",
		"negative ID":        rawLookup(-1, admin),
		"a response":         envelope(1, rawResult(0x65, 0)),
		"broken controls":    envelope(1, rawBind(3), element(0xa0, "\x30\x7f")),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWire(t, f.dial())
			w.send(input)
			w.expectNotice(directory.ProtocolError)
		})
	}
	bystander.send(rawLookup(1, admin))
	bystander.expect(1, directory.Success, 1)
}

func TestMalformedRequestsAreAnswered(t *testing.T) {
	w := serveSite(t).wire()
	nested := func(depth int) string {
		filter := anyEntry
		for range depth - 1 {
			filter = element(0xa0, filter)
		}
		return rawSearch(admin, 0, filter)
	}
	for i, op := range []string{
		nested(directory.MaxFilterDepth + 1), nested(5000), element(0x63, text(admin)), element(0x60), element(0x6e), element(0x77),
		rawSearch(admin, 0, anyEntry) + rawCritical(oidPaging, "x"), rawSearch(admin, 0, anyEntry) + rawCritical(oidSort, "x"),
	} {
		w.send(envelope(i+1, op))
		w.expect(i+1, directory.ProtocolError, 0)
	}
	w.send(envelope(1, nested(directory.MaxFilterDepth)))
	w.expect(1, directory.Success, 1)
}

// hold sends searches with the IDs 1 to n, and waits for those that can start.
func (g gate) hold(w *wire, n int) {
	var requests []string
	for id := range n {
		requests = append(requests, rawLookup(id+1, "ou=held"))
	}
	w.send(requests...)
	for range min(n, maxLongOperations) {
		<-g.entered
	}
}

func TestAbandonStopsOneSearchUnanswered(t *testing.T) {
	f, g := serveGate(t)
	w := f.wire()
	g.hold(w, 2)
	w.send(envelope(3, number(0x50, 99)), envelope(4, number(0x50, 1)))
	if err := <-g.left; !errors.Is(err, context.Canceled) {
		t.Errorf("the abandoned search ended with %v", err)
	}
	w.send(rawLookup(5, site))
	w.expect(5, directory.Success, 0)
	close(g.open)
	w.expect(2, directory.Success, 0)
	// Shutdown waits for every operation, so a stray answer would precede its notice.
	must(t, f.Shutdown(t.Context()))
	w.expectNotice(directory.Unavailable)
}

func TestLeavingClientCancelsItsSearches(t *testing.T) {
	f, g := serveGate(t)
	w := f.wire()
	g.hold(w, 3)
	must(t, w.Close())
	for range 3 {
		if err := <-g.left; !errors.Is(err, context.Canceled) {
			t.Errorf("a search ended with %v", err)
		}
	}
}

func TestLongSearchesPastTheLimitWaitTheirTurn(t *testing.T) {
	f, g := serveGate(t)
	w := f.wire()
	const searches = 2*maxLongOperations + 5
	g.hold(w, searches)
	other := f.wire()
	other.send(rawLookup(1, site))
	if other.expect(1, directory.Success, 0); len(g.entered) > 0 {
		t.Errorf("%d searches started past the limit", len(g.entered))
	}
	close(g.open)
	answered := map[int]bool{}
	for range searches {
		e := w.next()
		answered[e.id] = e.code == directory.Success
	}
	for id := range searches {
		if !answered[id+1] {
			t.Errorf("search %d did not succeed", id+1)
		}
	}
}

func TestAnswersSideBySideStayWhole(t *testing.T) {
	w := serveSite(t).wire()
	const searches = 12
	for id := range searches {
		w.send(envelope(id+1, rawSearch(nodes, 1, anyEntry)))
	}
	entries := 0
	for range searches {
		entries += w.next().entries
	}
	if entries != searches*searchtest.NodeCount {
		t.Errorf("got %d entries, want %d", entries, searches*searchtest.NodeCount)
	}
}
