package store

import (
	"github.com/gridinfo/gridinfo/directory"
)

// insert gives a new DN a slot, beneath parents that it makes up as needed.
func (s *Store) insert(dn directory.DN, c claim) uint32 {
	above := dn.Parent()
	parent, exists := s.byKey.Get(above.Key())
	if !exists {
		parent = s.insert(above, s.makeUp(above))
	}
	slot := s.allocateAfter(parent)
	s.byKey.Set(dn.Key(), slot)
	s.tree.attach(slot, parent)
	s.show(slot, c)
	return slot
}

// allocateAfter takes the lowest free slot that keeps parents before children.
func (s *Store) allocateAfter(parent uint32) uint32 {
	if next := s.free.NextValue(parent); next >= 0 {
		s.free.Remove(uint32(next))
		return uint32(next)
	}
	s.versions, s.tree = append(s.versions, version{}), append(s.tree, link{})
	return uint32(len(s.versions) - 1)
}

// remove frees a leaf's slot, and those of the made-up parents that only it
// needed.
func (s *Store) remove(slot uint32) {
	parent := s.tree[slot].parent
	s.byKey.Delete(s.versions[slot].entry.DN().Key())
	s.tick()
	s.swap(slot, version{})
	s.tree.detach(slot)
	s.free.Add(slot)
	if parent != root && s.versions[parent].owner == nil && s.tree[parent].descendants == 0 {
		s.remove(parent)
	}
}

// show makes a claim the slot's visible one.
func (s *Store) show(slot uint32, c claim) {
	next := s.versions[slot]
	if next.claim == c {
		// The bytes are the same, but the source may hold another copy of them.
		s.versions[slot].claim = c
		return
	}
	s.tick()
	if next.entry.IsZero() {
		next.born, next.created = s.clock, s.now.Unix()
	}
	next.claim, next.changed, next.modified = c, s.clock, s.now.Unix()
	s.swap(slot, next)
}

func (s *Store) tick() { s.clock = max(s.clock+1, uint64(s.now.UnixMicro())) }

// swap changes a slot's version, and with it the counts, the indexes and the feed.
func (s *Store) swap(slot uint32, next version) {
	current := &s.versions[slot]
	s.count(current.entry, -1)
	s.count(next.entry, +1)
	s.reindex(slot, current, &next)
	if next.owner == nil && !next.entry.IsZero() {
		s.madeUp.Add(slot)
	} else if current.owner == nil && !current.entry.IsZero() {
		s.madeUp.Remove(slot)
	}
	hasChildren := s.tree[slot].firstChild != root
	s.feed.record(delta{s.clock, view{*current, hasChildren}, view{next, hasChildren}}, max(minFeedBytes, s.bytes/2))
	*current = next
}

func (s *Store) count(e directory.Entry, sign int) {
	if e.IsZero() {
		return
	}
	s.bytes += sign * e.Size()
	for id := range e.IDs() {
		if missing := int(id) + 1 - len(s.holders); missing > 0 {
			s.holders = append(s.holders, make([]int, missing)...)
		}
		s.holders[id] += sign
	}
}

// makeUp returns a parent that no source gave.
func (s *Store) makeUp(dn directory.DN) claim {
	return claim{entry: s.builder.Container(s.schema, dn)}
}
