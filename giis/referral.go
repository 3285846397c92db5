package giis

import (
	"context"

	"github.com/gridinfo/gridinfo/directory"
)

// refer answers with the local entries and the URLs of the children to ask
// (RFC 4511, sections 4.1.10 and 4.5.3).
func (c *Children) refer(ctx context.Context, q *directory.Query, out directory.Sink) error {
	roster := c.current.Load()
	var (
		references directory.Answer
		// owners are the child that holds the base and its replicas.
		owners []string
		// replicas maps a held mount to its place in references.
		replicas = map[string]int{}
	)
	for _, m := range roster.members {
		asked, concerned := m.translate(q)
		if !concerned || roster.trespasses(m, q.Base) {
			continue
		}
		place := m.URL
		place.DN = asked.Base.String()
		url := place.String() + "??" + urlScope(asked.Scope)
		if i, replica := replicas[m.Mount.Key()]; replica {
			references.Referrals[i] = append(references.Referrals[i], url)
			continue
		}
		if !m.Merged && q.Base.Within(m.Mount) {
			owners = append(owners, url)
			continue
		}
		if !m.Merged {
			replicas[m.Mount.Key()] = len(references.Referrals)
		}
		references.Referrals = append(references.Referrals, []string{url})
	}
	if owners != nil {
		return &directory.Error{Code: directory.Referral, Referrals: owners}
	}
	err := c.gris.Search(ctx, q, out)
	if err != nil && (directory.ResultOf(err).Code != directory.NoSuchObject || references.Referrals == nil) {
		return err
	}
	return references.Replay(out)
}

func urlScope(scope directory.Scope) string {
	if scope == directory.ScopeChildren {
		return "subordinate"
	}
	return scope.String()
}
