package gris

import (
	"context"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// minWatchedTTL keeps a subscriber from running an uncached provider without pause.
const minWatchedTTL = 100 * time.Millisecond

// subscribers holds the queries that are being followed. The providers that they
// meet run on their TTL, as no search comes to wake them.
type subscribers struct {
	mu      sync.Mutex
	queries map[*directory.Query]bool
}

func (w *subscribers) join(q *directory.Query) (leave func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queries == nil {
		w.queries = map[*directory.Query]bool{}
	}
	w.queries[q] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.queries, q)
	}
}

func (w *subscribers) meet(st *state) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for q := range w.queries {
		if st.meets(q) {
			return true
		}
	}
	return false
}

func (s *Source) wakeForSubscribers() {
	if s.gris.subscribers.meet(s.state.Load()) {
		s.wakeIfDue(time.Now())
	}
}

// Watch implements directory.Watchable.
func (g *GRIS) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	q := sub.Query
	// A search that can find nothing wakes and awaits the sources just as one that can.
	q.Filter, q.Explain = directory.Filter{Op: directory.Or}, nil
	defer g.subscribers.join(&q)()
	if err := g.Search(ctx, &q, new(directory.Answer)); err != nil {
		return err
	}
	return g.store.Watch(ctx, sub, func() (gaps []directory.Gap) {
		for _, source := range *g.unsettled.Load() {
			if source.state.Load().meets(&q) {
				gaps = append(gaps, source.lasting()...)
			}
		}
		return gaps
	}, out)
}

// lasting returns the source's gaps, without that of a refresh which is merely slow.
func (s *Source) lasting() []directory.Gap {
	st := s.state.Load()
	if st.pending != nil && st.status.Runs == 0 && len(st.gaps) == 0 {
		return []directory.Gap{{Source: s.options.Name, Reason: "it has not answered yet"}}
	}
	return st.gaps
}

// Summarize serves an index's request for a summary of all the entries. An index
// that holds one counts as a subscriber to them all. There is none while a source
// has a gap, since a search that skipped this server would look complete.
func (g *GRIS) Summarize(ctx context.Context, request string) (string, error) {
	everything := directory.Query{Scope: directory.ScopeSubtree}
	defer g.subscribers.join(&everything)()
	lacking := false
	for _, source := range *g.unsettled.Load() {
		source.wakeIfDue(time.Now())
		lacking = lacking || len(source.state.Load().gaps) > 0
	}
	if lacking {
		return "", directory.Errorf(directory.UnwillingToPerform, "there is no summary while entries are missing or stale")
	}
	return g.summaries.Answer(ctx, request, func() error {
		_, err := g.Suffixes(ctx)
		return err
	})
}
