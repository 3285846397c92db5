package bdii

import (
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

// modify differs from LDAP where BDII does: a replace needs both values and an
// attribute to replace.
func modify(s *schema.Schema, entry directory.Entry, changes []ldif.Operation, report func(directory.Finding)) directory.Entry {
	d := entry.Draft()
	for _, c := range changes {
		switch {
		case c.Kind == ldif.ReplaceValues && len(c.Values) == 0:
		case c.Kind == ldif.ReplaceValues && !slices.ContainsFunc(d.Fields, func(f directory.Field) bool { return f.Name == c.Attribute }):
			report(directory.Finding{
				File: c.File, Line: c.Line, DN: d.DN, Attribute: c.Attribute,
				Cause: "the entry has no such attribute to replace; value ignored, as by BDII",
			})
		default:
			c.Apply(&d)
		}
	}
	// An edition drops repeated values. The rest of its findings are the source's.
	checked := directory.NewEdition(s, nil)
	if err := checked.Add(&d); err != nil || len(checked.Entries()) == 0 {
		return entry
	}
	return checked.Entries()[0]
}
