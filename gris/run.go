package gris

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// loop is the source's goroutine.
func (s *Source) loop(ctx context.Context) {
	defer s.update(func(st *state) { st.release() })
	defer s.stopKeeping()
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
	edition := s.newEdition(memory)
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
	s.saveIfDue()
	if s.gris.options.AfterRun != nil {
		s.gris.options.AfterRun(s.state.Load().status)
	}
	return memory
}

func (s *Source) newEdition(memory directory.Memory) *directory.Edition {
	edition := directory.NewEdition(s.gris.Schema(), memory)
	edition.MaxBytes, edition.MaxEntries = s.options.MaxBytes, s.options.MaxEntries
	edition.MaxFindings, edition.Serving = s.gris.options.MaxFindings, s.state.Load().status.Entries
	return edition
}

// stopKeeping ends what the source does between runs.
func (s *Source) stopKeeping() {
	s.graceAlarm.Stop()
	if s.gris.closed.Load() {
		s.withdrawn.alarm.Stop()
		s.save()
	}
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
