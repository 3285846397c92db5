package gris

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
)

// maxFindings is how many findings of a run are kept for the status and the log.
const maxFindings = 1000

// loop is the source's goroutine.
func (s *Source) loop(ctx context.Context) {
	defer s.update(func(st *state) { st.release() })
	defer s.graceAlarm.Stop()
	var watched atomic.Bool
	if watcher, watches := s.options.Provider.(Watcher); watches {
		watched.Store(true)
		s.stopped.Go(func() {
			if err := watcher.Watch(ctx, s.Refresh); ctx.Err() == nil {
				s.log.Warn("cannot watch for changes; polling instead", "every", s.options.TTL, "error", err)
				watched.Store(false)
				s.Refresh()
			}
		})
	} else if s.options.Background {
		s.Refresh()
	}
	var memory directory.Memory
	var next <-chan time.Time
	for {
		select {
		case <-s.wake:
		case <-next:
		case <-ctx.Done():
			return
		}
		memory, next = s.run(ctx, memory), nil
		if st := s.state.Load(); s.options.Background && (st.failures > 0 || !watched.Load()) {
			next = time.After(time.Until(st.due))
		}
	}
}

// release lets go of the searches that wait for the pending run.
func (st *state) release() {
	if st.pending != nil {
		close(st.pending.done)
		st.pending = nil
	}
}

// run runs the provider once, and returns the memory for the next run.
func (s *Source) run(ctx context.Context, memory directory.Memory) directory.Memory {
	edition := directory.NewEdition(s.gris.Schema(), memory)
	edition.MaxBytes, edition.MaxEntries, edition.MaxFindings = s.options.MaxBytes, s.options.MaxEntries, maxFindings
	started := time.Now()
	err := s.provide(ctx, edition)
	if ctx.Err() != nil {
		return nil
	}
	s.publishing.Lock()
	switch {
	case s.removed:
	case err != nil:
		s.fail(err, started)
	default:
		s.succeed(edition, started)
		memory = edition.Memory()
	}
	if s.entries == nil {
		memory = nil
	}
	s.publishing.Unlock()
	if s.gris.options.AfterRun != nil {
		s.gris.options.AfterRun(s.state.Load().status)
	}
	return memory
}

type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("no answer within %s", e.limit) }

func (s *Source) provide(ctx context.Context, edition *directory.Edition) (err error) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	defer func() {
		if problem := recover(); problem != nil {
			s.log.Error("the provider hit a bug", "panic", problem, "stack", string(debug.Stack()))
			err = errors.New("the provider crashed")
		}
	}()
	if err = s.options.Provider.Provide(ctx, edition); err != nil && ctx.Err() != nil {
		return timeoutError{s.options.Timeout}
	}
	return err
}

func (s *Source) succeed(edition *directory.Edition, started time.Time) {
	before := s.state.Load()
	s.graceAlarm.Stop()
	s.entries = edition.Entries()
	s.content.SetFreshness(time.Now(), time.Time{})
	visible := s.sift(edition.Report)
	changes := s.content.Replace(visible)
	findings, findingCount := edition.Findings()
	namespace := s.options.Namespace
	if len(namespace) == 0 {
		namespace = rootsOf(visible)
	}
	now := time.Now()
	s.conclude(func(st *state) {
		st.due = now.Add(s.options.TTL)
		if s.options.Background {
			st.due = now.Add(lease.Renewal(s.options.TTL, 0))
		}
		st.namespace, st.gaps, st.failures, st.timedOut = namespace, edition.Gaps(), 0, false
		st.status = Status{
			Name: s.options.Name, State: Fresh, Entries: len(visible),
			Refreshed: now, Took: now.Sub(started), Runs: st.status.Runs + 1, Failures: st.status.Failures,
			Added: changes.Added, Modified: changes.Modified, Removed: changes.Removed,
			Findings: findings, FindingCount: findingCount, Gaps: st.gaps,
		}
	})
	s.logSuccess(before, &s.state.Load().status)
}

func (s *Source) fail(err error, started time.Time) {
	now, before := time.Now(), s.state.Load()
	if before.status.Error != err.Error() {
		s.log.Warn("the source failed", "error", err)
	}
	grace := before.grace
	if before.failures == 0 {
		grace = lease.Grant(0, s.options.Grace)
		s.content.SetFreshness(before.status.Refreshed, now)
		s.graceAlarm.Set(grace, s.Republish)
	}
	s.update(func(st *state) {
		_, st.timedOut = errors.AsType[timeoutError](err)
		st.failures, st.grace = st.failures+1, grace
		st.due = now.Add(lease.Renewal(s.options.TTL, st.failures))
		st.status.Error, st.status.Took = err.Error(), now.Sub(started)
		st.status.Runs, st.status.Failures = st.status.Runs+1, st.status.Failures+1
	})
	kept := before.status.Entries
	if before.failures == 0 {
		kept = s.publishKept()
	}
	s.conclude(func(st *state) { st.describe(kept) })
}

// conclude ends a run, after the store has its outcome.
func (s *Source) conclude(change func(*state)) {
	var finished state
	s.update(func(st *state) {
		change(st)
		finished.pending, st.pending = st.pending, nil
	})
	s.gris.review(s, true)
	finished.release()
}

// Republish publishes the last output again without running the provider. Call
// it when the source's Sift would now choose differently.
func (s *Source) Republish() {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if !s.removed {
		kept := s.publishKept()
		s.update(func(st *state) { st.describe(kept) })
	}
}

// publishKept publishes the last good output as the source's state now calls
// for: whole, marked stale, or no longer. It returns how many entries show.
func (s *Source) publishKept() int {
	st := s.state.Load()
	if st.failures > 0 && st.grace.State(time.Now()) == lease.Ended {
		s.entries = nil
	}
	visible := s.sift(func(directory.Finding) {})
	if st.failures > 0 {
		visible = directory.WithUnknownState(s.gris.Schema(), visible)
	}
	s.content.Replace(visible)
	return len(visible)
}

func (s *Source) sift(report func(directory.Finding)) []directory.Entry {
	if s.options.Sift == nil {
		return s.entries
	}
	return s.options.Sift(s.entries, report)
}

// describe records how many entries are kept, and what a failure means for them.
func (st *state) describe(kept int) {
	if st.status.Entries = kept; st.failures == 0 {
		return
	}
	if st.status.State = Failed; kept > 0 {
		st.status.State = Stale
	}
	st.gaps = []directory.Gap{{Source: st.status.Name, Reason: st.status.Error, Stale: kept > 0}}
	st.status.Gaps = nil
}
