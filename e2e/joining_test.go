package e2e

import (
	"fmt"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

// startJoiner starts a leaf whose registrations outlive any test, unless it ends them.
func startJoiner(t *testing.T, flags ...string) *liveLeaf {
	t.Helper()
	return startLeaf(t, "leaf", fromFile, hosts{"h": 1},
		append([]string{"--register-suffix", voSuffix("leaf"), "--register-period", "10m"}, flags...)...)
}

func TestInvitedServerJoinsUntilTheInvitationIsWithdrawn(t *testing.T) {
	t.Parallel()
	index, leaf := harness.Serve(t, "--giis", siteSuffix), startJoiner(t)
	mustContain(t, succeed(t, "invite", "-H", leaf.URL(), index.URLOf(siteSuffix)), "will register")
	leaf.awaitAt(index, leaf.mountIn(siteSuffix))
	mustContain(t, succeed(t, "invite", "-H", leaf.URL(), "--for", "0", index.URLOf(siteSuffix)), "no longer invited")
	awaitDNs(t, index, siteSuffix, hostsOnly)
}

func TestInvitationOutsideAllowJoinIsRefused(t *testing.T) {
	t.Parallel()
	// Dialling 0.0.0.0 reaches this machine, but the policy does not count it as loopback.
	index := harness.Serve(t, "--giis", siteSuffix)
	url := "ldap://0.0.0.0:" + index.Port() + "/" + siteSuffix
	leaf := startJoiner(t)
	mustContain(t, fail(t, 1, "invite", "-H", leaf.URL(), url), "--allow-join")
	harness.Check(t, listsValid(registrationStatus(t, index), siteSuffix))

	leaf.Restart("--allow-join", "0.0.0.0/32")
	succeed(t, "invite", "-H", leaf.URL(), url)
	leaf.awaitAt(index, leaf.mountIn(siteSuffix))
}

func TestCleanShutdownEndsTheRegistration(t *testing.T) {
	t.Parallel()
	index := harness.Serve(t, "--giis", siteSuffix)
	leaf := startJoiner(t, "--register", index.URLOf(siteSuffix))
	leaf.awaitAt(index, leaf.mountIn(siteSuffix))
	harness.Check(t, leaf.Stop())
	harness.Check(t, listsValid(registrationStatus(t, index), siteSuffix))
	awaitDNs(t, index, siteSuffix, hostsOnly)
}

func TestDiscoveryJoinsTheListedIndexesThatMatch(t *testing.T) {
	t.Parallel()
	directory := harness.Serve(t, "--giis", topSuffix, "--giis-mode", "names")
	listed := func(suffix string) child {
		return child{harness.Serve(t, "--giis", suffix, "--register", directory.URLOf(topSuffix)), suffix}
	}
	wanted, other := listed(voSuffix("physics")), listed(voSuffix("biology"))
	harness.Eventually(t, "both indexes are listed", func() error {
		return listsValid(directory.Search(t, topSuffix, "(Mds-Service-hn=*)"), topSuffix, wanted, other)
	})

	choosy := startJoiner(t, "--discover", directory.URLOf(topSuffix), "--discover-filter", "(Mds-Vo-name=physics)")
	choosy.awaitAt(wanted.server, choosy.mountIn(wanted.suffix))
	eager := startLeaf(t, "eager", fromFile, hosts{"e": 1}, "--register-suffix", voSuffix("eager"), "--discover", directory.URLOf(topSuffix))
	eager.awaitAt(wanted.server, eager.mountIn(wanted.suffix))
	awaitDNs(t, other.server, other.suffix, hostsOnly, hostDN("e", eager.mountIn(other.suffix)))
}

func TestDiscoveryJoinsEveryTargetOfTheSRVRecords(t *testing.T) {
	t.Parallel()
	indexes := []*harness.Server{harness.Serve(t, "--giis", siteSuffix), harness.Serve(t, "--giis", siteSuffix)}
	dns := harness.ServeSRV(t, "_gridinfo._tcp.grid.test", indexes...)
	leaf := startJoiner(t, "--discover", "srv://grid.test/"+siteSuffix, "--dns", dns)
	for _, index := range indexes {
		leaf.awaitAt(index, leaf.mountIn(siteSuffix))
	}
}

func TestSpecialisedIndexHoldsOnlyItsView(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, "leaf", fromStream, hosts{"big": 8, "small": 1})
	leaf.awaitAt(leaf.Server, leaf.suffix)
	index := func(attribute string) *harness.Server {
		return harness.Serve(t, "--giis", siteSuffix, "--giis-poll", "1h", "--child", leaf.URLOf(leaf.suffix),
			"--giis-filter", bigHosts, "--giis-attribute", attribute)
	}
	withCounts, namesOnly, mount := index(cpuCount), index("Mds-Host-hn"), leaf.mountIn(siteSuffix)
	holdsOnly := func(name string, cpus int) {
		t.Helper()
		lines := []string{"objectClass: MdsHost", "objectClass: MdsCpuTotal", "Mds-Host-hn: " + name}
		awaitContent(t, namesOnly, siteSuffix, record(hostDN(name, mount), lines...))
		awaitContent(t, withCounts, siteSuffix, record(hostDN(name, mount), append(lines, fmt.Sprint(cpuCount, ": ", cpus))...))
	}
	holdsOnly("big", 8)
	leaf.set("small", 16)
	leaf.set("big", 1)
	holdsOnly("small", 16)
	leaf.set("small", 32)
	holdsOnly("small", 32)
}
