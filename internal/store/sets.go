package store

import (
	"math"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/gridinfo/gridinfo/directory"
)

// A set of slots is a window on the indexes, valid only under the store's lock.
// A plan lists its smallest set and asks the others about each slot, so a
// search costs what its most selective term costs.
type set interface {
	// size estimates how long the list would be.
	size() int
	// appendTo lists the slots in any order, some perhaps twice.
	appendTo(dst []uint32) []uint32
	has(slot uint32) bool
}

// list is a set of slots in rising order.
type list []uint32

func (l list) size() int                      { return len(l) }
func (l list) appendTo(dst []uint32) []uint32 { return append(dst, l...) }

func (l list) has(slot uint32) bool {
	_, found := slices.BinarySearch(l, slot)
	return found
}

type bitmap struct{ slots *roaring.Bitmap }

func (b bitmap) size() int            { return int(b.slots.GetCardinality()) }
func (b bitmap) has(slot uint32) bool { return b.slots.Contains(slot) }

func (b bitmap) appendTo(dst []uint32) []uint32 {
	n := b.size()
	dst = slices.Grow(dst, n)
	tail := dst[len(dst) : len(dst)+n]
	b.slots.ToExistingArray(&tail)
	return dst[:len(dst)+n]
}

// scope is the part of the tree that a search covers.
type scope struct {
	tree  tree
	base  uint32
	reach directory.Scope
}

func (s *scope) size() int {
	switch s.reach {
	case directory.ScopeBase:
		return 1
	case directory.ScopeOne:
		// Children are counted only while that is cheaper than a wrong guess.
		n := 0
		for slot := s.tree[s.base].firstChild; slot != root; slot = s.tree[slot].next {
			if n++; n > 1024 {
				return int(s.tree[s.base].descendants)
			}
		}
		return n
	case directory.ScopeChildren:
		return int(s.tree[s.base].descendants)
	default:
		return int(s.tree[s.base].descendants) + 1
	}
}

func (s *scope) appendTo(dst []uint32) []uint32 {
	switch s.reach {
	case directory.ScopeBase:
		return append(dst, s.base)
	case directory.ScopeOne:
		return s.tree.appendChildren(dst, s.base)
	case directory.ScopeChildren:
		return s.tree.appendDescendants(dst, s.base)
	default:
		return s.tree.appendDescendants(append(dst, s.base), s.base)
	}
}

func (s *scope) has(slot uint32) bool {
	switch {
	case slot == s.base:
		return s.reach == directory.ScopeBase || s.reach == directory.ScopeSubtree
	case s.reach == directory.ScopeOne:
		return s.tree[slot].parent == s.base
	}
	return s.reach != directory.ScopeBase && s.tree.within(slot, s.base)
}

// complement is every entry that is not in a set.
type complement struct {
	everything, without set
}

func (c *complement) size() int            { return c.everything.size() }
func (c *complement) has(slot uint32) bool { return !c.without.has(slot) }

func (c *complement) appendTo(dst []uint32) []uint32 {
	return keepFrom(c.everything.appendTo(dst), len(dst), c)
}

// keepFrom removes from slots[start:] whatever is not in s.
func keepFrom(slots []uint32, start int, s set) []uint32 {
	kept := slots[:start]
	for _, slot := range slots[start:] {
		if s.has(slot) {
			kept = append(kept, slot)
		}
	}
	return kept
}

type sizedSet struct {
	set
	n int
}

// intersection has its smallest member first.
type intersection []sizedSet

func intersect(members []set) intersection {
	sized := make(intersection, len(members))
	for i, member := range members {
		sized[i] = sizedSet{member, member.size()}
	}
	slices.SortStableFunc(sized, func(a, b sizedSet) int { return a.n - b.n })
	return sized
}

func (in intersection) size() int { return in[0].n }

func (in intersection) appendTo(dst []uint32) []uint32 {
	start := len(dst)
	dst = in[0].appendTo(dst)
	for _, member := range in[1:] {
		dst = keepFrom(dst, start, member.set)
	}
	return dst
}

func (in intersection) has(slot uint32) bool {
	for _, member := range in {
		if !member.has(slot) {
			return false
		}
	}
	return true
}

type union struct {
	members []set
	n       int
	// probes counts the work spent asking members one by one. When that has cost
	// as much as listing them would, they are listed, once.
	probes int
}

func unite(members []set) set {
	if len(members) == 1 {
		return members[0]
	}
	u := &union{members: members}
	for _, member := range members {
		u.n += min(member.size(), math.MaxInt-u.n)
	}
	return u
}

func (u *union) size() int { return u.n }

func (u *union) appendTo(dst []uint32) []uint32 {
	for _, member := range u.members {
		dst = member.appendTo(dst)
	}
	return dst
}

func (u *union) has(slot uint32) bool {
	if u.probes += len(u.members); u.probes > u.n && len(u.members) > 4 {
		u.members = []set{list(sortSlots(u.appendTo(nil)))}
	}
	return slices.ContainsFunc(u.members, func(member set) bool { return member.has(slot) })
}

// sortSlots puts slots in rising order, each once.
func sortSlots(slots []uint32) []uint32 {
	if slices.IsSorted(slots) {
		return slices.Compact(slots)
	}
	words := int(slices.Max(slots))/64 + 1
	if len(slots) < words/8 {
		slices.Sort(slots)
		return slices.Compact(slots)
	}
	// So many slots sort faster as bits.
	marks := make([]uint64, words)
	for _, slot := range slots {
		marks[slot/64] |= 1 << (slot % 64)
	}
	slots = slots[:0]
	for i, word := range marks {
		for ; word != 0; word &= word - 1 {
			slots = append(slots, uint32(i*64+bits.TrailingZeros64(word)))
		}
	}
	return slots
}
