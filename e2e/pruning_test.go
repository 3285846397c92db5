package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

var chainedTo = regexp.MustCompile(`chained to (\d+) of (\d+) children`)

// prunedGrid has two chaining indexes over the same leaves. The one that prunes reaches them through links.
type prunedGrid struct {
	leaves           []*liveLeaf
	links            []*harness.Proxy
	pruned, unpruned *harness.Server
}

func startPrunedGrid(t *testing.T, children int) *prunedGrid {
	t.Helper()
	g := new(prunedGrid)
	var linked, direct []string
	for i := range children {
		// Few leaves stream, as each such takes a second process and an inotify instance.
		kind := fromFile
		if i%20 == 0 {
			kind = fromStream
		}
		leaf := startLeaf(t, fmt.Sprint("leaf", i), kind, hosts{fmt.Sprint("a", i): 1, fmt.Sprint("b", i): 2})
		link := harness.NewProxy(t, leaf.Server)
		g.leaves, g.links = append(g.leaves, leaf), append(g.links, link)
		linked, direct = append(linked, link.URLOf(leaf.suffix)), append(direct, leaf.URLOf(leaf.suffix))
	}
	chain := []string{"--giis", siteSuffix, "--giis-mode", "chain", "--child-timeout", "30s"}
	g.pruned = harness.Serve(t, append(childFlags(linked), chain...)...)
	g.unpruned = harness.Serve(t, append(append(childFlags(direct), chain...), "--giis-no-pruning")...)
	return g
}

// contacted counts the children that have been searched since it was last called.
func (g *prunedGrid) contacted() (children int) {
	for _, link := range g.links {
		children += min(1, link.Take().Searches)
	}
	return children
}

func explainedContacts(t *testing.T, index *harness.Server, filter string) int {
	t.Helper()
	plan := succeed(t, "search", "-H", index.URL(), "-b", siteSuffix, "--explain", filter)
	match := chainedTo.FindStringSubmatch(plan)
	if match == nil {
		t.Fatalf("the plan does not say how many children are asked:\n%s", plan)
	}
	contacts, err := strconv.Atoi(match[1])
	harness.Check(t, err)
	return contacts
}

// It runs alone, so that its many processes do not starve other tests.
func TestPruningAsksFewChildrenAndLosesNothing(t *testing.T) {
	children := 200
	if harness.RaceDetectorOn() {
		children = 40
	}
	g := startPrunedGrid(t, children)

	for filter, matches := range map[string]int{
		"(Mds-Host-hn=A7)":                         1,
		"(&(objectClass=MdsHost)(Mds-Host-hn=b9))": 1,
		"(|(Mds-Host-hn=a1)(Mds-Host-hn=b20))":     2,
		"(Mds-Host-hn=absent)":                     0,
	} {
		want := g.unpruned.Search(t, siteSuffix, filter)
		if want.Code != 0 || len(want.Entries) != matches || explainedContacts(t, g.unpruned, filter) != children {
			t.Fatalf("%s without pruning: want %d entries from all children, got %v", filter, matches, want.Output)
		}
		harness.Eventually(t, "at most 5% of the children are asked for "+filter, func() error {
			g.contacted()
			got := g.pruned.Search(t, siteSuffix, filter)
			harness.Check(t, errors.Join(got.Err(), entry.Diff(want.Entries, got.Entries)))
			counted, explained := g.contacted(), explainedContacts(t, g.pruned, filter)
			t.Logf("%s: %d of %d children were asked, and the plan says %d", filter, counted, children, explained)
			if counted > children/20 || explained != counted {
				return fmt.Errorf("%d were asked, and the plan says %d", counted, explained)
			}
			return nil
		})
	}

	for _, filter := range []string{"(Mds-Host-hn=a1*)", "(!(Mds-Host-hn=a1))", "(" + cpuCount + ">=2)"} {
		harness.Check(t, entry.Diff(mustFind(t, g.unpruned, siteSuffix, filter), mustFind(t, g.pruned, siteSuffix, filter)))
	}

	for i, leaf := range g.leaves[18:22] {
		if i >= 2 {
			// Cut off from its child, the index cannot hear that its summary is out of date.
			g.links[18+i].BlackHole()
			g.links[18+i].Heal()
		}
		name := fmt.Sprint("fresh", i)
		leaf.set(name, 1)
		leaf.awaitAt(leaf.Server, leaf.suffix)
		reply := g.pruned.Search(t, siteSuffix, "(Mds-Host-hn="+name+")")
		harness.Check(t, hasDNs(reply, hostDN(name, leaf.mountIn(siteSuffix))))
	}
}
