package store

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
)

// readBatch is how many entries a search fetches under one hold of the lock.
const readBatch = 256

// A search is the working memory of one call of Search.
type search struct {
	condition match.Condition
	// slots are the candidates, chosen when the store's clock read start.
	slots []uint32
	exact bool
	start uint64
	// atOnce asks for all the candidates to be fetched as they are chosen.
	atOnce bool

	views []view
	found []directory.Entry
}

var searches = sync.Pool{New: func() any { return new(search) }}

// Search implements directory.Searcher.
func (s *Store) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	w := searches.Get().(*search)
	defer w.release()
	compiler := match.Compiler{Schema: s.schema, Usage: s, Explain: q.Explain}
	w.condition = compiler.Compile(&q.Filter)
	if err := s.prepare(ctx, w, q); err != nil {
		return err
	}
	return s.deliver(ctx, w, q, out)
}

// prepare chooses the candidates, and builds the indexes that it lacks for that.
func (s *Store) prepare(ctx context.Context, w *search, q *directory.Query) error {
	plan, err := s.choose(w, q, true)
	if len(plan.wanted) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.buildIndexes(plan.wanted)
		plan, err = s.choose(w, q, false)
	}
	if err != nil {
		return err
	}
	if q.Explain != nil {
		plan.trace.tell(q.Explain)
		q.Explain(fmt.Sprintf("candidates in scope %s of %q: %d, exact: %t", q.Scope, q.Base, len(w.slots), w.exact))
	}
	return nil
}

// release pools w without the pointers that would keep old entries alive.
func (w *search) release() {
	clear(w.views)
	clear(w.found)
	w.condition, w.views, w.found = match.Condition{}, w.views[:0], w.found[:0]
	searches.Put(w)
}

// choose picks the candidates. With mayBuild, it instead returns the indexes
// that it wants, if the candidates would be too many without them.
func (s *Store) choose(w *search, q *directory.Query, mayBuild bool) (planner, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p := planner{store: s}
	base, exists := s.byKey.Get(q.Base.Key())
	if !exists || base == root {
		return p, &directory.Error{Code: directory.NoSuchObject, MatchedDN: s.nearest(q.Base)}
	}
	if q.Explain != nil {
		p.trace = new(trace)
	}
	filter := p.plan(&w.condition)
	var candidates set = &scope{s.tree, base, q.Scope}
	if filter.set != nil {
		candidates = intersect([]set{candidates, filter.set})
	}
	if mayBuild && len(p.wanted) > 0 && candidates.size() > scanLimit {
		return p, nil
	}
	p.wanted = nil
	w.slots, w.exact, w.start = candidates.appendTo(w.slots[:0]), filter.exact, s.clock
	if filter.set != nil {
		w.slots = sortSlots(w.slots)
	}
	if w.atOnce {
		s.fetch(w, w.slots)
	}
	return p, nil
}

// nearest returns the closest ancestor of dn that exists.
func (s *Store) nearest(dn directory.DN) string {
	for ; !dn.IsRoot(); dn = dn.Parent() {
		if slot, exists := s.byKey.Get(dn.Key()); exists {
			return s.versions[slot].entry.DN().String()
		}
	}
	return ""
}

// deliver fetches, tests and sends the candidates, a batch at a time.
func (s *Store) deliver(ctx context.Context, w *search, q *directory.Query, out directory.Sink) error {
	forFilter, forAnswer := s.describers(&w.condition, q.Attributes)
	for done := 0; done < len(w.slots); done += readBatch {
		if done > 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		s.mu.RLock()
		s.fetch(w, w.slots[done:min(done+readBatch, len(w.slots))])
		s.mu.RUnlock()
		clear(w.found)
		w.found = w.found[:0]
		for i := range w.views {
			v := &w.views[i]
			if w.exact && v.changed <= w.start || w.condition.Holds(forFilter.describe(v)) {
				w.found = append(w.found, forAnswer.describe(v))
			}
		}
		if len(w.found) > 0 {
			if err := out.Entries(w.found); err != nil {
				return err
			}
		}
	}
	return nil
}

// fetch needs the lock.
func (s *Store) fetch(w *search, slots []uint32) {
	clear(w.views)
	w.views = slices.Grow(w.views[:0], len(slots))
	for _, slot := range slots {
		// A slot reused since the start holds a DN that nobody checked for scope.
		if v := &s.versions[slot]; !v.entry.IsZero() && v.born <= w.start {
			w.views = append(w.views, view{*v, s.tree[slot].firstChild != root})
		}
	}
}
