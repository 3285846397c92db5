package gluecheck

import (
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

func TestCheck(t *testing.T) {
	const (
		site     = "dn: GlueSiteUniqueID=North,o=grid\n"
		se       = "dn: GlueSEUniqueID=disk,o=grid\n"
		service  = "dn: GLUE2ServiceID=Vault,o=glue\nobjectClass: GLUE2Service\n"
		endpoint = "dn: GLUE2EndpointID=dav,o=glue\nobjectClass: GLUE2Endpoint\n"
		policy   = "dn: GLUE2PolicyID=p,o=glue\nGLUE2PolicyUserDomainForeignKey: ops\n"
		toVault  = "GLUE2EndpointServiceForeignKey: Vault\n"
	)
	underTwoSites := func(rdn, parent string) string {
		return "dn: " + rdn + "," + strings.Replace(parent, "?", "A", 1) + "\nobjectClass: top\n" +
			"dn: " + rdn + "," + strings.Replace(parent, "?", "B", 1) + "\nobjectClass: top\n"
	}
	for name, c := range map[string]struct{ text, want string }{
		"GLUE 1 keys ignore case":     {site + "objectClass: GlueSite\n" + se + "GlueForeignKey: gluesiteuniqueid=NORTH\n", ""},
		"a dangling GLUE 1 key":       {se + "GlueChunkKey: GlueSiteUniqueID=South\n", "GlueChunkKey"},
		"a GLUE 1 key with no type":   {se + "GlueForeignKey: North\n", "GlueForeignKey"},
		"a GLUE 2 key that holds":     {endpoint + toVault + service, ""},
		"GLUE 2 keys are case-exact":  {service + endpoint + "GLUE2EndpointServiceForeignKey: vault\n", "GLUE2EndpointServiceForeignKey"},
		"a key to the wrong class":    {endpoint + "GLUE2EndpointServiceForeignKey: dav\n", "GLUE2EndpointServiceForeignKey"},
		"a key to a made-up parent":   {"dn: GLUE2ServiceID=Vault,o=glue\nobjectClass: extensibleObject\n" + endpoint + toVault, "GLUE2EndpointServiceForeignKey"},
		"a key to any entity":         {service + "dn: GLUE2ExtensionLocalID=x,o=glue\nGLUE2ExtensionEntityForeignKey: Vault\n", ""},
		"nobody has user domains":     {policy, ""},
		"somebody has user domains":   {policy + "dn: GLUE2DomainID=cms,o=glue\nobjectClass: GLUE2UserDomain\n", "GLUE2PolicyUserDomainForeignKey"},
		"a GLUE 1 ID under two sites": {underTwoSites("GlueSEUniqueID=disk", "Mds-Vo-name=?,Mds-Vo-name=local,o=grid"), "GlueSEUniqueID"},
		"a GLUE 2 ID under two sites": {underTwoSites("GLUE2ServiceID=Vault", "GLUE2DomainID=?,o=glue"), "GLUE2ServiceID"},
		"local IDs may repeat":        {underTwoSites("GlueSALocalID=ops", "Mds-Vo-name=?,o=grid"), ""},
	} {
		s := schema.New()
		edition := directory.NewEdition(s, nil)
		if err := ldif.Publish(edition, strings.NewReader(c.text), ""); err != nil {
			t.Fatal(err)
		}
		var got []string
		Check(s, edition.Entries(), func(_ directory.Entry, attribute, _ string) { got = append(got, attribute) })
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: the faults are in %q, want %q", name, got, c.want)
		}
	}
}
