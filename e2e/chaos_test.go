package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const (
	chaosSteps = 150
	// chaosPause lets some faults last long enough to be noticed, while others overlap.
	chaosPause = 40 * time.Millisecond
)

// chaosGrid is a top mirror over two regions, each over a site, each over two leaves.
type chaosGrid struct {
	t      *testing.T
	random *rand.Rand
	top    *harness.Server
	// mounts holds where each of the leaves appears at the top.
	leaves []*liveLeaf
	mounts []string
	nodes  []*chaosNode
	links  []*harness.Proxy
}

type chaosNode struct {
	*harness.Server
	suffix  string
	restart func()
	down    bool
}

func TestTopEqualsTheLeavesAfterChaos(t *testing.T) {
	t.Parallel()
	seed := numberFromEnv(t, "GRIDINFO_SEED", 1)
	t.Logf("GRIDINFO_SEED=%d", seed)
	g := startChaosGrid(t, seed)
	g.awaitUnion()
	for range chaosSteps {
		g.change()
		g.disturb()
		g.mustAnswer(pick(g.random, g.nodes))
		time.Sleep(chaosPause)
	}
	g.repair()
	g.awaitUnion()
	// Equal data could still hide a subscription that has died.
	for _, leaf := range g.leaves {
		leaf.set("last", 1)
	}
	g.awaitUnion()
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func startChaosGrid(t *testing.T, seed uint64) *chaosGrid {
	t.Helper()
	g := &chaosGrid{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	var regions []string
	for _, name := range []string{"east", "west"} {
		region, site := voSuffix(name), voSuffix(name+"-site")
		siteAtTop := child{suffix: site}.nameIn(child{suffix: region}.nameIn(topSuffix))
		var leaves []string
		for _, kind := range []sourceKind{fromFile, fromStream} {
			leaf := startLeaf(t, name+string(kind), kind, manyHosts(6))
			g.leaves, g.mounts = append(g.leaves, leaf), append(g.mounts, leaf.mountIn(siteAtTop))
			leaves = append(leaves, g.linkTo(g.add(leaf.Server, leaf.suffix, leaf.restart)))
		}
		regions = append(regions, g.linkTo(g.addMirror(region, g.linkTo(g.addMirror(site, leaves...)))))
	}
	g.top = g.addMirror(topSuffix, regions...).Server
	return g
}

func (g *chaosGrid) add(s *harness.Server, suffix string, restart func()) *chaosNode {
	node := &chaosNode{Server: s, suffix: suffix, restart: restart}
	g.nodes = append(g.nodes, node)
	return node
}

func (g *chaosGrid) addMirror(suffix string, childURLs ...string) *chaosNode {
	mirror := startMirror(g.t, suffix, childURLs...)
	return g.add(mirror, suffix, func() { mirror.Restart() })
}

func (g *chaosGrid) linkTo(node *chaosNode) (url string) {
	link := harness.NewProxy(g.t, node.Server)
	g.links = append(g.links, link)
	return link.URLOf(node.suffix)
}

func (g *chaosGrid) change() {
	leaf, host := pick(g.random, g.leaves), fmt.Sprint("h", g.random.IntN(12))
	if _, exists := leaf.hosts[host]; exists && g.random.IntN(2) == 0 {
		leaf.remove(host)
	} else {
		leaf.set(host, g.random.IntN(1000))
	}
}

func (g *chaosGrid) disturb() {
	link, node := pick(g.random, g.links), pick(g.random, g.nodes)
	switch roll := g.random.IntN(20); {
	case roll == 0:
		link.Cut()
	case roll == 1:
		link.BlackHole()
	case roll == 2 && !node.down:
		node.Kill()
		node.down = true
	case roll == 3 && !node.down:
		harness.Check(g.t, node.Stop())
		node.down = true
	case roll > 3:
		link.Heal()
		node.revive()
	}
}

func (n *chaosNode) revive() {
	if n.down {
		n.restart()
		n.down = false
	}
}

func (g *chaosGrid) repair() {
	for _, link := range g.links {
		link.Heal()
	}
	for _, node := range slices.Backward(g.nodes) {
		node.revive()
	}
}

func (g *chaosGrid) mustAnswer(node *chaosNode) {
	if !node.down {
		harness.Check(g.t, hasDNs(node.Search(g.t, node.suffix, "-s", "base", anything, "1.1"), node.suffix))
	}
}

func (g *chaosGrid) awaitUnion() {
	g.t.Helper()
	var union strings.Builder
	for i, leaf := range g.leaves {
		union.WriteString(leaf.hosts.under(g.mounts[i]))
	}
	awaitContent(g.t, g.top, topSuffix, union.String())
}
