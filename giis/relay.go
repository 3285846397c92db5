package giis

import (
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
	"github.com/gridinfo/gridinfo/schema"
)

// A relay is the directory.Sink that turns a child's answer into the index's:
// it moves entries to the child's mount, and trusts the child with nothing else.
type relay struct {
	directory.Sink
	schema  *schema.Schema
	roster  *roster
	member  *member
	query   *directory.Query
	asked   *directory.Query
	entryDN *schema.Attribute
	// byName says that the filter looks at DNs, which differ at the child, and so
	// is applied here.
	byName  bool
	builder directory.Builder
	moved   []directory.Entry
	relayed int
}

// newRelay also adjusts the query that the child is asked to suit the relay.
func newRelay(s *schema.Schema, r *roster, m *member, q, asked *directory.Query, out directory.Sink) *relay {
	rel := &relay{Sink: out, schema: s, roster: r, member: m, query: q, asked: asked, entryDN: s.Attribute("entryDN")}
	asked.Explain = nil
	if asked.Scope == directory.ScopeChildren {
		// Few servers know this scope.
		asked.Scope = directory.ScopeSubtree
	}
	// One entry more shows that the limit was passed, and the root may not count.
	if asked.SizeLimit = min(q.SizeLimit+2, 1<<31-1); q.SizeLimit == 0 {
		asked.SizeLimit = 0
	}
	if rel.byName = rel.looksAtNames(&q.Filter); rel.byName {
		asked.Filter, asked.Attributes, asked.SizeLimit = directory.Filter{}, []string{"*", "+"}, 0
	}
	if m.SizeLimit > 0 && (asked.SizeLimit == 0 || m.SizeLimit < asked.SizeLimit) {
		asked.SizeLimit = m.SizeLimit
	}
	return rel
}

func (r *relay) looksAtNames(f *directory.Filter) bool {
	for i := range f.Terms {
		if r.looksAtNames(&f.Terms[i]) {
			return true
		}
	}
	return f.InDN || f.Attribute != "" && r.schema.Attribute(f.Attribute) == r.entryDN
}

// Entries implements directory.Sink.
func (r *relay) Entries(batch []directory.Entry) error {
	r.moved = r.moved[:0]
	for _, entry := range batch {
		dn, allowed := r.member.here(entry.DN())
		if allowed && r.query.Covers(dn) && !r.roster.trespasses(r.member, dn) {
			r.moved = append(r.moved, r.rename(entry, dn))
		}
	}
	if r.byName {
		// Compiled for each batch, which may have brought new untyped attributes.
		compiler := match.Compiler{Schema: r.schema}
		condition := compiler.Compile(&r.query.Filter)
		r.moved = slices.DeleteFunc(r.moved, func(e directory.Entry) bool { return !condition.Holds(e) })
	}
	r.relayed += len(r.moved)
	return r.Sink.Entries(r.moved)
}

func (r *relay) rename(e directory.Entry, dn directory.DN) directory.Entry {
	if e.Lookup(r.entryDN.ID).IsZero() {
		return r.builder.Renamed(e, dn)
	}
	for a := range e.Attributes() {
		if a.ID != r.entryDN.ID {
			r.builder.Copy(r.schema, a)
		}
	}
	r.builder.Add(r.entryDN, dn.String())
	return r.builder.Entry(dn)
}

// outcome translates the result of the child's search.
func (r *relay) outcome(err error) error {
	switch result := directory.ResultOf(err); result.Code {
	case directory.SizeLimitExceeded:
		if r.query.SizeLimit > 0 && r.relayed > r.query.SizeLimit {
			return nil
		}
	case directory.Referral:
		return r.Referral(result.Referrals)
	case directory.NoSuchObject:
		if r.asked.Base.Equal(r.member.Suffix) {
			return r.member.lacksSuffix()
		}
		matched, _ := directory.ParseDN(r.schema, result.MatchedDN)
		matched, _ = matched.Move(r.member.Suffix, r.member.Mount)
		return &directory.Error{Code: result.Code, MatchedDN: matched.String()}
	default:
	}
	return err
}
