package giis

import (
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
)

// A Child is a subtree of any LDAP server, and the place where it appears here.
// Children are compared with ==, and one that differs in anything is another.
type Child struct {
	// Name is what people know the child by, and URL where referrals send them.
	Name string
	URL  grip.URL
	// Address is the "host:port" to dial.
	Address string
	// Suffix is the root of the subtree at the child, and Mount its DN here.
	Suffix, Mount directory.DN
	// Merged says that Mount is shared with others and is not the child's own:
	// the child's root entry is left out, and so is anything that it has inside
	// the Mount of a child that is not merged.
	Merged bool
	// Rank decides between children that have the same DN: the lowest wins.
	Rank int64

	// Deadline is how long a search waits for the child.
	Deadline time.Duration
	// Period is how long a copy of the child holds.
	Period time.Duration
	// SizeLimit, unless zero, is the most entries to ask for.
	SizeLimit int

	// View, if set, limits what is copied.
	View *View
	// Reach, if set, is the root of all that a copy accepts, for a child that
	// answers with entries from outside Suffix. It is then Reach that is moved to
	// Mount.
	Reach directory.DN
	// Echo, if set, is an RDN that only this index gives. A copy leaves out the
	// entries that have it already, as they have come round a loop.
	Echo directory.DN
	// Optional says that it is no failure for the child never to have had Suffix.
	Optional bool
}

// A View is the part of a child that is copied.
type View struct {
	Filter directory.Filter
	// Attributes, unless empty, are all that entries keep besides their classes and names.
	Attributes []string
}

// localRDN names a GRIS that speaks only for itself. As in MDS-2, it gives way
// to the name of the index.
const localRDN = "Mds-Vo-name=local"

// placeUnder sets where a child appears beneath an index.
func (c *Child) placeUnder(index directory.DN) {
	c.Mount, c.Merged = c.Suffix.RDN().Under(index), c.Suffix.RDN().Key() == localRDN
	if c.Merged {
		c.Mount = index
	}
}

// here returns the local DN of one of the child's entries, or false if the
// child may not publish it.
func (c *Child) here(there directory.DN) (directory.DN, bool) {
	root := c.Suffix
	if !c.Reach.IsRoot() {
		root = c.Reach
	}
	dn, within := there.Move(root, c.Mount)
	return dn, within && (!c.Merged || !dn.Equal(c.Mount))
}

func (c *Child) echoes(there directory.DN) bool {
	for ; !c.Echo.IsRoot() && !there.IsRoot(); there = there.Parent() {
		if there.RDN().Equal(c.Echo) {
			return true
		}
	}
	return false
}

// translate returns the query as the child must be asked, or false if none of
// the child's entries can be in its scope.
func (c *Child) translate(q *directory.Query) (directory.Query, bool) {
	asked := *q
	if base, inside := q.Base.Move(c.Mount, c.Suffix); inside {
		asked.Base = base
		return asked, !c.Merged || q.Scope != directory.ScopeBase || !q.Base.Equal(c.Mount)
	}
	asked.Base, asked.Scope = c.Suffix, directory.ScopeSubtree
	if q.Scope == directory.ScopeOne {
		asked.Scope = directory.ScopeBase
		return asked, !c.Merged && q.Covers(c.Mount)
	}
	return asked, q.Covers(c.Mount)
}
