// Package entry holds directory entries as a client sees them, and compares sets of them.
// It knows no schema and shares no code with the product, so it cannot share a mistake with it.
package entry

import (
	"slices"
	"strings"
)

// Entry is a DN and its attributes, all spelled as they were received.
type Entry struct {
	DN    string
	Attrs []Attribute
}

// Attribute has no values in the answer to a typesOnly search.
type Attribute struct {
	Name   string
	Values []string
}

// Values returns the values of the named attribute, whatever the case of its name.
func (e Entry) Values(name string) []string {
	for _, attr := range e.Attrs {
		if strings.EqualFold(attr.Name, name) {
			return attr.Values
		}
	}
	return nil
}

// Value returns the first value of the named attribute, or "".
func (e Entry) Value(name string) string {
	if values := e.Values(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Add appends a value to the attribute that is spelled exactly so.
func (e *Entry) Add(name, value string) {
	i := slices.IndexFunc(e.Attrs, func(attr Attribute) bool { return attr.Name == name })
	if i < 0 {
		i = len(e.Attrs)
		e.Attrs = append(e.Attrs, Attribute{Name: name})
	}
	e.Attrs[i].Values = append(e.Attrs[i].Values, value)
}

// DNs lists the names of the entries, in their order.
func DNs(entries []Entry) []string {
	dns := make([]string, len(entries))
	for i, e := range entries {
		dns[i] = e.DN
	}
	return dns
}

// RDNs splits a DN at its unescaped commas, keeping the spelling of each part.
func RDNs(dn string) []string {
	var rdns []string
	start := 0
	for i := 0; i < len(dn); i++ {
		switch dn[i] {
		case '\\':
			i++
		case ',':
			rdns = append(rdns, dn[start:i])
			start = i + 1
		}
	}
	return append(rdns, dn[start:])
}
