package gris

import (
	"context"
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

	// state is read by searches without a lock, and replaced under changing.
	state    atomic.Pointer[state]
	changing sync.Mutex

	// publishing guards the fields below, and is taken before changing.
	publishing sync.Mutex
	content    *store.Source
	entries    []directory.Entry
	// places finds an entry in entries. Only a source that gets changes needs it.
	places     places
	removed    bool
	graceAlarm lease.Alarm
	withdrawn  withdrawn
	saving     saving
	logged     findingSet
	// lastFindings is what logged was made from.
	lastFindings []directory.Finding
	faultyDNs    map[string]directory.DN

	// announced is the gaps that subscribers were last told of. The GRIS's mu guards it.
	announced []directory.Gap
}

// state is an immutable picture of a source.
type state struct {
	// due is when the next run may start.
	due time.Time
	// pending is the run that searches should wait for, if there is one.
	pending *pending
	// namespace is empty while unknown, and then meets every search.
	namespace []directory.DN
	// gaps is what to tell searches that meet the namespace.
	gaps []directory.Gap

	// stopped says that there will be no more runs.
	stopped  bool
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
	return len(st.namespace) == 0
}

// Add starts a source. A background one runs at once, and any other when a
// search first needs it.
func (g *GRIS) Add(options SourceOptions) *Source {
	ctx, cancel := context.WithCancel(g.life)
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
	s.content.Partial = options.Partial
	s.withdrawn.content = g.store.NewSource(options.Name, withdrawnRank)
	s.restore()
	g.review(s, true)
	g.startReview.Do(func() { g.spawn(g.logCollisions) })
	g.spawn(func() { s.loop(ctx) })
	return s
}

// Refresh asks for a run, without waiting for it.
func (s *Source) Refresh() { signal(s.wake) }

// Remove stops the provider and withdraws its entries, at once unless there is
// a DeleteDelay.
func (s *Source) Remove() {
	s.cancel()
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if s.removed || s.gris.closed() {
		return
	}
	s.withdraw(s.entries, func(directory.DN) bool { return false })
	s.removed = true
	s.hold(nil)
	s.graceAlarm.Stop()
	s.content.Replace(nil)
	s.gris.review(s, false)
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
