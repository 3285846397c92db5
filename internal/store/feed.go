package store

import (
	"sort"
	"time"
)

// The feed keeps this many changes, unless the old versions that it keeps alive
// would take more than half as much memory as the entries, and minFeedBytes.
const (
	maxFeedChanges = 1 << 17
	minFeedBytes   = 32 << 20
	// maxFeedAge is how long a broken subscription has to resume.
	maxFeedAge = 15 * time.Minute
)

// A feed is the recent changes, which every subscriber reads at its own pace. A
// writer never waits for one: it drops the oldest, and whoever needed those must
// start again.
type feed struct {
	// wake is nil until the first subscription, and nothing is recorded before.
	// It is closed and replaced when there is news.
	wake   chan struct{}
	deltas []delta
	bytes  int
	// floor is the reading of the clock after which no change has been dropped.
	floor uint64
}

// A delta is one change of a slot. An addition has no before, and a removal no
// after.
type delta struct {
	at            uint64
	before, after view
}

func (f *feed) record(d delta, byteLimit int) {
	if f.wake == nil {
		return
	}
	f.deltas, f.bytes = append(f.deltas, d), f.bytes+d.before.entry.Size()
	for len(f.deltas) > maxFeedChanges || f.bytes > byteLimit || d.at-f.deltas[0].at > uint64(maxFeedAge.Microseconds()) {
		f.floor, f.bytes = f.deltas[0].at, f.bytes-f.deltas[0].before.entry.Size()
		f.deltas[0], f.deltas = delta{}, f.deltas[1:]
		if len(f.deltas) == 0 {
			return
		}
	}
}

func (f *feed) announce() {
	if f.wake != nil {
		close(f.wake)
		f.wake = make(chan struct{})
	}
}

// since returns the changes after a reading of the clock, which is at least floor.
func (f *feed) since(clock uint64) []delta {
	return f.deltas[sort.Search(len(f.deltas), func(i int) bool { return f.deltas[i].at > clock }):]
}

// Nudge makes every subscription look at its gaps again.
func (s *Store) Nudge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed.announce()
}

func (s *Store) startFeed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed.wake == nil {
		s.feed.wake, s.feed.floor = make(chan struct{}), s.clock
	}
}
