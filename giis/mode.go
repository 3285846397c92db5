package giis

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is how an index answers for its children.
type Mode string

// The modes.
const (
	// Mirror keeps a local, indexed copy of every child, and refreshes it unasked.
	Mirror Mode = "mirror"
	// Cache copies a child when a search needs it, and keeps the copy for a TTL.
	Cache Mode = "cache"
	// Chain passes each search on to the children that it concerns.
	Chain Mode = "chain"
	// Referral tells the client which children to ask.
	Referral Mode = "referral"
	// Names holds one entry for each child, which says where it is.
	Names Mode = "names"
	// EGIIS is Names for ARC's clients, which expect a base search of the index to
	// return its children.
	EGIIS Mode = "egiis"
)

// Modes lists the modes, the default first.
func Modes() []Mode { return []Mode{Mirror, Cache, Chain, Referral, Names, EGIIS} }

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(strings.ToLower(name)); slices.Contains(Modes(), mode) {
		return mode, nil
	}
	return "", fmt.Errorf("%q is not one of the modes %v", name, Modes())
}

// HoldsEntries reports whether all that an index serves is in its own store.
func (m Mode) HoldsEntries() bool { return m != Chain && m != Referral }

func (m Mode) copies() bool { return m == Mirror || m == Cache }
func (m Mode) lists() bool  { return m == Names || m == EGIIS }
