package directory

import "strings"

// A Draft is an entry as text that nobody has checked: what an LDIF record, an
// LDAP add or a provider says.
type Draft struct {
	DN     string
	Fields []Field
	// File and Line say where the draft starts, when it comes from a text.
	File string
	Line int
}

// A Field is one value of one attribute.
type Field struct {
	Name, Value string
	Line        int
}

// Add appends values of an attribute.
func (d *Draft) Add(name string, values ...string) {
	for _, value := range values {
		d.Fields = append(d.Fields, Field{Name: name, Value: value})
	}
}

// Value returns the first value of the attribute that has this name, in any
// case, or "".
func (d *Draft) Value(name string) string {
	for _, field := range d.Fields {
		if strings.EqualFold(field.Name, name) {
			return field.Value
		}
	}
	return ""
}
