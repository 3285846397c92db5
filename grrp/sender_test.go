package grrp_test

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/schema"
)

func TestMain(m *testing.M) {
	// Stored times carry their zone, and TestFormatOne compares bytes.
	time.Local = time.UTC
	goleak.VerifyTestMain(m)
}

// A desk is a grip.Adder that lets the test see each add and give its verdict.
type desk struct {
	adds     chan *directory.Draft
	verdicts chan error
}

func (d desk) Add(ctx context.Context, entry *directory.Draft, _ netip.Addr) error {
	select {
	case d.adds <- entry:
	case <-ctx.Done():
	}
	select {
	case verdict := <-d.verdicts:
		return verdict
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Sockets stop a fake clock, so this test has a short real period and waits on
// events only. The pauses themselves are tested in package lease.
func TestSenderKeepsTryingAndReportsHowItGoes(t *testing.T) {
	s, d := schema.New(), desk{make(chan *directory.Draft), make(chan error)}
	listener, err := grip.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grip.NewServer(grip.ServerOptions{Schema: s, Adder: d})
	var log strings.Builder
	sender := grrp.Sender{
		Index:   grip.URL{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, DN: indexSuffix},
		Message: grrp.Message{Service: offer("").Service}, Period: 5 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(listener) })
	running.Go(func() { sender.Run(ctx) })

	want := offer("127.0.0.1")
	want.Valid, want.Keep = 2*sender.Period, 4*sender.Period
	if got, err := grrp.ParseMessage(s, <-d.adds); err != nil || got != want {
		t.Errorf("sent %+v, error %v; want %+v", got, err, want)
	}
	refusal := directory.Errorf(directory.UnwillingToPerform, "not today")
	for _, verdict := range []error{refusal, refusal, nil, nil} {
		d.verdicts <- verdict
		<-d.adds
		status := sender.Status()
		if refused := verdict != nil; strings.Contains(status.Error, "not today") != refused || status.Accepted.IsZero() != refused {
			t.Errorf("after the verdict %v the status is %+v", verdict, status)
		}
	}

	// The last add is still unanswered, and must not hold the sender up.
	stop()
	_ = server.Shutdown(ctx)
	running.Wait()
	if lines := strings.Count(log.String(), "\n"); lines != 2 || sender.Status().Error != "" {
		t.Errorf("want a line for the refusals and one for the recovery, got:\n%s", log.String())
	}
}
