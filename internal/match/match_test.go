package match_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

func sample(t *testing.T) (*match.Compiler, directory.Entry) {
	s := schema.New()
	if err := s.Load("test", strings.NewReader("attributetype ( 1.1.1 NAME 'oldPassword' SUP userPassword )")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.LearnClass("localClass"); err != nil {
		t.Fatal(err)
	}
	return &match.Compiler{Schema: s}, searchtest.Entry(t, s, "cn=Ada Lovelace,ou=People+userPassword=hunter2,o=grid",
		"objectClass=inetOrgPerson", "objectClass=localClass", "cn=Ada Lovelace", "cn;lang-de=Gräfin", "sn=Smith",
		"uidNumber=9", "uidNumber=100", "gidNumber=broken", "dnQualifier=m", "colour=Green", "GLUE2EntityName=Exact",
		"Mds-validto=20270102120000Z", "seeAlso=CN=Babbage, o=grid",
		"userPassword=hunter2", "userPassword;x-old=hunter2", "oldPassword=hunter2", "authPassword=hunter2")
}

func parse(t *testing.T, text string) *directory.Filter {
	t.Helper()
	f, err := directory.ParseFilter(text)
	if err != nil {
		t.Fatal(err)
	}
	return &f
}

// truth tells the three values apart by trying the filter and its negation.
func truth(t *testing.T, c *match.Compiler, e directory.Entry, filter string) string {
	t.Helper()
	plain, negated := c.Compile(parse(t, filter)), c.Compile(parse(t, "(!"+filter+")"))
	return map[[2]bool]string{
		{true, false}: "TRUE", {false, true}: "FALSE", {false, false}: "Undefined", {true, true}: "both",
	}[[2]bool{plain.Holds(e), negated.Holds(e)}]
}

func TestTerms(t *testing.T) {
	c, entry := sample(t)
	for want, filters := range map[string][]string{
		"TRUE": {
			"(cn=*)", "(objectClass=*)", "(name=*)",
			"(CN= ada  LOVELACE )", "(2.5.4.3=ada lovelace)", "(name=smith)", "(cn=GRÄFIN)", "(cn;LANG-DE=gräfin)",
			"(colour=green)", "(GLUE2EntityName=Exact)", "(seeAlso=cn=babbage,o=GRID)", "(Mds-validto=20270102130000+0100)",
			"(objectClass=PERSON)", "(objectClass=2.5.6.6)", "(objectClass=localclass)",
			"(uidNumber>=100)", "(uidNumber<=9)", "(&(uidNumber>=50)(uidNumber<=50))", "(dnQualifier>=A)", "(Mds-validto<=20270102120000.5Z)",
			"(cn=ada*)", "(cn=*LACE)", "(cn=a*love*e)",
			"(sn~=smyth)", "(uidNumber~=9)",
			"(sn:=SMITH)", "(sn:caseExactMatch:=Smith)", "(:caseIgnoreMatch:=smith)", "(ou:dn:=people)", "(:dn:2.5.13.2:=grid)",
			"(uidNumber:integerOrderingMatch:=10)",
		},
		"FALSE": {
			"(mail=*)", "(cn=ada)", "(cn;lang-de=ada lovelace)", "(GLUE2EntityName=exact)", "(objectClass=device)",
			"(uidNumber>=101)", "(uidNumber<=8)", "(gidNumber>=0)", "(dnQualifier>=n)",
			"(cn=love*)", "(cn=*ada)", "(sn=smi*ith)", "(cn=*lace*love*)", "(sn~=jones)",
			"(sn:caseExactMatch:=smith)", "(ou:=people)", "(:caseIgnoreMatch:=grid)", "(uidNumber:integerOrderingMatch:=9)",
		},
		"Undefined": {
			"(unheardOf=*)", "(unheardOf=1)", "(objectClass=unheardOf)", "(objectClass=pers*)",
			"(uidNumber=nine)", "(uidNumber>=1.5)", "(uidNumber=1*)", "(cn>=a)", "(cn<=z)", "(jpegPhoto=x)", "(Mds-validto>=soon)",
			"(cn:unheardOfMatch:=x)", "(cn:integerMatch:=1)", "(cn:caseIgnoreSubstringsMatch:=x)", "(:integerMatch:=x)",
		},
	} {
		for _, filter := range filters {
			if got := truth(t, c, entry, filter); got != want {
				t.Errorf("%s is %s, want %s", filter, got, want)
			}
		}
	}
}

func TestThreeValuedLogic(t *testing.T) {
	c, entry := sample(t)
	// In this order, AND is the minimum and OR the maximum.
	values := []string{"FALSE", "Undefined", "TRUE"}
	terms := [][]string{{"(sn=jones)", "(!(objectClass=*))"}, {"(unheardOf=1)", "(!(cn>=a))"}, {"(sn=smith)", "(objectClass=*)"}}
	for a := range 6 {
		for b := range 6 {
			operands := terms[a/2][a%2] + terms[b/2][b%2]
			for filter, want := range map[string]int{"(&" + operands + ")": min(a, b) / 2, "(|" + operands + ")": max(a, b) / 2} {
				if got := truth(t, c, entry, filter); got != values[want] {
					t.Errorf("%s is %s, want %s", filter, got, values[want])
				}
			}
		}
	}
	if and, or := c.Compile(&directory.Filter{}), c.Compile(&directory.Filter{Op: directory.Or}); !and.Always() || !or.Never() {
		t.Error("(&) must always hold, and (|) never")
	}
}

func TestSecretsMatchNothing(t *testing.T) {
	c, entry := sample(t)
	for _, name := range []string{"userPassword", "USERPASSWORD", "2.5.4.35", "userPassword;x-old", "oldPassword", "authPassword"} {
		for _, assertion := range []string{"=*", "=hunter2", "=h*", ">=a", "~=hunter2", ":=hunter2", ":dn:=hunter2", ":octetStringOrderingMatch:=z"} {
			if filter := "(" + name + assertion + ")"; truth(t, c, entry, filter) != "Undefined" {
				t.Errorf("%s is not Undefined", filter)
			}
		}
	}
	for _, filter := range []string{"(:octetStringMatch:=hunter2)", "(:dn:octetStringMatch:=hunter2)", "(:octetStringOrderingMatch:=z)", "(name=hunter2)"} {
		if truth(t, c, entry, filter) == "TRUE" {
			t.Errorf("%s reveals the password", filter)
		}
	}
	for _, name := range []string{"userPassword", "authPassword"} {
		if sup := c.Schema.Attribute(name).Sup; sup != nil {
			t.Errorf("a term on %s would look at %s", sup.Name, name)
		}
	}
}

type nothingInUse struct{}

func (nothingInUse) UsesAttribute(*schema.Attribute) bool { return false }
func (nothingInUse) UsesClass(*schema.Class) bool         { return false }

func TestUndefinedTermsSayWhy(t *testing.T) {
	c, _ := sample(t)
	c.Usage = nothingInUse{}
	for filter, want := range map[string]directory.Code{
		"(colour=green)":           directory.UndefinedAttributeType,
		"(objectClass=localClass)": directory.InvalidAttributeSyntax,
		"(uidNumber=nine)":         directory.InvalidAttributeSyntax,
		"(cn>=a)":                  directory.InappropriateMatching,
		"(userPassword=x)":         directory.InsufficientAccessRights,
	} {
		var lines []string
		c.Explain = func(line string) { lines = append(lines, line) }
		c.Compile(parse(t, "(&(!(objectClass=*))"+filter+"(mail=*))"))
		if _, problem := c.Term(parse(t, filter)); problem == nil || problem.Code != want {
			t.Errorf("%s: got %v, want %s", filter, problem, want)
		} else if len(lines) != 1 || !strings.HasPrefix(lines[0], filter) || !strings.HasSuffix(lines[0], problem.Message) {
			t.Errorf("%s is explained as %q", filter, lines)
		}
	}
}

func TestEqualitiesUnderAnOrMerge(t *testing.T) {
	c, entry := sample(t)
	var misses strings.Builder
	for i := range 500 {
		fmt.Fprintf(&misses, "(sn=s%d)(|(cn=c%[1]d)(cn=d%[1]d))", i)
	}
	for last, want := range map[string]bool{"(sn=SMITH)": true, "(cn=smith)": false} {
		condition := c.Compile(parse(t, "(|"+misses.String()+last+")"))
		if got := condition.Holds(entry); got != want || len(condition.Terms) != 2 {
			t.Errorf("ending in %s: %t with %d terms, want %t with 2", last, got, len(condition.Terms), want)
		}
	}
}

func TestReads(t *testing.T) {
	c, _ := sample(t)
	condition, plain := c.Compile(parse(t, "(&(name=a)(!(entryDN=o=grid)))")), c.Compile(parse(t, "(name=a)"))
	for name, want := range map[string]bool{"sn": true, "entryDN": true, "mail": false, "entryUUID": false} {
		if got := condition.Reads(c.Schema.Attribute(name).ID); got != want {
			t.Errorf("reads %s: %t", name, got)
		}
	}
	if !condition.ReadsOperational() || plain.ReadsOperational() {
		t.Error("only entryDN is operational")
	}
}
