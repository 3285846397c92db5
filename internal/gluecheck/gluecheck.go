// Package gluecheck finds the faults in GLUE data that no single entry shows:
// foreign keys that lead nowhere, and one ID under two sites.
package gluecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// An id is a value of an identifying attribute, in its normal form. In a foreign
// key that may lead to any kind of entry, the attribute is nil.
type id struct {
	attribute *schema.Attribute
	value     string
}

type checker struct {
	schema *schema.Schema
	report func(entry directory.Entry, attribute, cause string)
	ids    map[id]bool
	// sites holds the first site seen for each ID.
	sites map[id]string
}

// Check reports the faults among entries, each with the entry that has it.
func Check(s *schema.Schema, entries []directory.Entry, report func(entry directory.Entry, attribute, cause string)) {
	c := checker{schema: s, report: report, ids: map[id]bool{}, sites: map[id]string{}}
	// No key may lead to a parent that the server made up.
	entries = slices.DeleteFunc(slices.Clone(entries), directory.IsStandIn)
	hasUserDomains := false
	for _, entry := range entries {
		c.collect(entry)
		hasUserDomains = hasUserDomains || slices.Contains(entry.Values("objectClass"), "GLUE2UserDomain")
	}
	targets := map[schema.ID]*schema.Attribute{}
	for _, entry := range entries {
		for a := range entry.Attributes() {
			switch name := a.Name(); {
			case name == "GlueForeignKey" || name == "GlueChunkKey":
				c.checkGlue1Keys(entry, a)
			case !strings.HasPrefix(name, "GLUE2") || !strings.HasSuffix(name, "ForeignKey"):
			case strings.HasSuffix(name, "UserDomainForeignKey") && !hasUserDomains:
				// Policies must name a VO's domain, but no grid publishes those.
			default:
				if _, known := targets[a.ID]; !known {
					targets[a.ID] = c.targetOf(name)
				}
				c.checkGlue2Keys(entry, a, targets[a.ID])
			}
		}
	}
}

func isIdentifying(name string) bool {
	return (strings.HasPrefix(name, "GLUE2") || strings.HasPrefix(name, "Glue")) && strings.HasSuffix(name, "ID")
}

// isGlobal leaves out the IDs that need only be unique beneath their parent, and
// GLUE 1's bindings, which repeat the ID of what they bind.
func isGlobal(name string) bool {
	return isIdentifying(name) && !strings.HasSuffix(name, "LocalID") && name != "GLUE2GroupID" && !strings.HasPrefix(name, "GlueCESEBind")
}

func idOf(kind *schema.Attribute, value string) id {
	if kind != nil && kind.Equality != nil {
		if normal, valid := kind.Equality.Normalize(value); valid {
			value = normal
		}
	}
	return id{kind, value}
}

func (c *checker) collect(entry directory.Entry) {
	for a := range entry.Attributes() {
		if kind := c.schema.AttributeByID(a.ID); isIdentifying(kind.Name) {
			for value := range a.Values() {
				c.ids[idOf(kind, value)], c.ids[id{nil, value}] = true, true
			}
		}
	}
	site := siteOf(entry.DN().Parent())
	for name, value := range entry.DN().RDN().Pairs() {
		if site == "" || !isGlobal(name) {
			continue
		}
		key := idOf(c.schema.Attribute(name), value)
		if first, seen := c.sites[key]; !seen {
			c.sites[key] = site
		} else if !strings.EqualFold(first, site) {
			c.report(entry, name, fmt.Sprintf("this ID is under two sites, %s and %s", first, site))
		}
	}
}

// siteOf returns the name of the nearest site that dn lies in, or "".
func siteOf(dn directory.DN) string {
	for name, value := range dn.Pairs() {
		isPlaceholder := strings.EqualFold(value, "local") || strings.EqualFold(value, "resource")
		if name == "GLUE2DomainID" || name == "Mds-Vo-name" && !isPlaceholder {
			return value
		}
	}
	return ""
}

// checkGlue1Keys checks values of the form attribute=ID.
func (c *checker) checkGlue1Keys(entry directory.Entry, a directory.Attribute) {
	for value := range a.Values() {
		name, target, _ := strings.Cut(value, "=")
		switch kind := c.schema.Attribute(strings.TrimSpace(name)); {
		case kind == nil || !isIdentifying(kind.Name):
			c.report(entry, a.Name(), fmt.Sprintf("%q is not of the form GlueSiteUniqueID=name", value))
		case !c.ids[idOf(kind, target)]:
			c.report(entry, a.Name(), fmt.Sprintf("dangling foreign key: no entry has %s %q", kind.Name, target))
		}
	}
}

func (c *checker) checkGlue2Keys(entry directory.Entry, a directory.Attribute, target *schema.Attribute) {
	for value := range a.Values() {
		if !c.ids[idOf(target, value)] {
			name := "the ID"
			if target != nil {
				name = target.Name
			}
			c.report(entry, a.Name(), fmt.Sprintf("dangling foreign key: no entry has %s %q", name, value))
		}
	}
}

// targetOf returns the attribute that a GLUE 2 foreign key refers to. The key's
// name is GLUE2, its own class, the class that it leads to, and ForeignKey; the
// ID belongs to that class or to a superclass.
func (c *checker) targetOf(key string) *schema.Attribute {
	both := strings.TrimSuffix(key, "ForeignKey")
	for cut := len("GLUE2") + 1; cut < len(both); cut++ {
		target := c.schema.Class("GLUE2" + both[cut:])
		if target == nil || c.schema.Class(both[:cut]) == nil {
			continue
		}
		for _, class := range target.Lineage {
			if kind := c.schema.Attribute(class.Name + "ID"); kind != nil {
				return kind
			}
		}
	}
	return nil
}
