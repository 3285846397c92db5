package giis

import (
	"context"
	"errors"
	"fmt"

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
	if c.mode == Mirror {
		options.Streamer = gris.StreamerFunc(func(ctx context.Context, out directory.Feed) error { return c.follow(ctx, m, out) })
	}
	options.Sift = func(entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
		if entries = c.sift(m, entries, report); c.copying.Sift == nil {
			return entries
		}
		return c.copying.Sift(entries, report)
	}
	return options
}

// queryFor returns the query whose answer is the copy.
func (c *Children) queryFor(m *member) directory.Query {
	q := directory.Query{
		Base: m.Suffix, Scope: directory.ScopeSubtree, Attributes: []string{"*", directory.IndexIDAttribute},
		SizeLimit: m.SizeLimit, Patience: directory.PatienceWithin(m.Deadline), Via: []string{c.id},
	}
	if m.View == nil {
		return q
	}
	if q.Filter = m.View.Filter; len(m.View.Attributes) > 0 {
		q.Attributes = append([]string{"objectClass", directory.IndexIDAttribute}, m.View.Attributes...)
	}
	return q
}

func (c *Children) pull(ctx context.Context, m *member, out *directory.Edition) error {
	q := c.queryFor(m)
	err := m.client.Pull(ctx, &q, out, func(d *directory.Draft) bool { return m.move(d, out) })
	switch code := directory.ResultOf(err).Code; {
	case code == directory.SizeLimitExceeded:
		out.Missing(directory.Gap{Source: "part of " + m.Name, Reason: err.Error()})
	case code == directory.NoSuchObject && m.Optional && out.Serving == 0:
	case code == directory.NoSuchObject:
		return m.lacksSuffix()
	case err != nil:
		return err
	}
	return onlyGaps(out)
}

// onlyGaps fails a copy of a child that has just started, or lost everything. The
// old copy is better.
func onlyGaps(whole *directory.Edition) error {
	if len(whole.Entries()) == 0 && len(whole.Gaps()) > 0 {
		return errors.New(whole.Gaps()[0].String())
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
