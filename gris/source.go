package gris

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/internal/store"
)

// A Source is a provider that a GRIS runs.
type Source struct {
	gris    *GRIS
	options SourceOptions
	log     *slog.Logger
	wake    chan struct{}
	cancel  context.CancelFunc
	stopped sync.WaitGroup

	// state is read by searches without a lock, and replaced under changing.
	state    atomic.Pointer[state]
	changing sync.Mutex

	// publishing guards the fields below, and is taken before changing.
	publishing sync.Mutex
	content    *store.Source
	entries    []directory.Entry
	removed    bool
	graceAlarm lease.Alarm
	withdrawn  withdrawn
	saving     saving
	logged     map[directory.Finding]bool
}

// state is an immutable picture of a source.
type state struct {
	// due is when the next run may start.
	due time.Time
	// pending is the run that searches should wait for, if there is one.
	pending *pending
	// namespace is nil while unknown, and then meets every search.
	namespace []directory.DN
	// gaps is what to tell searches that meet the namespace.
	gaps []directory.Gap

	failures int
	// noWait says that searches should not wait for the next run: the last one
	// hung, or there is saved output to serve.
	noWait bool
	// grace is the lease on the last good output, while runs fail.
	grace  lease.Lease
	status Status
	// sifted is what the source's Sift last reported.
	sifted []directory.Finding
}

type pending struct {
	since time.Time
	done  chan struct{}
}

func (st *state) meets(q *directory.Query) bool {
	for _, root := range st.namespace {
		if q.Meets(root) {
			return true
		}
	}
	return st.namespace == nil
}

// Add starts a source. A background one runs at once, and any other when a
// search first needs it.
func (g *GRIS) Add(options SourceOptions) *Source {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Source{
		gris:    g,
		options: options.withDefaults(),
		log:     g.options.Logger.With("source", options.Name),
		wake:    make(chan struct{}, 1),
		cancel:  cancel,
		content: g.store.NewSource(options.Name, options.Rank),
	}
	first := &state{namespace: options.Namespace, status: Status{Name: options.Name, State: Idle}}
	if s.options.Background {
		first.pending, first.status.State = &pending{time.Now(), make(chan struct{})}, Loading
	}
	s.state.Store(first)
	s.withdrawn.content = g.store.NewSource(options.Name, withdrawnRank)
	s.restore()
	if g.review(s, true); g.closed.Load() {
		cancel()
	}
	s.stopped.Go(func() { s.loop(ctx) })
	return s
}

// Refresh asks for a run, without waiting for it.
func (s *Source) Refresh() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Remove stops the provider and withdraws its entries, at once unless there is
// a DeleteDelay.
func (s *Source) Remove() {
	s.cancel()
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if s.removed || s.gris.closed.Load() {
		return
	}
	s.withdraw(func(directory.DN) bool { return false })
	s.removed, s.entries = true, nil
	s.graceAlarm.Stop()
	s.gris.review(s, false)
	s.content.Replace(nil)
	s.discardSaved()
}

func (s *Source) settled() bool {
	st := s.state.Load()
	return s.options.Background && st.pending == nil && len(st.gaps) == 0
}

func (s *Source) update(change func(*state)) {
	s.changing.Lock()
	defer s.changing.Unlock()
	next := *s.state.Load()
	change(&next)
	s.state.Store(&next)
}

// wakeIfDue starts a run for a search. However many ask, there is one run.
func (s *Source) wakeIfDue(now time.Time) {
	due := func(st *state) bool { return !s.options.Background && st.pending == nil && !now.Before(st.due) }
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
