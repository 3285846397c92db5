package store

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/gridinfo/gridinfo/directory"
)

// Findings reports, for each source, the faults that show only beside the other
// sources: entries that another's hide, and entries whose parent nobody gives.
func (s *Store) Findings() map[*Source][]directory.Finding {
	s.mu.RLock()
	defer s.mu.RUnlock()
	findings := map[*Source][]directory.Finding{}
	report := func(c claim, cause string) {
		findings[c.owner] = append(findings[c.owner], directory.Finding{DN: c.entry.DN().String(), Cause: cause})
	}
	for slot, losers := range s.shadowed {
		winner := s.versions[slot].claim
		for _, loser := range losers {
			if loser.entry != winner.entry {
				report(loser, winner.owner.name+" has this DN too and comes first; entry hidden")
			}
		}
	}
	for slot := range roaring.Values(s.madeUp) {
		// A container such as o=grid gets a class of its own, and is no loss.
		child := s.versions[s.tree[slot].firstChild].claim
		if child.owner != nil && !child.owner.Partial && directory.IsStandIn(s.versions[slot].entry) {
			report(child, "no source has this entry's parent; an empty one is served")
		}
	}
	for _, list := range findings {
		slices.SortFunc(list, func(a, b directory.Finding) int { return strings.Compare(a.DN, b.DN) })
	}
	return findings
}
