package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

const (
	topSuffix  = "Mds-Vo-name=top,o=grid"
	siteSuffix = "Mds-Vo-name=site,o=grid"

	arcLDIF        = "testdata/arc.ldif"
	localSuffix    = "Mds-Vo-name=local,o=grid"
	resourceSuffix = "Mds-Vo-name=resource,o=grid"
	servicesSuffix = "GLUE2GroupID=services,o=glue"
	clusterRDN     = "nordugrid-cluster-name=arc.example.org"
	clusterDN      = clusterRDN + "," + localSuffix

	foreignLDIF   = "testdata/foreign.ldif"
	fixedSuffix   = "Mds-Vo-name=fixed,o=grid"
	foreignSuffix = "Mds-Vo-name=foreign,o=grid"

	anything = "(objectClass=*)"
)

func queueDN(name string) string { return "nordugrid-queue-name=" + name + "," + clusterDN }

func startForeignSlapd(t *testing.T) *harness.Server {
	t.Helper()
	return harness.Slapd(t, server.Database{Suffix: "o=grid", LDIF: foreignLDIF})
}

// registerWith returns the flags that keep a server registered, with a life of one second.
func registerWith(index *harness.Server, indexSuffix string) []string {
	return []string{"--register", index.URLOf(indexSuffix), "--register-period", "500ms"}
}

// registerByHand sends a site index, with ldapadd, the GRRP message that MDS-2's and ARC's scripts send.
func registerByHand(t *testing.T, index *harness.Server, c child) {
	t.Helper()
	const layout = "20060102150405Z"
	now := time.Now().UTC()
	message := fmt.Sprintf(`dn: Mds-Vo-Op-name=register, %s
objectclass: Mds
objectclass: MdsVoOp
objectclass: MdsService
objectclass: MdsServiceLdap
Mds-Vo-Op-name: register
Mds-Service-type: ldap
Mds-Service-hn: 127.0.0.1
Mds-Service-port: %s
Mds-Service-Ldap-suffix: %s
Mds-Bind-Method-servers: ANONYM-ONLY
Mds-validfrom: %s
Mds-validto: %[5]s
Mds-keepto: %[5]s
`, siteSuffix, c.server.Port(), c.suffix, now.Format(layout), now.Add(10*time.Minute).Format(layout))
	if out := index.Tool(t, "ldapadd", "-f", harness.WriteFile(t, "register.ldif", message)); out.Code != 0 {
		t.Fatalf("ldapadd of a registration: %v", out)
	}
}

// child is a subtree that a server offers to an index.
type child struct {
	server *harness.Server
	suffix string
}

// nameIn is the DN under which an index lists the child.
func (c child) nameIn(indexSuffix string) string { return entry.RDNs(c.suffix)[0] + "," + indexSuffix }

// placed returns the child's entries as an index must show them.
func (c child) placed(indexSuffix string, entries []entry.Entry) []entry.Entry {
	var moved []entry.Entry
	for _, e := range entries {
		rdns := entry.RDNs(e.DN)
		below := rdns[:len(rdns)-len(entry.RDNs(c.suffix))]
		root := c.nameIn(indexSuffix)
		if c.suffix == localSuffix {
			if len(below) == 0 {
				continue // the index's own entry takes its place
			}
			root = indexSuffix
		}
		moved = append(moved, entry.Entry{DN: strings.Join(append(below, root), ","), Attrs: e.Attrs})
	}
	return moved
}

// mustFind runs a search that has to succeed with at least one entry.
func mustFind(t *testing.T, s *harness.Server, base string, args ...string) []entry.Entry {
	t.Helper()
	reply := s.Search(t, base, args...)
	if reply.Code != 0 || len(reply.Entries) == 0 {
		t.Fatalf("search of %s with %q: %v", base, args, reply.Output)
	}
	return reply.Entries
}

// hasDNs returns an error unless the search succeeded with exactly these entries.
func hasDNs(reply harness.Reply, want ...string) error {
	if err := reply.Err(); err != nil {
		return err
	}
	return sameSet("DNs", entry.DNs(reply.Entries), want)
}

func sameSet(what string, got, want []string) error {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
	return nil
}
