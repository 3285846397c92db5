package node_test

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/node"
)

func sourceNames(n *node.Node) (names []string) {
	for _, source := range n.Status().Sources {
		names = append(names, source.Name)
	}
	return names
}

func TestByDefaultAServerIndexesThisComputer(t *testing.T) {
	n := start(t, new(node.Config))
	client := grip.NewClient(n.Schema(), n.Address())
	defer client.Close()
	var answer directory.Answer
	err := client.Search(t.Context(), searchtest.Query(t, n.Schema(), site, directory.ScopeSubtree, "(Mds-Cpu-Total-count>=1)"), &answer)
	if err != nil || len(answer.Found) == 0 {
		t.Errorf("found no computer: error %v, gaps %v", err, answer.Gaps)
	}
	status, err := node.FetchStatus(t.Context(), client)
	if err != nil || status.Index != site || status.Mode != giis.Mirror || len(status.Children) != 1 {
		t.Errorf("got %+v and error %v, want a mirror with one child", status, err)
	}
}

func TestWhatTurnsTheDefaultsOff(t *testing.T) {
	index := start(t, &node.Config{GIIS: site})
	if names := sourceNames(index); len(names) > 0 {
		t.Errorf("a plain index has the sources %q", names)
	}
	for _, test := range []struct {
		config node.Config
		want   []string
	}{
		{node.Config{Register: url(index, site)}, []string{"host"}},
		// Arguments and variables may be secret.
		{node.Config{Exec: node.List{"/bin/true secret", "true", "KEY=secret true"}}, []string{"true", "true#2", "exec"}},
	} {
		n := start(t, &test.config)
		if got := sourceNames(n); !slices.Equal(got, test.want) || n.Status().Index != "" {
			t.Errorf("got sources %q and index %q, want %q and none", got, n.Status().Index, test.want)
		}
	}
}

func TestAnIndexServesItsLastCopyAfterARestart(t *testing.T) {
	config := node.Config{GIIS: site}
	index := start(t, &config)
	leaf := start(t, &node.Config{LDIF: node.List{device(t, "a")}, Register: url(index, site)})
	awaitDevices(t, index, "a")
	shutDown(t, index)
	shutDown(t, leaf)
	expectDevices(t, start(t, &config), site, "a (stale)")
}

func TestShutdownLeavesNothingRunning(t *testing.T) {
	for _, mode := range []giis.Mode{giis.Mirror, giis.Cache, giis.Chain} {
		index := start(t, &node.Config{GIIS: site, GIISMode: string(mode)})
		config := node.Config{
			LDIF: node.List{device(t, "a")}, Register: url(index, site),
			Providers: []node.ProviderConfig{{Exec: "sleep 60", Background: true, Namespace: node.List{"o=other"}}},
		}
		leaf := start(t, &config)
		awaitDevices(t, index, "a")
		shutDown(t, index)
		shutDown(t, leaf)
		config.Register = url(index, local)
		if err := leaf.Reload(config); err == nil {
			t.Error("a server that was shut down took a reload")
		}
		goleak.VerifyNone(t)
	}
}

func TestAFailedStartLetsGoOfTheDataFolder(t *testing.T) {
	other := start(t, &node.Config{GIIS: site})
	config := onLoopback(t, node.Config{GIIS: site, Listen: other.Address()})
	if _, err := node.Start(config, quiet); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Fatalf("got %v, want advice on an address in use", err)
	}
	config.Listen = ""
	expectDevices(t, start(t, &config), site, "")
}

func TestInspectRunsEverySourceOnce(t *testing.T) {
	n, err := node.Inspect(t.Context(), onLoopback(t, node.Config{Exec: node.List{"cat " + device(t, "a"), "false"}}), quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer shutDown(t, n)
	if s := n.Status().Sources; len(s) != 2 || s[0].Entries != 1 || s[1].Failures != 1 {
		t.Errorf("got %+v, want one source with an entry and one that failed", s)
	}
}
