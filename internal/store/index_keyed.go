package store

import (
	"hash/maphash"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/gridinfo/gridinfo/schema"
)

// A keyedIndex finds the slots that have a key. What the keys of a value are
// makes it an index of classes, presence, equality or substrings.
type keyedIndex struct {
	appendKeys func(dst []uint64, value string) []uint64
	// postings holds a slot, or with the shared bit a position in bitmaps. Most
	// keys are identifiers with one slot, and cost no object this way.
	postings map[uint64]uint32
	bitmaps  []*roaring.Bitmap
	spare    []uint32
	members  int
	keys     []uint64
}

const shared uint32 = 1 << 31

func newKeyedIndex(appendKeys func(dst []uint64, value string) []uint64) *keyedIndex {
	return &keyedIndex{appendKeys: appendKeys, postings: map[uint64]uint32{}}
}

func (x *keyedIndex) keysOf(values []string) []uint64 {
	x.keys = x.keys[:0]
	for _, value := range values {
		x.keys = x.appendKeys(x.keys, value)
	}
	return x.keys
}

func (x *keyedIndex) add(slot uint32, values []string) {
	for _, key := range x.keysOf(values) {
		switch posting, exists := x.postings[key]; {
		case !exists:
			x.postings[key] = slot
		case posting&shared != 0:
			if x.bitmaps[posting&^shared].CheckedAdd(slot) {
				x.members++
			}
		case posting != slot:
			x.postings[key] = shared | x.keep(roaring.BitmapOf(posting, slot))
			x.members += 2
		}
	}
}

func (x *keyedIndex) keep(slots *roaring.Bitmap) uint32 {
	if last := len(x.spare) - 1; last >= 0 {
		position := x.spare[last]
		x.bitmaps[position], x.spare = slots, x.spare[:last]
		return position
	}
	x.bitmaps = append(x.bitmaps, slots)
	return uint32(len(x.bitmaps) - 1)
}

func (x *keyedIndex) remove(slot uint32, values []string) {
	for _, key := range x.keysOf(values) {
		switch posting := x.postings[key]; {
		case posting == slot:
			delete(x.postings, key)
		case posting&shared != 0:
			position := posting &^ shared
			if x.bitmaps[position].CheckedRemove(slot) {
				x.members--
			}
			if x.bitmaps[position].IsEmpty() {
				x.bitmaps[position], x.spare = nil, append(x.spare, position)
				delete(x.postings, key)
			}
		}
	}
}

func (x *keyedIndex) bytes() int {
	return 24*len(x.postings) + 200*len(x.bitmaps) + 2*x.members
}

// lookup returns the slots that have any of the keys.
func (x *keyedIndex) lookup(keys ...uint64) set {
	var lone list
	var members []set
	for _, key := range keys {
		switch posting, exists := x.postings[key]; {
		case !exists:
		case posting&shared == 0:
			lone = append(lone, posting)
		case len(keys) == 1:
			return bitmap{x.bitmaps[posting&^shared]}
		default:
			members = append(members, bitmap{x.bitmaps[posting&^shared]})
		}
	}
	if members == nil {
		return list(sortSlots(lone))
	}
	return unite(append(members, list(sortSlots(lone))))
}

// classKeys are the IDs of a class and of all its superclasses.
func classKeys(s *schema.Schema) func([]uint64, string) []uint64 {
	return func(dst []uint64, value string) []uint64 {
		if class := s.Class(value); class != nil {
			for _, ancestor := range class.Lineage {
				dst = append(dst, uint64(ancestor.ID))
			}
		}
		return dst
	}
}

const presenceKey = 0

func presenceKeys(dst []uint64, _ string) []uint64 { return append(dst, presenceKey) }

// equalityKeys are hashes, and count as exact: with 64 bits and a seed that no
// client knows, a lookup among a million values errs once in 10^13.
func equalityKeys(rule *schema.Rule, seed maphash.Seed) func([]uint64, string) []uint64 {
	return func(dst []uint64, value string) []uint64 {
		if normal, valid := rule.Normalize(value); valid {
			dst = append(dst, maphash.String(seed, normal))
		}
		return dst
	}
}

func substringKeys(rule *schema.Rule) func([]uint64, string) []uint64 {
	return func(dst []uint64, value string) []uint64 {
		normal, _ := rule.Normalize(value)
		return appendTrigrams(dst, normal)
	}
}

func appendTrigrams(dst []uint64, text string) []uint64 {
	for i := 2; i < len(text); i++ {
		dst = append(dst, uint64(text[i-2])<<16|uint64(text[i-1])<<8|uint64(text[i]))
	}
	return dst
}
