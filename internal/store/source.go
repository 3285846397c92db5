package store

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/gridinfo/gridinfo/directory"
)

// writeBatch is how many entries change under one hold of the lock.
const writeBatch = 128

// A Source is the named owner of a set of entries. Changes to one
// source must not overlap.
type Source struct {
	store   *Store
	name    string
	rank    int64
	claimed *roaring.Bitmap
	// Partial, if set before use, says that an absent parent is no fault.
	Partial bool

	refreshed, staleSince atomic.Int64
}

// NewSource returns a source with no entries. Where two sources have one DN,
// that with the lower rank is shown, or at equal ranks the first by name.
func (s *Store) NewSource(name string, rank int64) *Source {
	return &Source{store: s, name: name, rank: rank, claimed: roaring.New()}
}

// SetFreshness records when the source last answered, and since when it has
// not, or the zero time. Every entry shows both, yet none changes.
func (src *Source) SetFreshness(refreshed, staleSince time.Time) {
	src.refreshed.Store(refreshed.Unix())
	src.staleSince.Store(staleSince.Unix())
}

// Changes counts what a Replace did to the source's entries.
type Changes struct {
	Added, Modified, Removed int
}

// Replace makes entries, whose DNs must differ, the source's whole content.
// Only what differs is touched, and additions come before removals, so a search
// never finds less than both the old and the new content have.
func (src *Source) Replace(entries []directory.Entry) Changes {
	defer src.store.admit(entries)()
	claimed := roaring.New()
	changes := src.put(entries, claimed)
	changes.Removed, src.claimed = src.drop(roaring.AndNot(src.claimed, claimed)), claimed
	return changes
}

// Update changes some of the source's entries, and removes others.
func (src *Source) Update(put []directory.Entry, remove []directory.DN) Changes {
	s := src.store
	defer s.admit(put)()
	changes, gone := src.put(put, src.claimed), roaring.New()
	s.mu.RLock()
	for _, dn := range remove {
		if slot, exists := s.byKey.Get(dn.Key()); exists && src.claimed.CheckedRemove(slot) {
			gone.Add(slot)
		}
	}
	s.mu.RUnlock()
	changes.Removed = src.drop(gone)
	return changes
}

func (s *Store) admit(entries []directory.Entry) (done func()) {
	if s.Gate == nil || len(entries) == 0 {
		return func() {}
	}
	return s.Gate(entries)
}

// put asserts entries, and adds their slots to claimed.
func (src *Source) put(entries []directory.Entry, claimed *roaring.Bitmap) (changes Changes) {
	for batch := range slices.Chunk(entries, writeBatch) {
		src.store.write(func() {
			for _, entry := range batch {
				slot, before := src.store.assert(claim{entry, src})
				claimed.Add(slot)
				if before.IsZero() {
					changes.Added++
				} else if before != entry {
					changes.Modified++
				}
			}
		})
	}
	return changes
}

// drop withdraws from slots, and returns how many they are.
func (src *Source) drop(slots *roaring.Bitmap) int {
	gone := slots.ToArray()
	// Children go first, or their parents would be made up only to be removed.
	slices.Reverse(gone)
	for batch := range slices.Chunk(gone, writeBatch) {
		src.store.write(func() {
			for _, slot := range batch {
				src.store.withdraw(slot, src)
			}
		})
	}
	return len(gone)
}

// byPrecedence orders claims with the one to show first.
func byPrecedence(a, b claim) int {
	return cmp.Or(cmp.Compare(a.owner.rank, b.owner.rank), strings.Compare(a.owner.name, b.owner.name))
}

// assert records a claim, and returns the entry that its owner had there.
func (s *Store) assert(c claim) (slot uint32, before directory.Entry) {
	dn := c.entry.DN()
	slot, exists := s.byKey.Get(dn.Key())
	if !exists {
		return s.insert(dn, c), before
	}
	visible := s.versions[slot].claim
	switch {
	case visible.owner == c.owner:
		before = visible.entry
	case visible.owner == nil:
	case byPrecedence(visible, c) <= 0:
		before = s.unshadow(slot, c.owner)
		s.shadowed[slot] = append(s.shadowed[slot], c)
		return slot, before
	default:
		s.shadowed[slot] = append(s.shadowed[slot], visible)
	}
	s.show(slot, c)
	return slot, before
}

// withdraw ends a source's claim to a slot.
func (s *Store) withdraw(slot uint32, src *Source) {
	switch waiting := s.shadowed[slot]; {
	case s.versions[slot].owner != src:
		s.unshadow(slot, src)
	case len(waiting) > 0:
		next := slices.MinFunc(waiting, byPrecedence)
		s.unshadow(slot, next.owner)
		s.show(slot, next)
	case s.tree[slot].descendants > 0:
		s.show(slot, s.makeUp(s.versions[slot].entry.DN()))
	default:
		s.remove(slot)
	}
}

// unshadow removes and returns a source's hidden entry, if it has one.
func (s *Store) unshadow(slot uint32, src *Source) directory.Entry {
	waiting := s.shadowed[slot]
	i := slices.IndexFunc(waiting, func(c claim) bool { return c.owner == src })
	if i < 0 {
		return directory.Entry{}
	}
	entry := waiting[i].entry
	if s.shadowed[slot] = slices.Delete(waiting, i, i+1); len(waiting) == 1 {
		delete(s.shadowed, slot)
	}
	return entry
}
