package e2e

import (
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

// The filters with which site and top BDIIs pull.
const (
	glue1Pull = "(|(objectClass=GlueTop)(objectClass=MDS)(objectClass=GlueClusterTop)(objectClass=GlueCETop)" +
		"(objectClass=GlueGeneralTop)(objectClass=GlueSETop)(objectClass=GlueSATop))"
	glue2Pull = "(!(|(objectClass=GLUE2ApplicationEnvironment)(objectClass=GLUE2Activity)))"
)

// Where the site NORTH publishes, and where a top BDII shows it.
const (
	north1    = "Mds-Vo-name=NORTH,o=grid"
	north2    = "GLUE2DomainID=NORTH,o=glue"
	topNorth1 = "Mds-Vo-name=NORTH," + localSuffix
	topNorth2 = "GLUE2DomainID=NORTH,GLUE2GroupID=grid,o=glue"
)

// resourceData has an entry of each model that is pulled, and one that is not.
var resourceData = bdiiRoots + service("tape") + record("ou=private,"+resourceSuffix, "objectClass: organizationalUnit", "ou: private") +
	service2("vault") + endpoint("dav", "vault") +
	record("GLUE2ActivityID=copy,"+service2DN("vault"), "objectClass: GLUE2Activity", "GLUE2ActivityID: copy")

func slapdWith(t *testing.T, text string) *harness.Server {
	t.Helper()
	databases, refused, err := server.SplitBySuffix(t.TempDir(), nil, []string{harness.WriteFile(t, "all.ldif", text)})
	harness.Check(t, err)
	if len(refused) > 0 {
		t.Fatalf("slapd refuses %q", refused)
	}
	return harness.Slapd(t, databases...)
}

func serveStatic(t *testing.T, text string) *harness.Server {
	t.Helper()
	b := newBDII(t)
	b.write("ldif/all.ldif", text)
	return b.serveBDII()
}

// moved rewrites the suffixes of DNs in a DN or in LDIF, given as pairs of old and new.
func moved(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func atSite(text string) string {
	return moved(text, resourceSuffix, north1, resourceGroup, "GLUE2GroupID=resource,"+north2)
}

func atTop(text string) string { return moved(atSite(text), north1, topNorth1, north2, topNorth2) }

func TestPullGetsWhatSlapdWouldGive(t *testing.T) {
	t.Parallel()
	slapd, s := slapdWith(t, resourceData), serveStatic(t, resourceData)
	for base, filter := range map[string]string{"mds-vo-name=resource,o=grid": glue1Pull, resourceGroup: glue2Pull} {
		harness.Check(t, entry.Diff(mustFind(t, slapd, base, filter), mustFind(t, s, base, filter)))
	}
	harness.Check(t, hasDNs(s.Search(t, "GLUE2GroupName=services,o=glue", "(objectClass=GLUE2Service)"), "GLUE2ServiceID=vault,"+servicesSuffix))
	harness.Check(t, isMissing(s.Search(t, "GLUE2ServiceID=absent,"+servicesSuffix, anything), servicesSuffix))
}

func TestARCsAliasesAreAnsweredAndPulled(t *testing.T) {
	t.Parallel()
	const domain = "GLUE2DomainID=urn:ad:NORTH,o=glue"
	arc := serveStatic(t, bdiiRoots+record(domain, "objectClass: GLUE2Domain", "objectClass: GLUE2AdminDomain", "GLUE2DomainID: urn:ad:NORTH")+
		moved(service2("arex"), resourceGroup, servicesSuffix))
	harness.Check(t, hasDNs(arc.Search(t, resourceGroup, glue2Pull), servicesSuffix, "GLUE2ServiceID=arex,"+servicesSuffix))
	for _, group := range []string{"resource", "services"} {
		harness.Check(t, hasDNs(arc.Search(t, "GLUE2GroupID="+group+","+domain, "(objectClass=GLUE2Service)"),
			"GLUE2ServiceID=arex,GLUE2GroupID=services,"+domain))
	}
	site := harness.Serve(t, "--site-name", "NORTH", "--site-urls", harness.WriteFile(t, "urls", "CE "+arc.URLOf(localSuffix)))
	awaitDNs(t, site, north2, "(objectClass=GLUE2Service)", "GLUE2ServiceID=arex,GLUE2GroupID=services,"+north2)
}

func TestSiteAndTopOverSlapd(t *testing.T) {
	t.Parallel()
	resource := slapdWith(t, resourceData)
	b := newBDII(t)
	b.write("gip/site-urls.conf", "# The tape store\nSE "+resource.URLOf("mds-vo-name=resource,o=grid")+"\n")
	b.write("gip/glite-info-site-defaults.conf", "SITE_NAME=NORTH\n")
	b.write("ldif/domain.ldif", record(north2, "objectClass: GLUE2Domain", "objectClass: GLUE2AdminDomain", "GLUE2DomainID: NORTH"))
	site := b.serveBDII()
	awaitDNs(t, site, "mds-vo-name=NORTH,o=grid", anything, north1, atSite(serviceDN("tape")))
	awaitDNs(t, site, "GLUE2DomainId=NORTH,o=glue", anything, north2, atSite(resourceGroup), atSite(service2DN("vault")), atSite(endpointDN("dav", "vault")))
	awaitValues(t, site, north1, "Mds-Vo-name", "NORTH")

	// slapd, holding what the site serves, stands in for a site BDII.
	slapdSite := slapdWith(t, site.Tool(t, "ldapsearch", "-LLL", "-b", "o=grid").Stdout+site.Tool(t, "ldapsearch", "-LLL", "-b", "o=glue").Stdout)
	for _, below := range []*harness.Server{site, slapdSite} {
		top := harness.Serve(t, "--top-urls", harness.WriteFile(t, "urls", "NORTH "+below.URLOf("mds-vo-name=NORTH,o=grid")))
		awaitDNs(t, top, localSuffix, glue1Pull, localSuffix, topNorth1, atTop(serviceDN("tape")))
		awaitDNs(t, top, topNorth2, glue2Pull, topNorth2, atTop(resourceGroup), atTop(service2DN("vault")), atTop(endpointDN("dav", "vault")))
		harness.Check(t, entry.Diff(parseEntries(t, atTop(endpoint("dav", "vault"))), mustFind(t, top, "o=glue", "(objectClass=GLUE2Endpoint)")))
	}
}

func TestListIsReadAgainWhenItChanges(t *testing.T) {
	t.Parallel()
	line := func(name string) string {
		return name + " " + serveStatic(t, service(name)+service("shared", "GlueServiceName: "+name)).URLOf(resourceSuffix) + "\n"
	}
	f, a, b := newFolder(t), line("a"), line("b")
	site := harness.Serve(t, "--site-name", "NORTH", "--site-urls", f.write("urls", b))
	shared := atSite(serviceDN("shared"))
	awaitDNs(t, site, north1, services, atSite(serviceDN("b")), shared)

	f.write("urls", b+"c ldap://127.0.0.1/"+resourceSuffix+"\n"+a)
	awaitDNs(t, site, north1, services, atSite(serviceDN("a")), atSite(serviceDN("b")), shared)
	awaitValues(t, site, shared, "GlueServiceName", "a")
	awaitSource(t, site, "urls", func(s sourceStatus) bool { return len(s.Findings) == 1 && s.Findings[0].Line == 2 })
	f.write("urls", a)
	awaitDNs(t, site, north1, services, atSite(serviceDN("a")), shared)
}

func TestDeadChildIsUnknownUntilTheGraceEnds(t *testing.T) {
	t.Parallel()
	resource := slapdWith(t, resourceData)
	site := harness.Serve(t, "--site-name", "NORTH", "--giis-poll", "300ms",
		"--site-urls", harness.WriteFile(t, "urls", "SE "+resource.URLOf(resourceSuffix)))
	tape, dav := atSite(serviceDN("tape")), atSite(endpointDN("dav", "vault"))
	awaitValues(t, site, tape, "GlueServiceStatus", "OK")
	awaitValues(t, site, dav, "GLUE2EndpointServingState", "production")

	resource.Kill()
	awaitValues(t, site, tape, "GlueServiceStatus", "Unknown")
	awaitValues(t, site, dav, "GLUE2EndpointHealthState", "Unknown")
	harness.Check(t, site.Stop())
	site.Restart()
	harness.Check(t, hasValues(t, site, dav, "GLUE2EndpointServingState", "Unknown"))

	site.Restart("--grace", "1s")
	awaitDNs(t, site, "o=grid", services)
	resource.Restart()
	awaitValues(t, site, tape, "GlueServiceStatus", "OK")
}
