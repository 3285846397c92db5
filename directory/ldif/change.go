package ldif

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

// The kinds of Operation.
const (
	AddValues     = "add"
	DeleteValues  = "delete"
	ReplaceValues = "replace"
)

// An Operation is one step of a modify record.
type Operation struct {
	Kind string
	// Attribute is in the schema's spelling.
	Attribute string
	Values    []string
	// Emptied says that values were given and none was valid, which is not the
	// same as giving none.
	Emptied bool
	File    string
	Line    int
}

// Operations reads a modify record, and reports to out the values that it
// drops. Without a changetype, each attribute is a replacement. Programs leave
// out the "-" between operations, or name all of them first, so a value goes to
// the last operation on its attribute.
func Operations(record *directory.Draft, out *directory.Edition) []Operation {
	var operations []Operation
	begin := func(kind, attribute string, line int) {
		operations = append(operations, Operation{Kind: kind, Attribute: attribute, File: record.File, Line: line})
	}
	spelling := func(name string) string {
		if kind, err := out.Schema().LearnAttribute(name); err == nil {
			return kind.Name
		}
		return name
	}
	explicit := record.Value("changetype") != ""
	for _, field := range record.Fields {
		switch word := strings.ToLower(field.Name); word {
		case "changetype", "control", Separator:
			continue
		case AddValues, DeleteValues, ReplaceValues:
			begin(word, spelling(field.Value), field.Line)
			continue
		}
		attribute, i := spelling(field.Name), len(operations)-1
		for i >= 0 && operations[i].Attribute != attribute {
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
			i = len(operations)
			begin(ReplaceValues, attribute, field.Line)
		}
		if out.Vet(record, &field) {
			operations[i].Values = append(operations[i].Values, field.Value)
		} else {
			operations[i].Emptied = true
		}
	}
	return operations
}

// Apply performs the operation on a draft whose names are in the schema's spelling.
func (o *Operation) Apply(d *directory.Draft) {
	if o.Kind != AddValues {
		all := o.Kind == ReplaceValues || len(o.Values) == 0 && !o.Emptied
		d.Fields = slices.DeleteFunc(d.Fields, func(f directory.Field) bool {
			return f.Name == o.Attribute && (all || slices.Contains(o.Values, f.Value))
		})
	}
	if o.Kind != DeleteValues {
		d.Add(o.Attribute, o.Values...)
	}
}
