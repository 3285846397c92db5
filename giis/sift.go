package giis

import (
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/gridinfo/gridinfo/directory"
)

// sift leaves out what lies in another child's subtree, and the index's own
// entries when they have come back round a loop.
func (c *Children) sift(m *member, entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
	marker := c.gris.Schema().Attribute(directory.IndexIDAttribute).ID
	loopsChanged := false
	for _, entry := range entries {
		dn := entry.DN()
		loops := len(m.loops)
		m.loops = slices.DeleteFunc(m.loops, dn.Equal)
		for id := range entry.Lookup(marker).Values() {
			if id == c.id {
				m.loops = append(m.loops, dn)
				report(directory.Finding{DN: dn.String(), Cause: "this is the index itself, through a loop; subtree dropped"})
			}
		}
		loopsChanged = loopsChanged || len(m.loops) != loops
		// Noted before the roster is read, so that Set sees it or this sees its roster.
		if m.Merged {
			word, bit := m.branchOf(dn)
			word.Or(bit)
		}
	}
	if loopsChanged {
		// A batch of changes need not hold what lies beneath the loop's root. The copy
		// is locked until this sifting is over.
		go c.republish(func(other *member) bool { return other == m })
	}
	roster := c.current.Load()
	if len(m.loops) == 0 && !m.Merged {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry directory.Entry) bool {
		if roster.trespasses(m, entry.DN()) {
			report(directory.Finding{DN: entry.DN().String(), Cause: "another child holds this subtree; entry hidden"})
			return true
		}
		return slices.ContainsFunc(m.loops, entry.DN().Within)
	})
}

// mayHaveEntriesIn spares a copy a sifting whenever an unrelated child joins.
func (m *member) mayHaveEntriesIn(subtree directory.DN) bool {
	word, bit := m.branchOf(subtree)
	return word.Load()&bit != 0
}

// branchOf returns the bit for dn's ancestor directly beneath Mount.
func (m *member) branchOf(dn directory.DN) (word *atomic.Uint64, bit uint64) {
	for len(dn.Parent().Key()) > len(m.Mount.Key()) {
		dn = dn.Parent()
	}
	hash := xxhash.Sum64String(dn.Key())
	return &m.branches[hash/64%uint64(len(m.branches))], 1 << (hash % 64)
}
