package bdii

import (
	"slices"
	"testing"

	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/schema"
)

func readList(l level, text string) (children []giis.Child, badLines []int, err error) {
	file := list{level: l, changed: func(listed []giis.Child) { children = listed }}
	err = file.read(l.schema, []byte(text))
	for _, finding := range file.findings {
		badLines = append(badLines, finding.Line)
	}
	return children, badLines, err
}

func TestOneLineServesBothModels(t *testing.T) {
	s := schema.New()
	site, top := siteLevel(s, "NORTH"), topLevel(s)
	resource := "GLUE2GroupID=resource,o=glue at GLUE2DomainID=NORTH,o=glue"
	for _, c := range []struct {
		level level
		base  string
		want  []string
	}{
		{site, "mds-vo-name=resource,o=grid", []string{"Mds-Vo-name=resource,o=grid at Mds-Vo-name=NORTH,o=grid", resource}},
		{site, "mds-vo-name=local, o=grid", []string{"Mds-Vo-name=local,o=grid at Mds-Vo-name=NORTH,o=grid", resource}},
		{site, "GLUE2GroupID=resource,o=glue", []string{resource}},
		{top, "mds-vo-name=NORTH,o=grid", []string{
			"Mds-Vo-name=NORTH,o=grid at Mds-Vo-name=NORTH,Mds-Vo-name=local,o=grid",
			"GLUE2DomainID=NORTH,o=glue at GLUE2DomainID=NORTH,GLUE2GroupID=grid,o=glue",
		}},
	} {
		children, _, err := readList(c.level, "A\tldap://localhost:2170/"+c.base+" # comment\r\n")
		must(t, err)
		var got []string
		for _, child := range children {
			got = append(got, child.Suffix.String()+" at "+child.Mount.String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", c.base, got, c.want)
		}
	}
}

func TestBadLineCostsOnlyItself(t *testing.T) {
	children, badLines, err := readList(topLevel(schema.New()), "\ufeff"+`A ldap://localhost:1/o=glue
B ldap://localhost/o=glue
ldap://localhost:1/o=glue

C ldaps://localhost:1/o=glue
D ldap://localhost:1/o=other
E ldap://localhost:1/no DN
# F ldap://localhost:1/o=glue
A ldap://localhost:2/o=glue`)
	must(t, err)
	if want := []int{2, 3, 5, 6, 7}; !slices.Equal(badLines, want) {
		t.Errorf("the lines reported are %v, want %v", badLines, want)
	}
	if len(children) != 2 || children[0].Name >= children[1].Name {
		t.Errorf("want both children called A, with names in the list's order, got %+v", children)
	}
}

func FuzzList(f *testing.F) {
	f.Add("A ldap://localhost:2170/mds-vo-name=a\\2Cb+cn=c,o=grid\nB ldap://[::1]:1/GLUE2DomainID=x,o=glue # y")
	s := schema.New()
	f.Fuzz(func(t *testing.T, text string) {
		l := topLevel(s)
		children, _, _ := readList(l, text)
		for _, child := range children {
			if !child.Mount.Within(l.glue1) && !child.Mount.Within(l.glue2) {
				t.Errorf("%s would publish at %s", child.Name, child.Mount)
			}
		}
	})
}
