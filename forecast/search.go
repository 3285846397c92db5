package forecast

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/fanout"
)

// searchWait is how long a search waits for a link, here or at another server.
// A measurement that takes longer goes on, for the next search.
const searchWait = 10 * time.Second

// chainedMark in a query's Via says that a Service has passed it on. The other
// IDs there are indexes', which do not count.
const chainedMark = "network"

// Search implements directory.Searcher, for bases within Suffix. It refuses a
// search whose base and filter leave an end of a link open.
func (s *Service) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	base := patternOfBase(q.Base)
	if err := s.checkBase(q.Base, base); err != nil {
		return err
	}
	if q.Scope == directory.ScopeBase && base.isOpen() {
		return s.gris.Search(ctx, q, out)
	}
	wanted := patterns{base}.intersect(patternsOf(s.schema, &q.Filter))
	if slices.ContainsFunc(wanted, pattern.isOpen) {
		return s.tooWide()
	}
	var targets []fanout.Target
	for _, p := range wanted {
		l, exists := s.link(s.servers[p.from], s.servers[p.to])
		if !exists || !q.Covers(l.dn) {
			continue
		}
		if q.Explain != nil {
			q.Explain(fmt.Sprintf("asking %s for %s", l.from.name, l))
		}
		targets = append(targets, s.target(q, l))
	}
	return fanout.Ask(ctx, targets, out)
}

// patternOfBase returns the ends that a DN mentions, wherever it does.
func patternOfBase(base directory.DN) pattern {
	var p pattern
	for attribute, value := range base.Pairs() {
		switch attribute {
		case fromAttribute:
			p.from = nameKey(value)
		case toAttribute:
			p.to = nameKey(value)
		}
	}
	return p
}

// checkBase fails unless base is the entry that its ends stand for.
func (s *Service) checkBase(base directory.DN, ends pattern) error {
	nearest := s.dn(s.servers[ends.from], s.servers[ends.to])
	if nearest.Equal(base) {
		return nil
	}
	for !base.Within(nearest) {
		nearest = nearest.Parent()
	}
	return &directory.Error{
		Code: directory.NoSuchObject, MatchedDN: nearest.String(),
		Message: fmt.Sprintf("%s knows no such link; a base search of %s lists the servers that it knows", s.self.name, suffix),
	}
}

func (s *Service) tooWide() error {
	return directory.Errorf(directory.UnwillingToPerform,
		"links are measured on demand and cannot be listed; name both ends of at most %[1]d, "+
			"with the filter (&(%[2]s=%[4]s)(%[3]s=NAME)) or the base %[3]s=NAME,%[2]s=%[4]s,%[5]s; "+
			"a base search of %[5]s lists the names",
		MaxLinks, fromAttribute, toAttribute, s.self.name, suffix)
}

// target returns the place to ask for one link: the server that it starts from.
func (s *Service) target(q *directory.Query, l link) fanout.Target {
	asked := &directory.Query{Base: l.dn, Filter: q.Filter, Attributes: q.Attributes, Patience: q.Patience}
	target := fanout.Target{Name: l.String()}
	switch {
	case l.from == s.self:
		target.Search = func(ctx context.Context, out directory.Sink) error { return s.gris.Search(ctx, asked, out) }
	case slices.Contains(q.Via, chainedMark):
		target.Search = func(context.Context, directory.Sink) error {
			return fmt.Errorf("the question for %s reached %s; check the servers' names and URLs", l.from.name, s.self.name)
		}
	default:
		target.Deadline = q.Wait(searchWait)
		asked.Patience, asked.Via = directory.PatienceWithin(target.Deadline), append(slices.Clip(q.Via), chainedMark)
		target.Search = func(ctx context.Context, out directory.Sink) error {
			return l.from.client.Search(ctx, asked, onlyEntry{out, l.dn})
		}
	}
	return target
}

// onlyEntry keeps another server from answering for more than it was asked.
type onlyEntry struct {
	directory.Sink
	dn directory.DN
}

func (o onlyEntry) Entries(batch []directory.Entry) error {
	if i := slices.IndexFunc(batch, func(e directory.Entry) bool { return e.DN().Equal(o.dn) }); i >= 0 {
		return o.Sink.Entries(batch[i : i+1])
	}
	return nil
}

func (onlyEntry) Referral([]string) error { return nil }
