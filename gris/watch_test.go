package gris_test

import (
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

func (r *rig) subscribe(base string) *searchtest.Subscriber {
	s := searchtest.Subscribe(r.t.Context(), r.Watch, &directory.Subscription{Query: *r.query(base)})
	r.t.Cleanup(s.Stop)
	pass(time.Second)
	return s
}

func TestProvidersRunOnTheirTTLOnlyWhileSubscribedTo(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		watched, _ := r.add("watched", gives("a=OK"), gris.SourceOptions{TTL: time.Minute})
		other, _ := r.add("other", script{}, gris.SourceOptions{Namespace: r.namespace("o=elsewhere")})
		pass(time.Hour)
		equal(t, "runs before", watched.runCount(), 0)

		s := r.subscribe("o=grid")
		equal(t, "the start", s.News(), "added cn=a; whole")
		watched.set(gives("a=Warning"))
		pass(3 * time.Minute)
		equal(t, "the changes", s.News(), "modified cn=a")
		equal(t, "runs while subscribed", watched.runCount(), 4)

		s.Stop()
		pass(time.Hour)
		equal(t, "runs after", watched.runCount(), 4)
		equal(t, "runs out of scope", other.runCount(), 0)
	})
}

func TestGapsReachSubscribers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.add("steady", gives("z=OK"), gris.SourceOptions{})
		p := r.addPuppet(gris.SourceOptions{Grace: time.Minute, Wait: -1})
		s := r.subscribe("o=grid")
		expect := func(news, gap string) {
			t.Helper()
			pass(time.Second)
			equal(t, "the news", s.News(), news)
			got := ""
			for _, g := range s.Last().Gaps {
				got += map[bool]string{true: "stale:", false: "missing:"}[g.Stale] + g.Source
			}
			equal(t, "the gaps", got, gap)
		}
		expect("added cn=z; whole", "missing:p")
		p.commit(true, "a=OK")
		expect("added cn=a", "")
		p.end(errLinkDown)
		expect("modified cn=a", "stale:p")
		pass(time.Minute)
		expect("removed cn=a", "missing:p")
		p.Remove()
		expect("", "")
	})
}

func TestThereIsNoSummaryWhileASourceHasAGap(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{})
		given := func() bool {
			summary, err := r.Summarize(t.Context(), "index 0")
			return err == nil && summary != ""
		}
		p.commit(true, "a=OK")
		equal(t, "while healthy", given(), true)
		p.end(errLinkDown)
		pass(time.Minute)
		equal(t, "while stale", given(), false)
		p.commit(false)
		equal(t, "after recovering", given(), true)
	})
}
