package grip

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

// watchable is a store with no gaps.
type watchable struct{ *store.Store }

func (w watchable) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	return w.Store.Watch(ctx, sub, func() []directory.Gap { return nil }, out)
}

func syncControl(mode int, cookie ...string) string {
	return element(0x30, text(oidSync), text(element(0x30, append([]string{number(0x0a, mode)}, cookie...)...)))
}

func rawSync(mode int, cookie ...string) string { return element(0xa0, syncControl(mode, cookie...)) }

func rawPersistent(kinds int, changesOnly bool) string {
	flag := map[bool]string{true: "\xff", false: "\x00"}[changesOnly]
	return rawCritical("2.16.840.1.113730.3.4.3", element(0x30, number(0x02, kinds), element(0x01, flag), element(0x01, "\xff")))
}

// A live fixture serves entries that the test changes, starting with cn=a.
type live struct {
	*fixture
	source *store.Source
}

func serveLive(t *testing.T) live {
	s := schema.New()
	entries := store.New(s)
	l := live{serve(t, ServerOptions{Schema: s, Searcher: watchable{entries}}), entries.NewSource("live", 0)}
	l.put("a", "10")
	return l
}

func (l live) put(name, number string) {
	entry := searchtest.Entry(l.t, l.options.Schema, "cn="+name+",o=grid", "objectClass=device", "uidNumber="+number)
	l.source.Update([]directory.Entry{entry}, nil)
}

func (l live) subscribe(sub directory.Subscription) *searchtest.Subscriber {
	sub.Query = *searchtest.Query(l.t, l.options.Schema, "o=grid", directory.ScopeSubtree, "(uidNumber>=1)")
	s := searchtest.Subscribe(l.t.Context(), l.client().Watch, &sub)
	l.t.Cleanup(s.Stop)
	return s
}

func (l live) until(what string, holds func() bool) {
	l.t.Helper()
	for giveUp := time.Now().Add(hangLimit); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			l.t.Fatalf("never got %s", what)
		}
	}
}

func (l live) expect(s *searchtest.Subscriber, want string) {
	l.t.Helper()
	got := ""
	l.until(want, func() bool {
		got = strings.Trim(got+"; "+s.News(), "; ")
		return len(got) >= len(want)
	})
	if got != want {
		l.t.Errorf("got %q, want %q", got, want)
	}
}

func TestWatchFollowsAndResumes(t *testing.T) {
	l := serveLive(t)
	s := l.subscribe(directory.Subscription{})
	l.expect(s, "added cn=a; whole")
	opening := s.Last().Cookie
	l.put("b", "1")
	l.expect(s, "added cn=b")
	l.until("a newer cookie", func() bool { return s.Last().Cookie != opening })
	s.Stop()

	l.put("a", "0")
	l.put("c", "1")
	resumed := l.subscribe(directory.Subscription{Cookie: s.Last().Cookie})
	l.expect(resumed, "removed cn=a; added cn=c")
	l.until("a checkpoint", func() bool { return resumed.Last().Cookie != "" })
	l.put("b", "2")
	l.expect(resumed, "modified cn=b")
	l.expect(l.subscribe(directory.Subscription{Cookie: "of another server"}), "added cn=b; added cn=c; whole")
}

func TestWatchPassesAThresholdOn(t *testing.T) {
	l := serveLive(t)
	s := l.subscribe(directory.Subscription{Threshold: directory.Threshold{Attribute: "uidNumber", Amount: 5}})
	l.expect(s, "added cn=a; whole")
	l.put("a", "14")
	l.put("b", "1")
	l.put("a", "15")
	l.expect(s, "added cn=b; modified cn=a")
}

func TestShutdownEndsSubscriptionsWithoutWaiting(t *testing.T) {
	l := serveLive(t)
	s := l.subscribe(directory.Subscription{})
	l.expect(s, "added cn=a; whole")
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	must(t, l.Shutdown(ctx))
	if err := s.Wait(); directory.ResultOf(err).Code != shuttingDown().Code {
		t.Errorf("got %v", err)
	}
}

func TestSubscriptionsLeaveTheirConnectionUsableAndCanBeAbandoned(t *testing.T) {
	l := serveLive(t)
	w, count := l.wire(), 2*maxLongOperations
	for id := 1; id <= count; id++ {
		w.send(envelope(id, rawSearch("o=grid", 2, anyEntry)+rawPersistent(15, true)))
	}
	l.until("every subscription", func() bool { return int(l.subscriptions.Load()) == count })
	for id := 1; id <= count; id++ {
		w.send(envelope(count+id, number(0x50, id)))
	}
	l.until("no subscription", func() bool { return l.subscriptions.Load() == 0 })
	w.send(rawLookup(1, "o=grid"))
	w.expect(1, directory.Success, 1)
}

func TestAHeartbeatFindsASilentServerOut(t *testing.T) {
	listener := listen(t)
	defer listener.Close()
	go func() {
		if socket, err := listener.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, socket)
			_ = socket.Close()
		}
	}()
	c := NewClient(schema.New(), listener.Addr().String())
	defer c.Close()
	err := c.Subscribe(t.Context(), new(directory.Subscription), Heartbeat{Every: time.Millisecond, Within: 200 * time.Millisecond}, new(tally))
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// A tally is a Receiver that counts the checkpoints which say Whole out of turn.
type tally struct{ checkpoints, lateWholes int }

func (*tally) Record(directory.ChangeKind, *directory.Draft) error { return nil }

func (r *tally) Checkpoint(c directory.Checkpoint) error {
	if r.checkpoints++; c.Whole && r.checkpoints > 1 {
		r.lateWholes++
	}
	return nil
}

func FuzzSyncReplies(f *testing.F) {
	entry := func(state int, id string) string {
		return envelope(1, rawEntry("cn=a"), rawCritical(oidSyncState, element(0x30, number(0x0a, state), text(id))))
	}
	info := func(value string) string {
		return envelope(1, element(0x79, element(0x80, oidSyncInfo), element(0x81, value)))
	}
	id := strings.Repeat("a", 16)
	f.Add(entry(stateAdd, id) + info(element(0xa2, text("one"))) + entry(stateDelete, id) + info(element(0x80, "two")))
	f.Add(info(element(0xa1, text("one"), element(0x01, "\x00"))) + info(element(0xa2)) + info(element(0xa2)))
	f.Add(entry(0, "") + info(element(0xa3, element(0x31, text(id)))))
	f.Fuzz(func(t *testing.T, input string) {
		out := new(tally)
		session := syncSession{out: out}
		for in := bufio.NewReader(strings.NewReader(input)); ; {
			m, err := readReply(in)
			if err != nil || session.receive(&m) != nil || session.mark() != nil {
				break
			}
		}
		if out.lateWholes > 0 {
			t.Fatal("a checkpoint after the first would drop the subscriber's entries")
		}
	})
}
