package store

import (
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
	"github.com/gridinfo/gridinfo/schema"
)

// A view is a version as a search fetched it.
type view struct {
	version
	hasChildren bool
}

// A computed attribute is an operational one that no record holds. Its value
// is worked out when a search asks; "" means that the entry has none.
type computed struct {
	kind  *schema.Attribute
	value func(view) string
	// volatile says that the value can change while the version stays, so that
	// no index can follow it.
	volatile bool
}

func computedAttributes(s *schema.Schema) []computed {
	return []computed{
		{kind: s.Attribute("structuralObjectClass"), value: func(v view) string { return structuralClass(s, v.entry) }},
		{kind: s.Attribute("entryUUID"), value: entryUUID},
		{kind: s.Attribute("createTimestamp"), value: func(v view) string { return timestamp(v.created) }},
		{kind: s.Attribute("modifyTimestamp"), value: func(v view) string { return timestamp(v.modified) }},
		{kind: s.Attribute("entryDN"), value: func(v view) string { return v.entry.DN().String() }},
		{kind: s.Attribute("subschemaSubentry"), value: func(view) string { return directory.SubschemaDN }},
		{kind: s.Attribute("hasSubordinates"), value: hasSubordinates, volatile: true},
		{kind: s.Attribute("gridinfoSource"), value: sourceName},
		{kind: s.Attribute("gridinfoRefreshed"), value: refreshed, volatile: true},
		{kind: s.Attribute("gridinfoStaleSince"), value: staleSince, volatile: true},
	}
}

func timestamp(unix int64) string {
	if unix <= 0 {
		return ""
	}
	return directory.FormatTime(time.Unix(unix, 0))
}

func entryUUID(v view) string { return v.entry.DN().UUID().String() }

func hasSubordinates(v view) string {
	if v.hasChildren {
		return "TRUE"
	}
	return "FALSE"
}

func sourceName(v view) string {
	if v.owner == nil {
		return ""
	}
	return v.owner.name
}

func refreshed(v view) string {
	if v.owner == nil {
		return ""
	}
	return timestamp(v.owner.refreshed.Load())
}

func staleSince(v view) string {
	if v.owner == nil {
		return ""
	}
	return timestamp(v.owner.staleSince.Load())
}

// structuralClass returns the most derived of the entry's structural classes.
func structuralClass(s *schema.Schema, e directory.Entry) string {
	name, depth := "", 0
	for value := range e.Lookup(s.ObjectClass.ID).Values() {
		if class := s.Class(value); class != nil && class.Kind == schema.Structural && len(class.Lineage) > depth {
			name, depth = class.Name, len(class.Lineage)
		}
	}
	return name
}

func (s *Store) computedFor(kind *schema.Attribute) *computed {
	for i := range s.computed {
		if s.computed[i].kind == kind {
			return &s.computed[i]
		}
	}
	return nil
}

// A describer adds computed attributes to entries.
type describer struct {
	schema  *schema.Schema
	wanted  []computed
	keep    func(schema.ID) bool
	builder directory.Builder
}

// describers returns what a filter and an answer need, each nil if that is no
// computed attribute.
func (s *Store) describers(c *match.Condition, attributes []string) (forFilter, forAnswer *describer) {
	if c.ReadsOperational() {
		forFilter = s.describerFor(c.Reads)
	}
	if len(attributes) > 0 {
		selection := directory.Select(s.schema, attributes)
		forAnswer = s.describerFor(selection.Includes)
	}
	return forFilter, forAnswer
}

// describerFor returns a describer for the attributes that keep accepts, or nil
// when none of them is computed.
func (s *Store) describerFor(keep func(schema.ID) bool) *describer {
	var wanted []computed
	for _, c := range s.computed {
		if keep(c.kind.ID) {
			wanted = append(wanted, c)
		}
	}
	if wanted == nil {
		return nil
	}
	return &describer{schema: s.schema, wanted: wanted, keep: keep}
}

func (d *describer) describe(v *view) directory.Entry {
	if d == nil {
		return v.entry
	}
	for id := range v.entry.IDs() {
		if d.keep(id) {
			d.builder.Copy(d.schema, v.entry.Lookup(id))
		}
	}
	for _, c := range d.wanted {
		if value := c.value(*v); value != "" {
			d.builder.Add(c.kind, value)
		}
	}
	return d.builder.Entry(v.entry.DN())
}
