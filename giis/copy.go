package giis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
)

// copyOptions makes a child a provider like any other, so that the GRIS does
// the caching, the diffing and the grace period for both.
func (c *Children) copyOptions(m *member) gris.SourceOptions {
	options := c.copying
	options.Name, options.Rank, options.Namespace = m.Name, m.Rank, []directory.DN{m.Mount}
	options.TTL, options.Wait, options.Background = m.Period, m.Deadline, c.mode == Mirror
	options.Provider = gris.ProviderFunc(func(ctx context.Context, out *directory.Edition) error {
		return c.pull(ctx, m, out)
	})
	options.Sift = func(entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
		if entries = c.sift(m, entries, report); c.copying.Sift == nil {
			return entries
		}
		return c.copying.Sift(entries, report)
	}
	return options
}

func (c *Children) pull(ctx context.Context, m *member, out *directory.Edition) error {
	q := directory.Query{
		Base: m.Suffix, Scope: directory.ScopeSubtree, Attributes: []string{"*", directory.IndexIDAttribute},
		SizeLimit: m.SizeLimit, Patience: directory.PatienceWithin(m.Deadline), Via: []string{c.id},
	}
	if m.Filter != nil {
		q.Filter = *m.Filter
	}
	err := m.client.Pull(ctx, &q, out, func(d *directory.Draft) bool { return m.move(d, out) })
	switch code := directory.ResultOf(err).Code; {
	case code == directory.SizeLimitExceeded:
		out.Missing(directory.Gap{Source: "part of " + m.Name, Reason: err.Error()})
	case code == directory.NoSuchObject && m.Optional && out.Serving == 0:
	case code == directory.NoSuchObject:
		return m.lacksSuffix()
	case err != nil:
		return err
	case len(out.Entries()) == 0 && len(out.Gaps()) > 0:
		// The child has just started, or lost everything. The old copy is better.
		return errors.New(out.Gaps()[0].String())
	}
	return nil
}

func (c *Child) lacksSuffix() error { return fmt.Errorf("it has no entry %s", c.Suffix) }

// move gives one of the child's entries its local DN, or returns false.
func (c *Child) move(d *directory.Draft, out *directory.Edition) bool {
	there, err := directory.ParseDN(out.Schema(), d.DN)
	if err != nil {
		return true // The edition reports it.
	}
	switch dn, allowed := c.here(there); {
	case c.echoes(there):
		out.Report(directory.Finding{DN: d.DN, Cause: "it has been through this index before" + directory.RecordDropped})
	case allowed:
		d.DN = dn.String()
		return true
	case !dn.Equal(c.Mount):
		out.Report(directory.Finding{DN: d.DN, Cause: "it lies outside the child's suffix" + directory.RecordDropped})
	}
	return false
}

// noteBranches spares the copy a sifting whenever an unrelated child joins.
func (m *member) noteBranches(entries []directory.Entry) {
	branches := map[string]bool{}
	for _, entry := range entries {
		branches[m.branchOf(entry.DN())] = true
	}
	m.branches.Store(&branches)
}

func (m *member) mayHaveEntriesIn(subtree directory.DN) bool {
	branches := m.branches.Load()
	return branches != nil && (*branches)[m.branchOf(subtree)]
}

func (c *Child) branchOf(dn directory.DN) string {
	for len(dn.Parent().Key()) > len(c.Mount.Key()) {
		dn = dn.Parent()
	}
	return dn.Key()
}

// sift leaves out what lies in another child's subtree, and the index's own
// entries when they have come back round a loop.
func (c *Children) sift(m *member, entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
	marker := c.gris.Schema().Attribute(directory.IndexIDAttribute).ID
	var echoes []directory.DN
	for _, entry := range entries {
		for id := range entry.Lookup(marker).Values() {
			if id == c.id {
				echoes = append(echoes, entry.DN())
				report(directory.Finding{DN: entry.DN().String(), Cause: "this is the index itself, through a loop; subtree dropped"})
			}
		}
	}
	// Noted before the roster is read, so that Set sees them or this sees its roster.
	if m.Merged {
		m.noteBranches(entries)
	}
	roster := c.current.Load()
	if len(echoes) == 0 && !m.Merged {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry directory.Entry) bool {
		if roster.trespasses(m, entry.DN()) {
			report(directory.Finding{DN: entry.DN().String(), Cause: "another child holds this subtree; entry hidden"})
			return true
		}
		return slices.ContainsFunc(echoes, entry.DN().Within)
	})
}
