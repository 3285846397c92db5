// Package differential draws random requests and holds one LDAP server's answers against
// another's. It learns the data and the schema from the oracle, so it works on any LDIF.
package differential

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// operational lists the operational attributes whose values must not depend on the server.
var operational = []string{"entryDN", "hasSubordinates", "structuralObjectClass", "subschemaSubentry"}

var (
	namesField    = regexp.MustCompile(`^\( (\S+) NAME (\([^)]*\)|\S+)`)
	superiorField = regexp.MustCompile(` SUP \(? ?(\S+)`)
	description   = regexp.MustCompile(` DESC '[^']*'`)
)

// definition is as much of an attribute type or an object class as drawing requests needs.
type definition struct {
	oid      string
	names    []string
	superior string
	sortable bool // single-valued, with an ordering rule
}

// Vocabulary is the entries and the schema from which requests are drawn.
type Vocabulary struct {
	// kinds groups the entries by structural class, so that rare kinds are drawn as often as common ones.
	kinds [][]entry.Entry
	// values has every value of every attribute, by the attribute's name.
	values map[string][]string
	// attributes and classes are keyed by lower-case name.
	attributes, classes map[string]definition
}

// Learn reads the oracle's schema and all its entries.
func Learn(oracle *wire.Conn, suffixes []string) (*Vocabulary, error) {
	subschema, err := readAll(oracle, "cn=Subschema", wire.Base, "attributeTypes", "objectClasses")
	if err != nil {
		return nil, err
	}
	v := &Vocabulary{
		values:     map[string][]string{},
		attributes: parseDefinitions(subschema[0].Values("attributeTypes")),
		classes:    parseDefinitions(subschema[0].Values("objectClasses")),
	}
	byClass := map[string][]entry.Entry{}
	for _, suffix := range suffixes {
		entries, err := readAll(oracle, suffix, wire.Sub, append([]string{"*"}, operational...)...)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			class := e.Value("structuralObjectClass")
			byClass[class] = append(byClass[class], e)
			for _, attr := range e.Attrs {
				v.values[attr.Name] = append(v.values[attr.Name], attr.Values...)
			}
		}
	}
	for _, class := range slices.Sorted(maps.Keys(byClass)) {
		v.kinds = append(v.kinds, byClass[class])
	}
	return v, nil
}

func readAll(conn *wire.Conn, base string, scope wire.Scope, attrs ...string) ([]entry.Entry, error) {
	answer, err := conn.Search(wire.Search{Base: base, Scope: scope, Filter: "(objectClass=*)", Attrs: attrs})
	if err == nil && len(answer.Entries) == 0 {
		err = fmt.Errorf("the oracle has nothing at %s: result code %d", base, answer.Code)
	}
	return answer.Entries, err
}

func parseDefinitions(texts []string) map[string]definition {
	byName := map[string]definition{}
	for _, text := range texts {
		text = description.ReplaceAllString(text, "")
		fields := namesField.FindStringSubmatch(text)
		if fields == nil {
			continue
		}
		d := definition{
			oid:      fields[1],
			names:    strings.FieldsFunc(fields[2], func(r rune) bool { return strings.ContainsRune("(') ", r) }),
			sortable: strings.Contains(text, " ORDERING ") && strings.Contains(text, " SINGLE-VALUE"),
		}
		if superior := superiorField.FindStringSubmatch(text); superior != nil {
			d.superior = superior[1]
		}
		for _, name := range d.names {
			byName[strings.ToLower(name)] = d
		}
	}
	return byName
}

func (v *Vocabulary) attribute(name string) definition { return v.attributes[strings.ToLower(name)] }

func (v *Vocabulary) class(name string) definition { return v.classes[strings.ToLower(name)] }
