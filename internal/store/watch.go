package store

import (
	"context"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// After a round, a subscription rests, so that a stream of small writes reaches
// it in batches. One that they did not concern rests longer.
const (
	busyRest = time.Millisecond
	idleRest = 10 * time.Millisecond
	// cookieInterval is how often a subscriber that no change concerns is given a
	// newer cookie, lest its own fall out of the feed.
	cookieInterval = 10 * time.Second
)

// A subscription is the state of one call of Watch.
type subscription struct {
	store *Store
	out   directory.ChangeSink
	gaps  func() []directory.Gap
	seal  seal
	judge *judge

	// cursor is the reading of the clock up to which changes have been sent.
	cursor  uint64
	deltas  []delta
	changes []directory.Change

	last     directory.Checkpoint
	lastTime time.Time
}

// Watch does the work of directory.Watchable. It calls gaps for each checkpoint.
func (s *Store) Watch(ctx context.Context, sub *directory.Subscription, gaps func() []directory.Gap, out directory.ChangeSink) error {
	judge, err := s.newJudge(sub)
	if err != nil {
		return err
	}
	s.startFeed()
	w := &subscription{store: s, out: out, gaps: gaps, seal: s.sealFor(&sub.Query), judge: judge}
	whole, err := w.begin(ctx, sub)
	for first := true; err == nil; first = false {
		var (
			wake <-chan struct{}
			sent bool
		)
		if !whole || !first {
			wake, sent, err = w.catchUp(ctx)
		}
		if err == nil {
			err = w.checkpoint(whole && first, sent || first)
		}
		if err == nil && wake != nil {
			err = rest(ctx, wake, sent)
		}
	}
	return err
}

// begin sets the cursor, and sends what matches unless the feed will do.
func (w *subscription) begin(ctx context.Context, sub *directory.Subscription) (whole bool, err error) {
	s := w.store
	cursor, sealed := w.seal.open(sub.Cookie)
	s.mu.RLock()
	// A threshold counts from the numbers that the subscriber has, and no cookie holds those.
	resumes := sealed && w.judge.measured == nil && s.feed.floor <= cursor && cursor <= s.clock
	s.mu.RUnlock()
	if resumes {
		w.cursor = cursor
		return false, nil
	}
	q := sub.Query
	if sub.ChangesOnly {
		q.Scope = directory.ScopeBase
	}
	// All candidates are fetched under one hold of the lock, so that the feed takes
	// up exactly where they leave off.
	snapshot := &search{condition: w.judge.condition, atOnce: true}
	if err := s.prepare(ctx, snapshot, &q); err != nil {
		return false, err
	}
	if w.cursor = snapshot.start; sub.ChangesOnly {
		return false, nil
	}
	for batch := range slices.Chunk(snapshot.views, readBatch) {
		for i := range batch {
			if v := &batch[i]; snapshot.exact || w.judge.matches(v) {
				w.changes = append(w.changes, w.judge.change(directory.Added, v))
			}
		}
		if _, err := w.send(ctx); err != nil {
			return false, err
		}
	}
	return true, nil
}

// catchUp sends the changes made before it was called. wake is closed when there
// are later ones.
func (w *subscription) catchUp(ctx context.Context) (wake <-chan struct{}, sent bool, err error) {
	s := w.store
	s.mu.RLock()
	wake, until := s.feed.wake, s.clock
	s.mu.RUnlock()
	for w.cursor < until {
		if err := w.fetch(); err != nil {
			return nil, false, err
		}
		if len(w.deltas) > 0 && w.judge.unknown.anyLearned(s.schema) {
			return nil, false, errLearned
		}
		for i := range w.deltas {
			if change, concerns := w.judge.weigh(&w.deltas[i]); concerns {
				w.changes = append(w.changes, change)
			}
		}
		clear(w.deltas)
		some, err := w.send(ctx)
		if sent = sent || some; err != nil {
			return nil, false, err
		}
	}
	return wake, sent, nil
}

// fetch takes the next changes within the subscription's scope.
func (w *subscription) fetch() error {
	s := w.store
	s.mu.RLock()
	defer s.mu.RUnlock()
	if w.cursor < s.feed.floor {
		return directory.Errorf(directory.SyncRefreshRequired, "the subscriber fell too far behind, and must start again")
	}
	next := s.feed.since(w.cursor)
	w.deltas = w.deltas[:0]
	for i := range next[:min(len(next), readBatch)] {
		if w.cursor = next[i].at; w.judge.inScope(&next[i]) {
			w.deltas = append(w.deltas, next[i])
		}
	}
	return nil
}

func (w *subscription) send(ctx context.Context) (sent bool, err error) {
	if sent, err = len(w.changes) > 0, ctx.Err(); sent && err == nil {
		err = w.out.Changes(w.changes)
	}
	clear(w.changes)
	w.changes = w.changes[:0]
	return sent, err
}

// checkpoint sends one if it is due or would tell something new.
func (w *subscription) checkpoint(whole, due bool) error {
	gaps := w.gaps()
	if !due && slices.Equal(gaps, w.last.Gaps) && time.Since(w.lastTime) < cookieInterval {
		return nil
	}
	w.last, w.lastTime = directory.Checkpoint{Cookie: w.seal.cookie(w.cursor), Whole: whole, Gaps: gaps}, time.Now()
	return w.out.Checkpoint(w.last)
}

func rest(ctx context.Context, wake <-chan struct{}, busy bool) error {
	if busy {
		time.Sleep(busyRest)
	} else {
		time.Sleep(idleRest)
	}
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
