package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

// inEachDataMode runs a test in the modes in which an index answers with its children's entries.
func inEachDataMode(t *testing.T, test func(t *testing.T, mode string)) {
	t.Helper()
	for _, mode := range []string{"mirror", "cache", "chain"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, mode)
		})
	}
}

func registrationStatus(t *testing.T, index *harness.Server) harness.Reply {
	t.Helper()
	return index.Search(t, siteSuffix, "-s", "base", anything, "giisregistrationstatus")
}

func TestRegistrationStatusListsEachRegistrantOnce(t *testing.T) {
	t.Parallel()
	slapd := startForeignSlapd(t)
	first, second := child{slapd, fixedSuffix}, child{slapd, foreignSuffix}
	index := harness.Serve(t, "--giis", siteSuffix)
	for _, registrant := range []child{first, second, first} {
		registerByHand(t, index, registrant)
	}
	harness.Check(t, listsValid(registrationStatus(t, index), siteSuffix, first, second))
}

func TestRegistrationSurvivesRestartOfIndex(t *testing.T) {
	t.Parallel()
	registrant := child{startForeignSlapd(t), fixedSuffix}
	index := harness.Serve(t, "--giis", siteSuffix)
	registerByHand(t, index, registrant)
	harness.Check(t, index.Stop())

	for _, after := range []string{"SIGTERM", "SIGKILL"} {
		index.Restart()
		harness.Check(t, listsValid(registrationStatus(t, index), siteSuffix, registrant))
		harness.Eventually(t, "the registrant's data is back after "+after, func() error {
			return hasDNs(index.Search(t, siteSuffix, "(objectClass=GlueSE)"),
				"GlueSEUniqueID=se.example.org,"+registrant.nameIn(siteSuffix))
		})
	}
}

func TestHangingChildIsNamedWhileOthersAnswer(t *testing.T) {
	t.Parallel()
	inEachDataMode(t, func(t *testing.T, mode string) {
		hanging := harness.Hanging(t)
		leaf := harness.Serve(t, "--ldif", arcLDIF)
		index := harness.Serve(t, "--giis", siteSuffix, "--giis-mode", mode, "--child-timeout", "1s", "--giis-poll", "1s",
			"--child", "ldap://"+hanging+"/Mds-Vo-name=stuck,o=grid", "--child", leaf.URLOf(localSuffix))

		harness.Eventually(t, "the answer names the hanging child", func() error {
			reply := index.Search(t, siteSuffix, "(objectClass=nordugrid-cluster)")
			harness.Check(t, reply.Err())
			if !strings.Contains(reply.Diagnostic, hanging) || strings.Contains(reply.Diagnostic, leaf.Addr) {
				return fmt.Errorf("the diagnostic message is %q, want only %s in it", reply.Diagnostic, hanging)
			}
			return hasDNs(reply, clusterRDN+","+siteSuffix)
		})
		harness.Eventually(t, "gridinfo search warns of it", func() error {
			out := harness.Gridinfo(t, "search", "-H", index.URL(), "-b", siteSuffix, "(objectClass=nordugrid-cluster)")
			if out.Code != 0 || !strings.Contains(out.Stderr, hanging) || !strings.Contains(out.Stdout, clusterRDN) {
				return errors.New(out.String())
			}
			return nil
		})
	})
}

func TestIndexesRegisteredWithEachOtherStayFinite(t *testing.T) {
	t.Parallel()
	inEachDataMode(t, func(t *testing.T, mode string) {
		leaf := harness.Serve(t, "--ldif", arcLDIF)
		top := harness.Serve(t, "--giis", topSuffix, "--giis-mode", mode)
		site := harness.Serve(t, append(registerWith(top, topSuffix),
			"--giis", siteSuffix, "--giis-mode", mode, "--child", leaf.URLOf(localSuffix))...)
		top.Restart(registerWith(site, siteSuffix)...)
		harness.Eventually(t, "the loop is closed", func() error {
			if reply := registrationStatus(t, site); !strings.Contains(reply.Stdout, topSuffix) {
				return errors.New(reply.String())
			}
			return nil
		})

		// A loop that nobody cuts adds a copy of the cluster with every poll.
		clusters := func(index *harness.Server, suffix string) harness.Reply {
			return index.Search(t, suffix, "(objectClass=nordugrid-cluster)", "1.1")
		}
		harness.Eventually(t, "the top shows the cluster", func() error {
			return hasDNs(clusters(top, topSuffix), clusterRDN+",Mds-Vo-name=site,"+topSuffix)
		})
		harness.Throughout(t, 4*time.Second, "no index shows the cluster twice", func() error {
			for _, reply := range []harness.Reply{clusters(top, topSuffix), clusters(site, siteSuffix)} {
				if reply.Code != 0 || len(reply.Entries) > 1 {
					return errors.New(reply.String())
				}
			}
			return nil
		})
	})
}
