package giis

import (
	"fmt"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/match"
	"github.com/gridinfo/gridinfo/schema"
)

// ownEntries returns the suffix entry and, in the modes that list children, an
// entry for each.
func (x *Index) ownEntries(valid []grrp.Registration) []directory.Entry {
	if !x.options.Mode.lists() {
		return []directory.Entry{x.root}
	}
	entries, taken := []directory.Entry{x.root}, map[string]bool{}
	var builder directory.Builder
	for i := range valid {
		r := &valid[i]
		name := r.Suffix.RDN()
		d := x.describe(r)
		if taken[name.Key()] {
			// Every plain GRIS has the same name, and so do replicas.
			d.DN = fmt.Sprintf("Mds-Service-hn=%s+Mds-Service-port=%d+Mds-Service-Ldap-suffix=%s,%s",
				schema.EscapeDNValue(r.Service.Host), r.Service.Port, schema.EscapeDNValue(r.Service.DN), x.options.Suffix)
		} else {
			for kind, value := range name.Pairs() {
				d.Add(kind, value)
			}
		}
		taken[name.Key()] = true
		if entry, err := builder.Build(x.gris.Schema(), &d); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (x *Index) describe(r *grrp.Registration) directory.Draft {
	d := r.Describe(r.Suffix.RDN().Under(x.options.Suffix).String())
	d.Add("Mds-Reg-status", string(r.Status))
	return d
}

// listRegistrations answers MDS-2's status query, which breaks LDAP's rules: a
// base search returns the registrants, lapsed ones too, and not the base.
func (x *Index) listRegistrations(q *directory.Query, out directory.Sink) error {
	compiler := match.Compiler{Schema: x.gris.Schema()}
	condition := compiler.Compile(&q.Filter)
	// ARC's monitor asks for (objectClass=mds*), though classes have no substrings.
	unfiltered := q.Filter.Op == directory.Substrings && x.gris.Schema().Attribute(q.Filter.Attribute) == x.gris.Schema().ObjectClass

	var answer directory.Answer
	var builder directory.Builder
	for _, r := range x.registrations() {
		d := x.describe(&r)
		if !r.Received.IsZero() {
			d.Add("Mds-validfrom", directory.FormatTime(r.Received))
			d.Add("Mds-validto", directory.FormatTime(r.Lease.ValidTo))
			d.Add("Mds-keepto", directory.FormatTime(r.Lease.KeepTo))
		}
		if entry, err := builder.Build(x.gris.Schema(), &d); err == nil && (unfiltered || condition.Holds(entry)) {
			answer.Found = append(answer.Found, entry)
		}
	}
	return answer.Replay(out)
}
