package searchtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// The shape of Site.
const (
	Suffix = "Mds-Vo-name=site,o=grid"
	// NodeCount is enough for several batches, and for a store to build indexes.
	NodeCount = 600

	queues = "ou=queues," + Suffix
	nodes  = "ou=nodes," + Suffix
)

// T is what fixtures need of a test, a benchmark or a property.
type T interface {
	Helper()
	Fatal(args ...any)
}

// Site returns a small site, parents first: two queues, a person with a
// password, and the nodes cn=n0 and up beneath ou=nodes.
func Site(t T, s *schema.Schema) []directory.Entry {
	entries := []directory.Entry{
		Entry(t, s, "o=grid", "objectClass=organization", "o=grid"),
		Entry(t, s, Suffix, "objectClass=Mds", "Mds-Vo-name=site"),
		Entry(t, s, queues, "objectClass=organizationalUnit", "ou=queues"),
		Entry(t, s, "cn=long,"+queues, "objectClass=device", "cn=long", "uidNumber=10",
			"description=for long jobs", "description=up to a week"),
		Entry(t, s, "cn=short,"+queues, "objectClass=device", "cn=short", "uidNumber=9",
			"description=for short jobs", "siteColour=green"),
		Entry(t, s, "cn=admin,"+Suffix, "objectClass=inetOrgPerson", "cn=admin", "sn=Smith", "uidNumber=100",
			"userPassword=hunter2"),
		Entry(t, s, nodes, "objectClass=organizationalUnit", "ou=nodes"),
	}
	for i := range NodeCount {
		name := fmt.Sprint("cn=n", i)
		entries = append(entries, Entry(t, s, name+","+nodes, "objectClass=device", name, fmt.Sprint("gidNumber=", i)))
	}
	return entries
}

// Entry builds an entry, unchecked, from fields of the form "name=value".
func Entry(t T, s *schema.Schema, dn string, fields ...string) directory.Entry {
	t.Helper()
	draft := directory.Draft{DN: dn}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		draft.Add(name, value)
	}
	entry, err := new(directory.Builder).Build(s, &draft)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

// DN parses a DN that must be valid.
func DN(t T, s *schema.Schema, text string) directory.DN {
	t.Helper()
	dn, err := directory.ParseDN(s, text)
	if err != nil {
		t.Fatal(err)
	}
	return dn
}

// Query parses a base and a filter that must be valid.
func Query(t T, s *schema.Schema, base string, scope directory.Scope, filter string) *directory.Query {
	t.Helper()
	parsed, err := directory.ParseFilter(filter)
	if err != nil {
		t.Fatal(err)
	}
	return &directory.Query{Base: DN(t, s, base), Scope: scope, Filter: parsed}
}

// Names returns the entries' DNs, sorted.
func Names(entries []directory.Entry) []string {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.DN().String())
	}
	slices.Sort(names)
	return names
}

// A Sink is an Answer that shows each batch to OnEntries before it keeps it.
type Sink struct {
	directory.Answer
	OnEntries func([]directory.Entry) error
}

// Entries implements directory.Sink.
func (s *Sink) Entries(batch []directory.Entry) error {
	if err := s.OnEntries(batch); err != nil {
		return err
	}
	return s.Answer.Entries(batch)
}
