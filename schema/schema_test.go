package schema

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestBuiltinAttributes(t *testing.T) {
	s := New()
	for _, c := range []struct{ given, name, equality string }{
		{"OBJECTCLASS", "objectClass", "objectIdentifierMatch"},
		{"2.5.4.3", "cn", "caseIgnoreMatch"},
		{"organizationname", "o", "caseIgnoreMatch"},
		{"glueceuniqueid", "GlueCEUniqueID", "caseIgnoreIA5Match"},
		{"GLUE2DomainId", "GLUE2DomainID", "caseExactMatch"},
		{"GLUE2GroupName", "GLUE2GroupID", "caseExactMatch"},
		{"nordugrid-cluster-totalcpus", "nordugrid-cluster-totalcpus", "integerMatch"},
		{"hostname", "Hostname", "caseIgnoreIA5Match"},
		{"mds-cpu-total-free-15minx100", "Mds-Cpu-Total-Free-15minX100", "integerMatch"},
		{Arc + ".1.1.3", "gridinfoStaleSince", "generalizedTimeMatch"},
	} {
		a := s.Attribute(c.given)
		if a == nil || a.Name != c.name || a.Equality.Name != c.equality || s.AttributeByID(a.ID) != a {
			t.Errorf("Attribute(%q) = %+v", c.given, a)
		}
	}
	if s.Attribute("nothing") != nil || s.Attribute("cn;lang-en") != nil || s.AttributeByID(60000) != nil || s.Rule("nothing") != nil {
		t.Error("found what is not defined")
	}
	if family := s.Attribute("name").Family(); family[0] != s.Attribute("name").ID || !slices.Contains(family, s.Attribute("sn").ID) {
		t.Errorf("name has the family %v", family)
	}
	if !s.Attribute("entryDN").Operational || !s.Attribute("authPassword").Secret || s.Attribute("cn").Secret {
		t.Error("wrong flags")
	}
}

// An index can then keep one normal form of a value for all kinds of term.
func TestBuiltinRulesOfAnAttributeShareANormalForm(t *testing.T) {
	for _, a := range New().attributes.all() {
		for _, r := range []*Rule{a.Ordering, a.Substring} {
			if r != nil && (a.Equality == nil || r.form != a.Equality.form) {
				t.Errorf("%s has %s beside %v", a.Name, r.Name, a.Equality)
			}
		}
	}
}

func TestBuiltinClasses(t *testing.T) {
	s := New()
	for name, want := range map[string]string{
		"top":                   "top",
		"mdsvo":                 "Mds top",
		"MdsServiceLdap":        "MdsServiceLdap MdsService Mds top",
		"MdsHost":               "MdsHost top",
		"nordugrid-cluster":     "nordugrid-cluster Mds top",
		"GLUE2ComputingService": "GLUE2ComputingService GLUE2Service GLUE2Entity",
	} {
		if c := s.Class(name); lineageOf(c) != want || s.ClassByID(c.ID) != c {
			t.Errorf("%s has the lineage %q, want %q", name, lineageOf(c), want)
		}
	}
}

func TestLearn(t *testing.T) {
	s := New()
	learn := func(description string) *Attribute {
		t.Helper()
		a, err := s.LearnAttribute(description)
		must(t, err)
		return a
	}
	if a := learn("Rack_Name"); !a.Untyped || a.Ordering == nil || a != learn("RACK_NAME") || a.Name != "Rack_Name" {
		t.Errorf("Rack_Name = %+v", a)
	}
	tagged := learn("commonName;X-b;lang-EN")
	if tagged.Name != "cn;lang-en;x-b" || tagged != s.Attribute("2.5.4.3;x-b;LANG-en;x-b") || tagged.Untyped {
		t.Errorf("tagged = %+v", tagged)
	}
	if !slices.Contains(s.Attribute("name").Family(), tagged.ID) {
		t.Error("an option is missing from the family of a supertype")
	}
	if !learn("userPassword;x-old").Secret || !learn("blob;binary").Syntax.Binary {
		t.Error("wrong flags on an option")
	}
	c, err := s.LearnClass("Rack")
	must(t, err)
	if !c.Untyped || c != s.Class("RACK") || lineageOf(c) != "Rack top" {
		t.Errorf("Rack = %+v", c)
	}
	for _, bad := range []string{"", "a b", "1a", "-a", "1..2", "é", "cn;", ";x", "cn;a=b", "cn;a;b;c;d;e;f;g;h;i", strings.Repeat("a", 257)} {
		if _, err := s.LearnAttribute(bad); err == nil {
			t.Errorf("learned the attribute %q", bad)
		}
		if _, err := s.LearnClass(bad); err == nil {
			t.Errorf("learned the class %q", bad)
		}
	}
}

func TestLearnConcurrentlyUpToTheLimit(t *testing.T) {
	s := New()
	cn := s.Attribute("cn")
	var learners sync.WaitGroup
	for range 3 {
		learners.Go(func() {
			for i := range MaxLearned {
				name := fmt.Sprint("cn;x-", i)
				a, err := s.LearnAttribute(name)
				family := cn.Family()
				if err != nil || s.AttributeByID(a.ID) != a || s.AttributeByID(family[len(family)-1]) == nil {
					t.Errorf("%s: %v, %v", name, a, err)
					return
				}
			}
		})
	}
	learners.Wait()
	if got := len(cn.Family()); got != MaxLearned+1 {
		t.Errorf("cn has a family of %d", got)
	}
	if _, err := s.LearnAttribute("oneMore"); err == nil {
		t.Error("learned past the limit")
	}
}

// hotCalls are made for each line loaded or each search, and must not allocate.
func hotCalls(t testing.TB) map[string]func() {
	s := New()
	_, err := s.LearnAttribute("Rack;lang-en")
	must(t, err)
	_, key, err := s.CanonicalDN(typicalDN)
	must(t, err)
	fold, moment, text := s.Rule("caseIgnoreMatch"), s.Rule("generalizedTimeMatch"), s.Attribute("cn").Syntax
	buf := make([]byte, 0, 100)
	return map[string]func(){
		"Attribute":          func() { s.Attribute("GLUE2ComputingShareWaitingJobs") },
		"AttributeOtherCase": func() { s.Attribute("glue2computingshareestimatedaveragewaitingtime") },
		"AttributeOptions":   func() { s.Attribute("rack;lang-en;LANG-EN") },
		"Class":              func() { s.Class("gluece") },
		"Rule":               func() { s.Rule("objectIdentifierFirstComponentMatch") },
		"Valid":              func() { text.Valid("ce01.example.org:8443/cream-pbs-atlas") },
		"Append":             func() { fold.Append(buf, "CE01.example.org:8443/cream-pbs  ATLAS") },
		"Normalize":          func() { fold.Normalize("ce01.example.org:8443/cream-pbs atlas") },
		"NormalizeTime":      func() { moment.Normalize("20240229120000Z") },
		"CanonicalDN":        func() { _, _, _ = s.CanonicalDN(key) },
	}
}

func TestHotCallsDoNotAllocate(t *testing.T) {
	for name, call := range hotCalls(t) {
		if n := testing.AllocsPerRun(10, call); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkHotCalls(b *testing.B) {
	for name, call := range hotCalls(b) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call()
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New()
	}
}
