// Package store holds entries in memory and searches them.
//
// Every entry has a slot, a small number that indexes use in its place. The
// invariants:
//
//   - Each DN shows one entry, that of the source with the lowest rank.
//   - Every entry has a parent, made up if need be, and the parent has the
//     lower slot. Slot order is therefore an order with parents first.
//   - A search holds the lock to choose candidates and to fetch each batch,
//     never to test or send them, so a stalled client blocks nobody.
//   - There are no snapshots. An entry that matches throughout a search comes
//     back exactly once, as one whole version.
package store

import (
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/keymap"
	"github.com/gridinfo/gridinfo/schema"
)

// A Store is a tree of entries owned by sources.
type Store struct {
	// Gate, if set before use, sees entries before they are published, and may hold
	// them back. done is called when they are.
	Gate func(entries []directory.Entry) (done func())

	schema   *schema.Schema
	computed []computed

	// writing is taken before mu by whoever changes anything. Its holder may
	// read without mu, which lets an index be built while searches go on.
	writing sync.Mutex
	builder directory.Builder
	now     time.Time

	mu sync.RWMutex
	// clock rises with every change, so that a search can tell what happened after
	// it chose its candidates. It keeps up with the time in microseconds.
	clock    uint64
	versions []version
	tree     tree
	byKey    *keymap.Map
	free     *roaring.Bitmap
	// madeUp holds the slots of parents that no source gave.
	madeUp *roaring.Bitmap
	// shadowed holds the claims to a slot that lost to the visible one.
	shadowed map[uint32][]claim
	// holders counts the entries that have each attribute type.
	holders []int
	bytes   int
	indexes indexes
	feed    feed
}

// A claim is a source's entry for one DN. A made-up parent has no owner.
type claim struct {
	entry directory.Entry
	owner *Source
}

// A version is what a slot shows. A free slot has the zero version.
type version struct {
	claim
	// born and changed are readings of the store's clock.
	born, changed uint64
	// created and modified are Unix times.
	created, modified int64
}

// root is the slot of the empty DN, which has no entry.
const root uint32 = 0

// New returns an empty store.
func New(s *schema.Schema) *Store {
	store := &Store{
		schema:   s,
		computed: computedAttributes(s),
		versions: make([]version, 1),
		tree:     make(tree, 1),
		byKey:    keymap.New(0),
		free:     roaring.New(),
		madeUp:   roaring.New(),
		clock:    uint64(time.Now().UnixMicro()),
		shadowed: map[uint32][]claim{},
		indexes:  newIndexes(s),
	}
	store.byKey.Set("", root)
	return store
}

// Len returns the number of entries.
func (s *Store) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return int(s.tree[root].descendants)
}

// Suffixes returns the entries at the top of the tree.
func (s *Store) Suffixes() []directory.DN {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var suffixes []directory.DN
	for _, slot := range s.tree.appendChildren(nil, root) {
		suffixes = append(suffixes, s.versions[slot].entry.DN())
	}
	return suffixes
}

// Entries returns every entry, and the hidden ones too, which a removal can reveal.
func (s *Store) Entries() []directory.Entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entries := make([]directory.Entry, 0, s.tree[root].descendants)
	for i := range s.versions {
		if entry := s.versions[i].entry; !entry.IsZero() {
			entries = append(entries, entry)
		}
	}
	for _, losers := range s.shadowed {
		for _, loser := range losers {
			entries = append(entries, loser.entry)
		}
	}
	return entries
}

// UsesAttribute reports whether any entry has the attribute or a subtype.
func (s *Store) UsesAttribute(kind *schema.Attribute) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.held(kind)
}

// UsesClass reports whether any entry is of the class.
func (s *Store) UsesClass(class *schema.Class) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.indexes.classes.lookup(uint64(class.ID)).size() > 0
}

func (s *Store) held(kind *schema.Attribute) bool {
	for _, id := range kind.Family() {
		if int(id) < len(s.holders) && s.holders[id] > 0 {
			return true
		}
	}
	return false
}

// write runs change with both locks. Searches wait, so keep it short.
func (s *Store) write(change func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.now = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.clock
	if change(); s.clock != before {
		s.feed.announce()
	}
}
