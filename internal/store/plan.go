package store

import (
	"hash/maphash"
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
)

const (
	// scanLimit is the most candidates for which testing each beats an index.
	scanLimit = 32
	// maxNewIndexes is the most indexes that one search builds.
	maxNewIndexes = 8
	// trigramsUsed is how many of a pattern's rarest trigrams narrow it down.
	trigramsUsed = 4
	// maxPasses is how many times over one AND or OR may go through the slots.
	// Sets are read under the lock; beyond this, entries are tested outside it.
	maxPasses = 16
)

// A step says which slots can satisfy a condition.
type step struct {
	// set is nil when any slot can.
	set set
	// exact says that all of them do, so that entries need no test. Only an
	// exact set can be subtracted.
	exact bool
	// method says how the set was found, for explanations.
	method string
}

// A planner maps a condition onto the indexes, under the store's lock.
type planner struct {
	store *Store
	// wanted collects the indexes that would have helped.
	wanted []indexName
	trace  *trace
}

func (p *planner) plan(c *match.Condition) step {
	line := p.trace.open()
	var result step
	switch c.Kind {
	case match.All:
		result = p.planAll(c.Terms)
	case match.Any:
		result = p.planAny(c.Terms)
	case match.Not:
		if inner := p.plan(&c.Terms[0]); inner.exact {
			result = step{set: &complement{p.everything(), inner.set}, exact: true}
		}
	default:
		result = p.planTerm(c)
	}
	p.trace.close(line, c, result)
	return result
}

func (p *planner) everything() set {
	return &scope{p.store.tree, root, directory.ScopeChildren}
}

func (p *planner) planAll(terms []match.Condition) step {
	members, exact := make([]set, 0, min(len(terms), 8)), true
	for i := range terms {
		term := p.plan(&terms[i])
		exact = exact && term.exact
		if term.set != nil && !absorbed(members, term.set) {
			members = append(members, term.set)
		}
	}
	if len(members) == 0 {
		return step{exact: exact}
	}
	return step{set: intersect(members)[:min(len(members), maxPasses)], exact: exact && len(members) <= maxPasses}
}

// absorbed joins the two ends of a range, each of which may be unselective.
func absorbed(members []set, next set) bool {
	end, isSpan := next.(*span)
	return isSpan && slices.ContainsFunc(members, func(member set) bool {
		other, isSpan := member.(*span)
		return isSpan && other.narrow(end)
	})
}

func (p *planner) planAny(terms []match.Condition) step {
	members, exact := make([]set, 0, len(terms)), true
	for i := range terms {
		term := p.plan(&terms[i])
		exact = exact && term.exact
		if term.set != nil {
			members = append(members, term.set)
		}
	}
	if len(members) < len(terms) {
		return step{}
	}
	united := unite(members)
	if len(members) > maxPasses && united.size()/maxPasses > len(p.store.versions) {
		return step{}
	}
	return step{set: united, exact: exact}
}

func (p *planner) planTerm(c *match.Condition) step {
	switch {
	case c.Attribute == nil || c.InDN:
		return step{}
	case c.Kind == match.Class && c.Attribute == p.store.schema.ObjectClass:
		return step{p.store.indexes.classes.lookup(uint64(c.Class.ID)), true, "class"}
	}
	switch computed := p.store.computedFor(c.Attribute); {
	case computed == nil && !p.store.held(c.Attribute):
		return step{set: list(nil), exact: true}
	case computed != nil && computed.volatile:
		return step{}
	}
	name := indexName{c.Attribute, purposeOf(c)}
	switch x := p.store.indexes.find(name).(type) {
	case *orderedIndex:
		within, exact := x.bound(c.Value, c.Kind == match.AtLeast)
		return step{within, exact, name.purpose.String()}
	case *keyedIndex:
		found, exact := p.lookUp(x, name.purpose, c)
		return step{found, exact, name.purpose.String()}
	}
	if len(p.wanted) < maxNewIndexes && !slices.Contains(p.wanted, name) && !p.store.indexes.tooLarge[name] {
		p.wanted = append(p.wanted, name)
	}
	return step{}
}

func purposeOf(c *match.Condition) purpose {
	switch {
	case c.Kind == match.Equal:
		return forEquality
	case c.Kind == match.AtLeast || c.Kind == match.AtMost:
		return forRanges
	case slices.ContainsFunc(c.Parts, func(part directory.Part) bool { return len(part.Text) >= 3 }):
		return forSubstrings
	}
	return forPresence
}

func (p *planner) lookUp(x *keyedIndex, use purpose, c *match.Condition) (found set, exact bool) {
	keys := make([]uint64, 0, 64)
	switch use {
	case forEquality:
		keys = append(keys, maphash.String(p.store.indexes.seed, c.Value))
		for _, value := range c.More {
			keys = append(keys, maphash.String(p.store.indexes.seed, value))
		}
		slices.Sort(keys)
		return x.lookup(slices.Compact(keys)...), true
	case forSubstrings:
		for _, part := range c.Parts {
			keys = appendTrigrams(keys, part.Text)
		}
		slices.Sort(keys)
		members := make([]set, 0, 64)
		for _, key := range slices.Compact(keys) {
			members = append(members, x.lookup(key))
		}
		return intersect(members)[:min(len(members), trigramsUsed)], false
	default:
		return x.lookup(presenceKey), c.Kind == match.Present
	}
}
