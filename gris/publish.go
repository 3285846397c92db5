package gris

import (
	"errors"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/internal/store"
)

// An outcome is what publishing an edition did.
type outcome struct {
	changes store.Changes
	// visible is how many entries the source now shows.
	visible   int
	namespace []directory.DN
	// findings are the first of findingCount, and sifted those of the Sift.
	findings, sifted []directory.Finding
	findingCount     int
	dropped          int
}

// succeed publishes a good run. Like the rest of this file, it needs the
// source's publishing lock.
func (s *Source) succeed(edition *directory.Edition, started time.Time) {
	s.publish(edition, started, func() outcome {
		s.withdraw(s.entries, edition.Has)
		s.hold(edition.Entries())
		o := s.publishAll()
		o.findings, o.findingCount = edition.Findings()
		o.dropped = edition.Dropped()
		return o
	})
}

func (s *Source) publishAll() outcome {
	visible, sifted := s.sift(s.entries)
	o := outcome{changes: s.content.Replace(visible), visible: len(visible), namespace: s.options.Namespace, sifted: sifted}
	if len(o.namespace) == 0 {
		o.namespace = withRootsOf(nil, visible)
	}
	return o
}

// publish surrounds a change of the store with what every good edition needs.
func (s *Source) publish(edition *directory.Edition, started time.Time, change func() outcome) {
	before := s.state.Load()
	s.graceAlarm.Stop()
	if gaps := edition.Gaps(); len(gaps) > 0 {
		// Searches must learn of a gap before its entries go.
		s.update(func(st *state) { st.gaps = gaps })
		s.gris.review(s, true)
	}
	s.content.SetFreshness(time.Now(), time.Time{})
	o := change()
	if s.options.DeleteDelay > 0 {
		s.publishWithdrawn()
	}
	s.saving.unsaved = s.saving.unsaved || o.changes != store.Changes{}
	now := time.Now()
	s.conclude(func(st *state) {
		if st.due = now.Add(s.options.TTL); s.options.Background {
			st.due = now.Add(lease.Renewal(s.options.TTL, 0))
		}
		st.namespace, st.gaps, st.sifted, st.failures, st.noWait = o.namespace, edition.Gaps(), o.sifted, 0, false
		st.status = Status{
			Name: s.options.Name, State: Fresh, Entries: o.visible,
			Refreshed: now, Took: now.Sub(started), Runs: st.status.Runs + 1, Failures: st.status.Failures,
			Added: o.changes.Added, Modified: o.changes.Modified, Removed: o.changes.Removed, Dropped: o.dropped,
			Findings: o.findings, FindingCount: o.findingCount, Gaps: st.gaps,
		}
	})
	s.logSuccess(before)
	s.logFindings()
}

func (s *Source) fail(err error, started time.Time) {
	if s.Status().Error != err.Error() {
		s.log.Warn("the source failed", "error", err)
	}
	s.goStale(err)
	now := time.Now()
	s.conclude(func(st *state) {
		_, st.noWait = errors.AsType[timeoutError](err)
		st.due = now.Add(lease.Renewal(s.options.TTL, st.failures))
		st.status.Took, st.status.Runs, st.status.Failures = now.Sub(started), st.status.Runs+1, st.status.Failures+1
	})
}

// goStale counts a failure. The first of a series starts the grace period.
func (s *Source) goStale(why error) {
	first := s.state.Load().failures == 0
	s.update(func(st *state) {
		if st.failures, st.status.Error = st.failures+1, why.Error(); first {
			st.grace = lease.Grant(s.options.Grace, 0)
		}
		st.describe(st.status.Entries)
	})
	if first {
		// Searches must learn of the gap before they can see the stale entries.
		s.gris.review(s, true)
		st := s.state.Load()
		s.content.SetFreshness(st.status.Refreshed, time.Now())
		s.graceAlarm.Set(st.grace, s.Republish)
		s.publishKept()
	}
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
	if !s.removed && s.entries != nil {
		s.publishKept()
		s.logFindings()
	}
}

// publishKept publishes the last good output as the source's state now calls
// for: whole, marked stale, or no longer.
func (s *Source) publishKept() {
	st := s.state.Load()
	if st.failures > 0 && st.grace.State(time.Now()) == lease.Ended {
		s.hold(nil)
		s.saving.unsaved = true
	}
	visible, sifted := s.sift(s.entries)
	if st.failures > 0 {
		visible = directory.WithUnknownState(s.gris.Schema(), visible)
	}
	s.content.Replace(visible)
	s.update(func(st *state) {
		st.sifted = sifted
		st.describe(len(visible))
	})
	s.gris.review(s, true)
}

func (s *Source) sift(entries []directory.Entry) (visible []directory.Entry, findings []directory.Finding) {
	if s.options.Sift == nil {
		return entries, nil
	}
	visible = s.options.Sift(entries, func(f directory.Finding) {
		if len(findings) < s.gris.options.MaxFindings {
			findings = append(findings, f)
		}
	})
	return visible, findings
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
