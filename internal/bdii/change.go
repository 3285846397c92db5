package bdii

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

// The operations of a change record.
const (
	addValues     = "add"
	deleteValues  = "delete"
	replaceValues = "replace"
)

// A change is one operation of a plugin on one attribute.
type change struct {
	operation string
	// attribute is in the schema's spelling.
	attribute string
	values    []string
	// emptied says that values were given and none was valid, which is not the
	// same as giving none.
	emptied bool
	file    string
	line    int
}

// readChanges reads a plugin's record. Without a changetype, each attribute in it
// is a replacement. Plugins leave out the "-" between operations, or name all of
// them first, so a value goes to the last operation on its attribute.
func readChanges(record *directory.Draft, out *directory.Edition) []change {
	spelling := func(name string) string {
		if kind, err := out.Schema().LearnAttribute(name); err == nil {
			return kind.Name
		}
		return name
	}
	var changes []change
	explicit := record.Value("changetype") != ""
	for _, field := range record.Fields {
		switch word := strings.ToLower(field.Name); word {
		case "changetype", ldif.Separator:
			continue
		case addValues, deleteValues, replaceValues:
			changes = append(changes, change{operation: word, attribute: spelling(field.Value), file: record.File, line: field.Line})
			continue
		}
		attribute, i := spelling(field.Name), len(changes)-1
		for i >= 0 && changes[i].attribute != attribute {
			i--
		}
		if i < 0 && explicit {
			out.Report(directory.Finding{
				File: record.File, Line: field.Line, DN: record.DN, Attribute: attribute,
				Cause: "no add, delete or replace before it names this attribute; value dropped",
			})
			continue
		}
		if i < 0 {
			changes = append(changes, change{operation: replaceValues, attribute: attribute, file: record.File, line: field.Line})
			i = len(changes) - 1
		}
		if out.Vet(record, &field) {
			changes[i].values = append(changes[i].values, field.Value)
		} else {
			changes[i].emptied = true
		}
	}
	return changes
}

func modify(s *schema.Schema, entry directory.Entry, changes []change, report func(directory.Finding)) directory.Entry {
	d := entry.Draft()
	for _, c := range changes {
		isOfAttribute := func(f directory.Field) bool { return f.Name == c.attribute }
		switch {
		case c.operation == addValues:
			d.Add(c.attribute, c.values...)
		case c.operation == deleteValues:
			d.Fields = slices.DeleteFunc(d.Fields, func(f directory.Field) bool {
				return isOfAttribute(f) && (len(c.values) == 0 && !c.emptied || slices.Contains(c.values, f.Value))
			})
		case len(c.values) == 0:
		case slices.ContainsFunc(d.Fields, isOfAttribute):
			d.Fields = slices.DeleteFunc(d.Fields, isOfAttribute)
			d.Add(c.attribute, c.values...)
		default:
			report(directory.Finding{
				File: c.file, Line: c.line, DN: d.DN, Attribute: c.attribute,
				Cause: "the entry has no such attribute to replace; value ignored, as by BDII",
			})
		}
	}
	// An edition drops repeated values. The rest of its findings are the source's.
	checked := directory.NewEdition(s, nil)
	if err := checked.Add(&d); err != nil || len(checked.Entries()) == 0 {
		return entry
	}
	return checked.Entries()[0]
}
