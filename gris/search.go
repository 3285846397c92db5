package gris

import (
	"context"
	"fmt"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// Search implements directory.Searcher. It first refreshes the expired sources
// whose namespace meets the query.
func (g *GRIS) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	unsettled := *g.unsettled.Load()
	if len(unsettled) == 0 {
		return g.store.Search(ctx, q, out)
	}
	inScope := func(s *Source) bool { return s.state.Load().meets(q) }
	lacking, err := refresh(ctx, q, unsettled, inScope, out)
	if err != nil {
		return err
	}
	if err := g.store.Search(ctx, q, out); directory.ResultOf(err).Code != directory.NoSuchObject {
		return err
	}
	if lacking {
		// The base may well exist, at a source that the answer names as missing.
		return nil
	}
	// A provider with no declared namespace may have started on a new one.
	elsewhere := func(s *Source) bool { return len(s.options.Namespace) == 0 && !s.options.Background && !inScope(s) }
	if _, err := refresh(ctx, q, unsettled, elsewhere, out); err != nil {
		return err
	}
	return g.store.Search(ctx, q, out)
}

// refresh runs the chosen sources that are due, all at once, waits for them,
// and tells out of their gaps. It reports whether one is known to lack entries
// in the query's scope.
func refresh(
	ctx context.Context, q *directory.Query, sources []*Source, chosen func(*Source) bool, out directory.Sink,
) (lacking bool, err error) {
	var room [8]*Source
	relevant, now := room[:0], time.Now()
	for _, source := range sources {
		if chosen(source) {
			source.wakeIfDue(now)
			relevant = append(relevant, source)
		}
	}
	for _, source := range relevant {
		gaps, err := source.await(ctx, q, now)
		for i := 0; err == nil && i < len(gaps); i++ {
			lacking = lacking || !gaps[i].Stale && len(source.state.Load().namespace) > 0
			err = out.Missing(gaps[i])
		}
		if err != nil {
			return false, err
		}
	}
	return lacking, nil
}

// wakeIfDue starts a run for a search. However many ask, there is one run.
func (s *Source) wakeIfDue(now time.Time) {
	due := func(st *state) bool {
		return !s.options.Background && !st.stopped && st.pending == nil && !now.Before(st.due)
	}
	if !due(s.state.Load()) {
		return
	}
	s.update(func(st *state) {
		if due(st) {
			st.pending = &pending{now, make(chan struct{})}
			s.Refresh()
		}
	})
}

// await waits for the pending run as long as a search that began at start
// should, and returns what its answer will lack.
func (s *Source) await(ctx context.Context, q *directory.Query, start time.Time) ([]directory.Gap, error) {
	st := s.state.Load()
	if st.pending == nil || st.noWait {
		return st.gaps, nil
	}
	wait := min(time.Until(st.pending.since.Add(s.options.Wait)), q.Wait(s.options.Wait)-time.Since(start))
	if wait > 0 {
		select {
		case <-st.pending.done:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	latest := s.state.Load()
	if latest.pending != st.pending || latest.failures > 0 {
		return latest.gaps, nil
	}
	reason := fmt.Sprintf("no answer after %s", time.Since(st.pending.since).Round(100*time.Millisecond))
	return []directory.Gap{{Source: s.options.Name, Reason: reason, Stale: st.status.Entries > 0}}, nil
}
