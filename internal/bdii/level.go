package bdii

import (
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/schema"
)

// What BDII pulls of each model. Jobs and software are too many to pass up.
const (
	glue1Pull = "(|(objectClass=GlueTop)(objectClass=MDS)(objectClass=GlueClusterTop)(objectClass=GlueCETop)" +
		"(objectClass=GlueGeneralTop)(objectClass=GlueSETop)(objectClass=GlueSATop))"
	glue2Pull = "(!(|(objectClass=GLUE2ApplicationEnvironment)(objectClass=GLUE2Activity)))"
)

// A level is where a site or a top BDII puts what it pulls.
type level struct {
	schema *schema.Schema
	// glue1 and glue2 take the places of o=grid and o=glue in a child's DNs.
	glue1, glue2         directory.DN
	glue1View, glue2View *giis.View
}

func siteLevel(s *schema.Schema, site string) level {
	site = schema.EscapeDNValue(site)
	return newLevel(s, "Mds-Vo-name="+site+",o=grid", "GLUE2DomainID="+site+",o=glue")
}

func topLevel(s *schema.Schema) level {
	return newLevel(s, "Mds-Vo-name=local,o=grid", "GLUE2GroupID=grid,o=glue")
}

func newLevel(s *schema.Schema, glue1, glue2 string) level {
	view := func(text string) *giis.View {
		f, err := directory.ParseFilter(text)
		if err != nil {
			panic(err)
		}
		return &giis.View{Filter: f}
	}
	return level{s, mustDN(s, glue1), mustDN(s, glue2), view(glue1Pull), view(glue2Pull)}
}

// childrenFor returns a child for each model that one line stands for.
func (l level) childrenFor(line *listing) []giis.Child {
	grid, glue := mustDN(l.schema, "o=grid"), mustDN(l.schema, "o=glue")
	if line.base.Within(glue) {
		return []giis.Child{l.glue2Child(line, line.base)}
	}
	child := l.child(line, "GLUE 1", line.base, l.glue1, l.glue1View)
	name, isVO := strings.CutPrefix(line.base.RDN().String(), "Mds-Vo-name=")
	isResource := isVO && line.base.Parent().Equal(grid) && (strings.EqualFold(name, "resource") || strings.EqualFold(name, "local"))
	if child.Mount, _ = line.base.Move(grid, l.glue1); isResource {
		// Its root gives way to this level's, so the two may have one name.
		child.Mount = l.glue1
		if line.base.RDN().Equal(child.Echo) {
			child.Echo = directory.DN{}
		}
	}
	child.Merged = child.Mount.Equal(l.glue1)
	switch {
	case isResource:
		return []giis.Child{child, l.glue2Child(line, mustDN(l.schema, "GLUE2GroupID=resource,o=glue"))}
	case isVO:
		return []giis.Child{child, l.glue2Child(line, mustDN(l.schema, "GLUE2DomainID="+name+",o=glue"))}
	}
	return []giis.Child{child}
}

func (l level) glue2Child(line *listing, base directory.DN) giis.Child {
	glue := mustDN(l.schema, "o=glue")
	child := l.child(line, "GLUE 2", base, l.glue2, l.glue2View)
	if strings.HasPrefix(base.Key(), "GLUE2DomainID=") {
		// A site publishes in its own domain and no other.
		child.Mount, _ = base.Move(glue, l.glue2)
	} else {
		// Asked for the resource group, ARC answers with its services group.
		child.Reach, child.Mount, child.Merged = glue, l.glue2, true
	}
	return child
}

func (l level) child(line *listing, model string, base, root directory.DN, view *giis.View) giis.Child {
	url := line.url
	url.DN = base.String()
	return giis.Child{
		Name: line.name + " (" + model + ")", URL: url, Address: url.Address(), Suffix: base,
		Rank: childRank, View: view, Echo: root.RDN(), Optional: true,
	}
}
