package bdii

import (
	"context"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// aliases stands in for the relays in BDII's and ARC's slapd.conf. BDII keeps
// GLUE 2 entries in the group "resource" and ARC in "services", and each can be
// searched under the other's name. An alias holds only where no real entries are.
type aliases struct {
	directory.Searcher
	glue, resource, services directory.DN
	schema                   *schema.Schema
}

// WithAliases returns a Searcher that also answers under the suffix aliases.
func WithAliases(s *schema.Schema, inner directory.Searcher) directory.Searcher {
	return &aliases{
		Searcher: inner, schema: s, glue: mustDN(s, "o=glue"),
		resource: mustDN(s, "GLUE2GroupID=resource,o=glue"), services: mustDN(s, "GLUE2GroupID=services,o=glue"),
	}
}

// Search implements directory.Searcher.
func (a *aliases) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	asked, actual, aliased := a.resolve(ctx, q.Base)
	if !aliased {
		return a.Searcher.Search(ctx, q, out)
	}
	// Whichever name was asked for, both programs answer with "services". Site
	// BDIIs rely on that, though the entries then lie outside the base.
	renamed := renamer{Sink: out, from: actual, to: a.services.RDN().Under(asked.Parent())}
	moved := *q
	moved.Base, _ = q.Base.Move(asked, actual)
	err := a.Searcher.Search(ctx, &moved, &renamed)
	if result := directory.ResultOf(err); result.Code == directory.NoSuchObject {
		matched, _ := directory.ParseDN(a.schema, result.MatchedDN)
		matched, _ = matched.Move(actual, asked)
		return &directory.Error{Code: result.Code, MatchedDN: matched.String()}
	}
	return err
}

// Watch implements directory.Watchable. An alias can only be searched, since what
// it stands for may change.
func (a *aliases) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	if group, found := a.groupOf(sub.Base); found {
		if _, isReal := a.look(ctx, group); !isReal {
			return directory.Errorf(directory.UnwillingToPerform, "%s is empty or an alias, and cannot be subscribed to", group)
		}
	}
	return directory.Watch(ctx, a.Searcher, sub, out)
}

// resolve returns the alias that base lies within, and the group that it stands for.
func (a *aliases) resolve(ctx context.Context, base directory.DN) (asked, actual directory.DN, aliased bool) {
	asked, found := a.groupOf(base)
	if !found {
		return asked, actual, false
	}
	if _, isReal := a.look(ctx, asked); isReal {
		return asked, actual, false
	}
	if actual = a.services; asked.Equal(a.services) {
		actual = a.resource
	}
	groupExists, groupHasEntries := a.look(ctx, actual)
	parentExists, _ := a.look(ctx, asked.Parent())
	// BDII's alias holds even for an empty group.
	return asked, actual, parentExists && (groupHasEntries || groupExists && actual.Equal(a.resource))
}

// groupOf returns the ancestor of dn that may be an alias: one of the two groups,
// directly under o=glue or under a domain there.
func (a *aliases) groupOf(dn directory.DN) (directory.DN, bool) {
	if !dn.Within(a.glue) {
		return dn, false
	}
	for depth := dn.Depth(); depth >= 2; dn, depth = dn.Parent(), depth-1 {
		if depth == 2 || depth == 3 && strings.HasPrefix(dn.Parent().Key(), "GLUE2DomainID=") {
			return dn, dn.RDN().Equal(a.resource.RDN()) || dn.RDN().Equal(a.services.RDN())
		}
	}
	return dn, false
}

// look says whether an entry exists, and whether it has children.
func (a *aliases) look(ctx context.Context, dn directory.DN) (exists, hasChildren bool) {
	var answer directory.Answer
	if a.Searcher.Search(ctx, &directory.Query{Base: dn, Attributes: []string{"hasSubordinates"}}, &answer) != nil || len(answer.Found) == 0 {
		return false, false
	}
	return true, answer.Found[0].Value("hasSubordinates") == "TRUE"
}

// renamer is a Sink that moves entries from one suffix to another.
type renamer struct {
	directory.Sink
	from, to directory.DN
	builder  directory.Builder
}

func (r *renamer) Entries(batch []directory.Entry) error {
	if r.from.Equal(r.to) {
		return r.Sink.Entries(batch)
	}
	moved := make([]directory.Entry, len(batch))
	for i, entry := range batch {
		dn, _ := entry.DN().Move(r.from, r.to)
		moved[i] = r.builder.Renamed(entry, dn)
	}
	return r.Sink.Entries(moved)
}
