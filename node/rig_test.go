package node_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/node"
)

const (
	site  = "Mds-Vo-name=site,o=grid"
	local = "Mds-Vo-name=local,o=grid"
)

var quiet = node.Options{Logger: slog.New(slog.DiscardHandler)}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// device returns the path of an LDIF file with one entry beneath local.
func device(t *testing.T, name string) string {
	return write(t, fmt.Sprintf("dn: cn=%s,%s\nobjectClass: device\ncn: %[1]s\n", name, local))
}

func onLoopback(t *testing.T, config node.Config) node.Config {
	config.Listen, config.Data = cmp.Or(config.Listen, "127.0.0.1:0"), cmp.Or(config.Data, t.TempDir())
	return config
}

// start fills in the config's address and data folder.
func start(t *testing.T, config *node.Config) *node.Node {
	t.Helper()
	*config = onLoopback(t, *config)
	n, err := node.Start(*config, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { shutDown(t, n) })
	return n
}

func shutDown(t *testing.T, n *node.Node) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := n.Shutdown(ctx); err != nil {
		t.Error(err)
	}
}

// devices names the devices beneath base, and then sums up any gaps.
func devices(t *testing.T, n *node.Node, base string) string {
	t.Helper()
	var answer directory.Answer
	if err := n.Search(t.Context(), searchtest.Query(t, n.Schema(), base, directory.ScopeSubtree, "(objectClass=device)"), &answer); err != nil {
		return err.Error()
	}
	var words []string
	for _, entry := range answer.Found {
		words = append(words, entry.Value("cn"))
	}
	slices.Sort(words)
	for _, gap := range answer.Gaps {
		words = append(words, map[bool]string{true: "(stale)", false: "(missing)"}[gap.Stale])
	}
	return strings.Join(words, " ")
}

func expectDevices(t *testing.T, n *node.Node, base, want string) {
	t.Helper()
	if got := devices(t, n, base); got != want {
		t.Errorf("beneath %s: got %q, want %q", base, got, want)
	}
}

func awaitDevices(t *testing.T, index *node.Node, want string) {
	t.Helper()
	for giveUp := time.Now().Add(20 * time.Second); devices(t, index, site) != want && time.Now().Before(giveUp); {
		time.Sleep(5 * time.Millisecond)
	}
	expectDevices(t, index, site, want)
}

func url(n *node.Node, dn string) node.List { return node.List{"ldap://" + n.Address() + "/" + dn} }
