package store

import (
	"math"
	"sort"

	"github.com/tidwall/btree"

	"github.com/gridinfo/gridinfo/schema"
)

// An orderedIndex answers ranges in two ways. The tree lists the slots in a
// range; the column tells whether a given slot is in it, which is how a
// scheduler's second and third range are tested without touching an entry.
type orderedIndex struct {
	rule   *schema.Rule
	tree   *btree.BTreeG[ranked]
	column []uint64
	// vague counts the slots whose column does not settle a comparison.
	vague int
}

type ranked struct {
	rank uint64
	slot uint32
}

// Marks in the column, outside the range of ranks.
const (
	noValue       uint64 = 0
	severalValues uint64 = math.MaxUint64
)

func newOrderedIndex(rule *schema.Rule) *orderedIndex {
	less := func(a, b ranked) bool { return a.rank < b.rank || a.rank == b.rank && a.slot < b.slot }
	return &orderedIndex{rule: rule, tree: btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

// each applies change to the rank of every value. It returns the slot's mark in
// the column, and 1 if that is vague.
func (x *orderedIndex) each(slot uint32, values []string, change func(ranked) (ranked, bool)) (mark uint64, vague int) {
	for _, value := range values {
		normal, valid := x.rule.Normalize(value)
		if !valid {
			continue
		}
		rank, exact := x.rule.Rank(normal)
		change(ranked{rank, slot})
		if mark != noValue {
			rank, exact = severalValues, false
		}
		if mark = rank; !exact {
			vague = 1
		}
	}
	return mark, vague
}

func (x *orderedIndex) add(slot uint32, values []string) {
	if missing := int(slot) + 1 - len(x.column); missing > 0 {
		x.column = append(x.column, make([]uint64, missing)...)
	}
	mark, vague := x.each(slot, values, x.tree.Set)
	x.column[slot], x.vague = mark, x.vague+vague
}

func (x *orderedIndex) remove(slot uint32, values []string) {
	_, vague := x.each(slot, values, x.tree.Delete)
	x.column[slot], x.vague = noValue, x.vague-vague
}

func (x *orderedIndex) bytes() int { return 32*x.tree.Len() + 8*cap(x.column) }

// position estimates how many values lie below rank.
func (x *orderedIndex) position(rank uint64) int {
	const step = 16
	switch rank {
	case noValue + 1:
		return 0
	case severalValues:
		return x.tree.Len()
	}
	return step * sort.Search(x.tree.Len()/step, func(i int) bool {
		item, _ := x.tree.GetAt(i*step + step/2)
		return item.rank >= rank
	})
}

// A span is the slots with a rank from low to high, both included.
type span struct {
	index     *orderedIndex
	low, high uint64
}

// bound returns the span on one side of a value, and whether it is exact.
func (x *orderedIndex) bound(normal string, atLeast bool) (*span, bool) {
	rank, exact := x.rule.Rank(normal)
	if atLeast {
		return &span{x, rank, severalValues - 1}, exact && x.vague == 0
	}
	return &span{x, noValue + 1, rank}, exact && x.vague == 0
}

// narrow makes s the intersection of both, if one span can be that. It cannot
// when an entry might meet each bound with a different value.
func (s *span) narrow(other *span) bool {
	if s.index != other.index || s.index.vague > 0 {
		return false
	}
	s.low, s.high = max(s.low, other.low), min(s.high, other.high)
	return true
}

func (s *span) size() int { return max(0, s.index.position(s.high+1)-s.index.position(s.low)) }

func (s *span) appendTo(dst []uint32) []uint32 {
	s.index.tree.Ascend(ranked{rank: s.low}, func(item ranked) bool {
		if item.rank <= s.high {
			dst = append(dst, item.slot)
		}
		return item.rank <= s.high
	})
	return dst
}

func (s *span) has(slot uint32) bool {
	if int(slot) >= len(s.index.column) {
		return false
	}
	mark := s.index.column[slot]
	return s.low <= mark && mark <= s.high || mark == severalValues
}
