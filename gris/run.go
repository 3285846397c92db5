package gris

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// loop is the source's goroutine.
func (s *Source) loop(ctx context.Context) {
	defer s.stop()
	var watched atomic.Bool
	if watcher, watches := s.options.Provider.(Watcher); watches {
		watched.Store(true)
		s.gris.spawn(func() {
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
	if !s.options.Background {
		next = time.After(0)
	}
	for {
		select {
		case <-s.wake:
		case <-next:
			if next = nil; !s.options.Background {
				s.wakeForSubscribers()
				continue
			}
		case <-ctx.Done():
			return
		}
		if s.options.Streamer == nil || s.stream(ctx, &memory) {
			memory = s.run(ctx, memory)
		}
		switch st := s.state.Load(); {
		case !s.options.Background:
			next = time.After(max(time.Until(st.due), minWatchedTTL))
		case st.failures > 0 || !watched.Load():
			next = time.After(time.Until(st.due))
		default:
			next = nil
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
	limited, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	// The run fails on time even if the provider is stuck, say on a dead NFS
	// server, but the next one does not start until it has returned.
	var providing sync.WaitGroup
	defer providing.Wait()
	result := make(chan error, 1)
	providing.Go(func() { result <- s.guard(func() error { return s.options.Provider.Provide(limited, edition) }) })
	var err error
	select {
	case err = <-result:
	case <-limited.Done():
	}
	if limited.Err() != nil {
		// Whatever the provider says, its output may have been cut short.
		err = timeoutError{s.options.Timeout}
	}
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
	s.afterRun()
	return memory
}

func (s *Source) afterRun() {
	s.saveIfDue()
	if s.gris.options.AfterRun != nil {
		s.gris.options.AfterRun(s.Status())
	}
}

func (s *Source) newEdition(memory directory.Memory) *directory.Edition {
	edition := directory.NewEdition(s.gris.Schema(), memory)
	edition.MaxBytes, edition.MaxEntries = s.options.MaxBytes, s.options.MaxEntries
	edition.MaxFindings, edition.Serving = s.gris.options.MaxFindings, s.state.Load().status.Entries
	edition.Partial = s.options.Partial
	return edition
}

// stop lets go of searches, and ends what the source does between runs.
func (s *Source) stop() {
	s.graceAlarm.Stop()
	s.update(func(st *state) {
		if st.stopped = true; s.gris.closed() {
			st.gaps = []directory.Gap{{Source: s.options.Name, Reason: "the server is stopping", Stale: st.status.Entries > 0}}
		}
		st.release()
	})
	if !s.gris.closed() {
		// The entries of a removed source stay on, and with them their alarm.
		select {
		case <-time.After(s.options.DeleteDelay):
			return
		case <-s.gris.life.Done():
		}
	}
	s.publishing.Lock()
	s.withdrawn.alarm.Stop()
	s.publishing.Unlock()
	s.save()
}

type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("no answer within %s", e.limit) }

// guard keeps a provider's panic from ending the server.
func (s *Source) guard(provide func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			s.log.Error("the provider hit a bug", "panic", problem, "stack", string(debug.Stack()))
			err = errors.New("the provider crashed")
		}
	}()
	return provide()
}
