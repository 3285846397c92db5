package store

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

func noGaps() []directory.Gap { return nil }

// settle lets subscriptions finish their rest and send what there is.
func settle() {
	time.Sleep(5 * idleRest)
	synctest.Wait()
}

// A watched store has one source, and starts with cn=a.
type watched struct {
	*Store
	t      *testing.T
	source *Source
}

func watching(t *testing.T, test func(*testing.T, watched)) {
	s := schema.New()
	synctest.Test(t, func(t *testing.T) {
		w := watched{Store: New(s), t: t}
		w.source = w.NewSource("site", 0)
		w.put("a", "uidNumber=10")
		test(t, w)
	})
}

func (w watched) put(name string, fields ...string) {
	entry := searchtest.Entry(w.t, w.schema, "cn="+name+",o=grid", append(fields, "objectClass=device", "cn="+name)...)
	w.source.Update([]directory.Entry{entry}, nil)
}

func (w watched) watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	return w.Watch(ctx, sub, noGaps, out)
}

func (w watched) subscribe(filter string, sub directory.Subscription) *searchtest.Subscriber {
	q := everywhere(w.t, w.Store, filter)
	sub.Base, sub.Scope, sub.Filter = q.Base, q.Scope, q.Filter
	s := searchtest.Subscribe(w.t.Context(), w.watch, &sub)
	w.t.Cleanup(s.Stop)
	settle()
	return s
}

func (w watched) expect(s *searchtest.Subscriber, want string) {
	w.t.Helper()
	settle()
	if got := s.News(); got != want {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func (w watched) expectCode(err error, want directory.Code) {
	w.t.Helper()
	if directory.ResultOf(err).Code != want {
		w.t.Errorf("got %v, want %v", err, want)
	}
}

func TestAThresholdCountsFromWhatWasLastTold(t *testing.T) {
	watching(t, func(_ *testing.T, w watched) {
		sub := directory.Subscription{Threshold: directory.Threshold{Attribute: "uidNumber", Amount: 5}}
		s := w.subscribe("(cn=a)", sub)
		w.expect(s, "added cn=a; whole")
		for _, step := range [][2]string{
			{"uidNumber=13", ""}, {"uidNumber=15", "modified cn=a"}, {"uidNumber=11", ""}, {"uidNumber=19", ""},
			{"sn=none", "modified cn=a"}, {"sn=other", ""}, {"uidNumber=1", "modified cn=a"}, {"uidNumber=5", ""},
		} {
			w.put("a", step[0])
			w.expect(s, step[1])
		}
		// Resuming would count from 5, which the subscriber never had.
		sub.Cookie = s.Last().Cookie
		w.expect(w.subscribe("(cn=a)", sub), "added cn=a; whole")
	})
}

func TestChangesOnlyLeavesOutTheStart(t *testing.T) {
	watching(t, func(_ *testing.T, w watched) {
		s := w.subscribe("(cn=*)", directory.Subscription{ChangesOnly: true})
		w.put("b")
		w.expect(s, "added cn=b")
	})
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	watching(t, func(_ *testing.T, w watched) {
		w.expectCode(w.subscribe("(hasSubordinates=TRUE)", directory.Subscription{}).Wait(), directory.UnwillingToPerform)
		secret := directory.Subscription{Threshold: directory.Threshold{Attribute: "userPassword", Amount: 1}}
		w.expectCode(w.subscribe("(cn=a)", secret).Wait(), directory.UndefinedAttributeType)
	})
}

func TestASubscriptionIsNotBlindToANewName(t *testing.T) {
	watching(t, func(_ *testing.T, w watched) {
		byFilter, byClass := w.subscribe("(colour=red)", directory.Subscription{}), w.subscribe("(objectClass=kite)", directory.Subscription{})
		byList := w.subscribe("(cn=a)", directory.Subscription{Query: directory.Query{Attributes: []string{"colour"}}})
		w.put("a", "colour=red", "objectClass=kite")
		for _, s := range []*searchtest.Subscriber{byFilter, byClass, byList} {
			w.expectCode(s.Wait(), directory.SyncRefreshRequired)
		}
		w.expect(w.subscribe("(colour=red)", directory.Subscription{}), "added cn=a; whole")
	})
}

// A stalled sink takes nothing until it is closed.
type stalled chan struct{}

func (s stalled) Changes([]directory.Change) error {
	<-s
	return nil
}

func (stalled) Checkpoint(directory.Checkpoint) error { return nil }

func TestAStalledSubscriberBlocksNoWriterAndMustStartAgain(t *testing.T) {
	watching(t, func(t *testing.T, w watched) {
		sink, ended := make(stalled), make(chan error)
		sub := directory.Subscription{Query: *everywhere(t, w.Store, "(cn=*)")}
		go func() { ended <- w.watch(t.Context(), &sub, sink) }()
		settle()
		large := fmt.Sprintf("%01000000d", 0)
		for i := range 2 + minFeedBytes/len(large) {
			w.put("a", fmt.Sprint("description=", i, large))
		}
		w.put("a")
		if w.feed.bytes > minFeedBytes {
			t.Errorf("the feed holds %d bytes", w.feed.bytes)
		}
		close(sink)
		w.expectCode(<-ended, directory.SyncRefreshRequired)
	})
}

func TestAnAbsentParentIsAFindingUnlessTheSourceIsPartial(t *testing.T) {
	watching(t, func(t *testing.T, w watched) {
		orphan := searchtest.Entry(t, w.schema, "cn=c,cn=b,o=grid", "objectClass=device", "cn=c")
		w.source.Update([]directory.Entry{orphan}, nil)
		if got := w.Findings()[w.source]; len(got) != 1 || got[0].DN != "cn=c,cn=b,o=grid" {
			t.Errorf("got %v, want one finding about the orphan", got)
		}
		if w.source.Partial = true; len(w.Findings()) > 0 {
			t.Errorf("a partial source has %v", w.Findings())
		}
		w.source.Partial = false
		if w.put("b"); len(w.Findings()) > 0 {
			t.Errorf("with the parent there is still %v", w.Findings())
		}
	})
}
