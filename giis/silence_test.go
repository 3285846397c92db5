package giis_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
)

// mute is a server that reads requests and answers none, not even a probe.
func mute(t *testing.T) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			running.Go(func() {
				_, _ = io.Copy(io.Discard, socket)
				_ = socket.Close()
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return &server{URL: grip.URL{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, DN: east}}
}

func TestAChainStopsWaitingForASilentChild(t *testing.T) {
	x := indexAt(t, top, giis.Options{Mode: giis.Chain, Deadline: often, Membership: fixed(mute(t))})
	eventually(t, func() bool {
		answer, _ := x.ask(x.query(top, directory.ScopeSubtree, "(cn=*)"))
		return len(answer.Gaps) == 1 && strings.Contains(answer.Gaps[0].Reason, "until it answers a probe")
	}, true)
}
