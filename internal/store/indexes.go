package store

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/gridinfo/gridinfo/schema"
)

// minIndexBudget is the memory that indexes may take in a small store. In a
// large one they may take half of what the entries do.
const minIndexBudget = 64 << 20

// An index follows the values of one attribute. A slot's values are always
// added and removed all together.
type index interface {
	add(slot uint32, values []string)
	remove(slot uint32, values []string)
	bytes() int
}

type purpose uint8

const (
	forPresence purpose = iota
	forEquality
	forSubstrings
	forRanges
)

func (p purpose) String() string {
	return [...]string{"presence", "equality", "substring", "range"}[p]
}

type indexName struct {
	attribute *schema.Attribute
	purpose   purpose
}

type namedIndex struct {
	indexName
	index
	// lastUsed is how many indexes had been built when a plan last used this one.
	lastUsed atomic.Int64
}

// indexes is the class index and the others that searches have needed.
type indexes struct {
	seed    maphash.Seed
	classes *keyedIndex
	built   []*namedIndex
	builds  int64
	// tooLarge holds the indexes that alone would exceed the budget.
	tooLarge      map[indexName]bool
	minBudget     int
	before, after []string
}

func newIndexes(s *schema.Schema) indexes {
	return indexes{
		seed:      maphash.MakeSeed(),
		classes:   newKeyedIndex(classKeys(s)),
		tooLarge:  map[indexName]bool{},
		minBudget: minIndexBudget,
	}
}

func (x *indexes) find(name indexName) index {
	for _, built := range x.built {
		if built.indexName == name {
			if built.lastUsed.Load() != x.builds {
				built.lastUsed.Store(x.builds)
			}
			return built.index
		}
	}
	return nil
}

func (x *indexes) newIndex(name indexName) index {
	switch name.purpose {
	case forEquality:
		return newKeyedIndex(equalityKeys(name.attribute.Equality, x.seed))
	case forSubstrings:
		return newKeyedIndex(substringKeys(name.attribute.Substring))
	case forRanges:
		return newOrderedIndex(name.attribute.Ordering)
	default:
		return newKeyedIndex(presenceKeys)
	}
}

// appendValues appends a version's values of an attribute and its subtypes.
func (s *Store) appendValues(dst []string, kind *schema.Attribute, v *version) []string {
	if v.entry.IsZero() {
		return dst
	}
	if kind.Operational {
		if c := s.computedFor(kind); c != nil {
			if value := c.value(view{version: *v}); value != "" {
				dst = append(dst, value)
			}
			return dst
		}
	}
	for _, id := range kind.Family() {
		for value := range v.entry.Lookup(id).Values() {
			dst = append(dst, value)
		}
	}
	return dst
}

// reindex updates the indexes whose attribute differs between two versions.
func (s *Store) reindex(slot uint32, current, next *version) {
	x := &s.indexes
	update := func(kind *schema.Attribute, target index) {
		x.before, x.after = s.appendValues(x.before[:0], kind, current), s.appendValues(x.after[:0], kind, next)
		if slices.Equal(x.before, x.after) {
			return
		}
		if len(x.before) > 0 {
			target.remove(slot, x.before)
		}
		if len(x.after) > 0 {
			target.add(slot, x.after)
		}
	}
	update(s.schema.ObjectClass, x.classes)
	for _, built := range x.built {
		update(built.attribute, built.index)
	}
}

// buildIndexes makes the named indexes in one pass over the entries. Writers
// wait for it, and searches do not.
func (s *Store) buildIndexes(names []indexName) {
	s.writing.Lock()
	defer s.writing.Unlock()
	var fresh []*namedIndex
	for _, name := range names {
		// Another search may have built it while this one waited.
		if s.indexes.find(name) == nil && !s.indexes.tooLarge[name] {
			fresh = append(fresh, &namedIndex{indexName: name, index: s.indexes.newIndex(name)})
		}
	}
	var values []string
	for slot := 0; slot < len(s.versions) && len(fresh) > 0; slot++ {
		for _, x := range fresh {
			if values = s.appendValues(values[:0], x.attribute, &s.versions[slot]); len(values) > 0 {
				x.add(uint32(slot), values)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.indexes.adopt(fresh, max(s.indexes.minBudget, s.bytes/2))
}

// adopt puts new indexes to use, and drops the longest unused beyond budget.
func (x *indexes) adopt(fresh []*namedIndex, budget int) {
	x.builds++
	for _, built := range fresh {
		if built.bytes() > budget {
			x.tooLarge[built.indexName] = true
			continue
		}
		built.lastUsed.Store(x.builds)
		x.built = append(x.built, built)
	}
	slices.SortStableFunc(x.built, func(a, b *namedIndex) int { return int(b.lastUsed.Load() - a.lastUsed.Load()) })
	for i, built := range x.built {
		if budget -= built.bytes(); budget < 0 || i == maxIndexes {
			x.built = slices.Delete(x.built, i, len(x.built))
			return
		}
	}
}

// maxIndexes bounds the work that every change of an entry causes.
const maxIndexes = 256
