package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

const queues = "(objectClass=nordugrid-queue)"

func allQueues() []string { return []string{queueDN("short"), queueDN("long"), queueDN("gpu")} }

// TestOpenLDAPTools runs against slapd as well, which shows that it expects the right things.
func TestOpenLDAPTools(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *harness.Server{
		"gridinfo": func(t *testing.T) *harness.Server { return harness.Serve(t, "--ldif", arcLDIF) },
		"slapd":    startSlapdWithARCData,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			t.Run("LDAPv2", func(t *testing.T) { checkLDAPv2(t, s) })
			t.Run("paging", func(t *testing.T) { checkPaging(t, s) })
			t.Run("sort", func(t *testing.T) { checkSort(t, s) })
			t.Run("compare", func(t *testing.T) { checkCompare(t, s) })
			t.Run("root DSE", func(t *testing.T) { checkRootDSE(t, s) })
			t.Run("subschema", func(t *testing.T) { checkSubschema(t, s) })
		})
	}
}

func startSlapdWithARCData(t *testing.T) *harness.Server {
	t.Helper()
	databases, _, err := server.SplitBySuffix(t.TempDir(), nil, []string{arcLDIF})
	harness.Check(t, err)
	return harness.Slapd(t, databases...)
}

func checkLDAPv2(t *testing.T, s *harness.Server) {
	harness.Check(t, hasDNs(s.Search(t, localSuffix, "-P", "2", queues), allQueues()...))
}

func checkPaging(t *testing.T, s *harness.Server) {
	reply := s.Search(t, localSuffix, "-E", "!pr=2/noprompt", queues)
	harness.Check(t, hasDNs(reply, allQueues()...))
	if pages := strings.Count(reply.Stdout, "\nresult: 0"); pages != 2 {
		t.Errorf("three entries came in %d pages of two: %v", pages, reply.Output)
	}
}

func checkSort(t *testing.T, s *harness.Server) {
	for key, want := range map[string][]string{
		"nordugrid-queue-running":                      {queueDN("long"), queueDN("gpu"), queueDN("short")},
		"-nordugrid-queue-running":                     {queueDN("short"), queueDN("gpu"), queueDN("long")},
		"nordugrid-queue-status/-nordugrid-queue-name": {queueDN("short"), queueDN("long"), queueDN("gpu")},
		"nordugrid-queue-name:caseIgnoreOrderingMatch": {queueDN("gpu"), queueDN("long"), queueDN("short")},
	} {
		if got := entry.DNs(mustFind(t, s, localSuffix, "-E", "!sss="+key, queues)); !slices.Equal(got, want) {
			t.Errorf("sorted by %s:\n got %q\nwant %q", key, got, want)
		}
	}
}

func checkCompare(t *testing.T, s *harness.Server) {
	for _, c := range []struct {
		dn, assertion string
		want          int
	}{
		{queueDN("long"), "nordugrid-queue-status:ACTIVE", ldap.LDAPResultCompareTrue},
		{queueDN("long"), "nordugrid-queue-running:10", ldap.LDAPResultCompareFalse},
		{queueDN("long"), "nordugrid-queue-maxrunning:10", ldap.LDAPResultNoSuchAttribute},
		{queueDN("absent"), "nordugrid-queue-running:9", ldap.LDAPResultNoSuchObject},
	} {
		if out := s.Tool(t, "ldapcompare", c.dn, c.assertion); out.Code != c.want {
			t.Errorf("ldapcompare %s %s: want %d, got %v", c.dn, c.assertion, c.want, out)
		}
	}
}

func checkRootDSE(t *testing.T, s *harness.Server) {
	root := mustFind(t, s, "", "-s", "base", anything, "+")[0]
	for attr, values := range map[string][]string{
		"namingContexts":       {"o=grid", "o=glue"},
		"supportedLDAPVersion": {"3"},
		"supportedControl":     {ldap.ControlTypePaging, ldap.ControlTypeServerSideSorting},
	} {
		for _, want := range values {
			if !slices.Contains(root.Values(attr), want) {
				t.Errorf("%s is %q, without %s", attr, root.Values(attr), want)
			}
		}
	}
}

func checkSubschema(t *testing.T, s *harness.Server) {
	dn := mustFind(t, s, clusterDN, "-s", "base", anything, "subschemaSubentry")[0].Value("subschemaSubentry")
	subschema := mustFind(t, s, dn, "-s", "base", "(objectClass=subschema)", "attributeTypes", "objectClasses")[0]
	for _, c := range []struct{ attr, name, fact string }{
		{"attributeTypes", "'GlueCEStateFreeCPUs'", "ORDERING integerOrderingMatch"},
		{"attributeTypes", "'GLUE2ShareID'", "EQUALITY caseExactMatch"},
		{"attributeTypes", "'Mds-Cpu-Total-count'", "EQUALITY integerMatch"},
		{"objectClasses", "'GLUE2ComputingShare'", "SUP GLUE2Share"},
		{"objectClasses", "'nordugrid-cluster'", "STRUCTURAL"},
	} {
		states := func(definition string) bool {
			return strings.Contains(definition, c.name) && strings.Contains(definition, c.fact)
		}
		if !slices.ContainsFunc(subschema.Values(c.attr), states) {
			t.Errorf("none of the %s defines %s with %s", c.attr, c.name, c.fact)
		}
	}
}
