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
	listed := make(map[listing]directory.Entry, len(valid))
	for i := range valid {
		name := valid[i].Suffix.RDN().Key()
		key := listing{valid[i].Message, taken[name]}
		entry, known := x.listed[key]
		if !known {
			entry = x.entryFor(&valid[i], key.nameTaken)
		}
		if _, twice := listed[key]; !twice && !entry.IsZero() {
			entries = append(entries, entry)
		}
		taken[name], listed[key] = true, entry
	}
	x.listed = listed
	return entries
}

// A listing is all that a child's entry depends on.
type listing struct {
	message   grrp.Message
	nameTaken bool
}

// entryFor returns the zero Entry for a child that cannot be described.
func (x *Index) entryFor(r *grrp.Registration, nameTaken bool) directory.Entry {
	d := x.describe(r)
	if nameTaken {
		// Every plain GRIS has the same name, and so do replicas.
		d.DN = fmt.Sprintf("Mds-Service-hn=%s+Mds-Service-port=%d+Mds-Service-Ldap-suffix=%s,%s",
			schema.EscapeDNValue(r.Service.Host), r.Service.Port, schema.EscapeDNValue(r.Service.DN), x.options.Suffix)
	} else {
		addName(&d, r)
	}
	entry, _ := new(directory.Builder).Build(x.gris.Schema(), &d)
	return entry
}

func addName(d *directory.Draft, r *grrp.Registration) {
	for kind, value := range r.Suffix.RDN().Pairs() {
		d.Add(kind, value)
	}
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
		entry, err := builder.Build(x.gris.Schema(), &d)
		tested := entry
		if err == nil && !unfiltered {
			// Filters see the child's name, but ARC's client would misread it in the answer.
			addName(&d, &r)
			tested, err = builder.Build(x.gris.Schema(), &d)
		}
		if err == nil && (unfiltered || condition.Holds(tested)) {
			answer.Found = append(answer.Found, entry)
		}
	}
	return answer.Replay(out)
}
