package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

func startConsumer(t *testing.T, providerAddr, suffix, mode string) *harness.Server {
	t.Helper()
	return harness.Slapd(t, server.Database{Suffix: suffix, LDIF: os.DevNull, Directives: []string{
		fmt.Sprintf("rootdn %q", "cn=replicator,"+suffix),
		fmt.Sprintf(`syncrepl rid=001 provider=ldap://%s searchbase=%q type=%s interval=00:00:00:01 retry="1 +"`, providerAddr, suffix, mode),
	}})
}

func TestSlapdReplicatesFromGridinfo(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"refreshAndPersist", "refreshOnly"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			leaf := startLeaf(t, "leaf", fromFile, manyHosts(20))
			link := harness.NewProxy(t, leaf.Server)
			consumer := startConsumer(t, link.Addr, leaf.suffix, mode)
			converges := func(after string) {
				t.Helper()
				t.Log("after", after)
				leaf.awaitAt(consumer, leaf.suffix)
			}
			converges("the first refresh")

			leaf.set("new", 4)
			leaf.set("h0", 2)
			leaf.remove("h1")
			converges("an addition, a modification and a deletion")

			leaf.Kill()
			leaf.remove("h2")
			leaf.set("h3", 3)
			leaf.restart()
			converges("gridinfo has restarted with entries gone")

			harness.Check(t, consumer.Stop())
			link.Take()
			leaf.remove("h4")
			leaf.set("h5", 5)
			leaf.set("h1", 6)
			leaf.awaitAt(leaf.Server, leaf.suffix)
			consumer.Restart()
			converges("slapd has restarted")
			if sent := link.Take().Entries; sent > 5 {
				t.Errorf("slapd was sent %d entries after its restart, and 5 had changed", sent)
			}

			leaf.set("h5", 7)
			leaf.remove("new")
			converges("changes that follow a resumption")
		})
	}
}

func TestGoLDAPFollowsEntriesInAndOutOfTheFilter(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, "leaf", fromStream, hosts{"big": 8, "small": 1})
	leaf.awaitAt(leaf.Server, leaf.suffix)
	conn, err := ldap.DialURL(leaf.URL())
	harness.Check(t, err)
	defer conn.Close()
	request := ldap.NewSearchRequest(leaf.suffix, ldap.ScopeWholeSubtree, ldap.NeverDerefAliases, 0, 0, false, bigHosts, nil, nil)
	replies := conn.Syncrepl(t.Context(), request, 16, ldap.SyncRequestModeRefreshAndPersist, nil, false)
	notices := make(chan string, 16)
	go func() {
		for replies.Next() {
			if state, ok := ldap.FindControl(replies.Controls(), ldap.ControlTypeSyncState).(*ldap.ControlSyncState); ok {
				notices <- fmt.Sprint(state.State, " ", replies.Entry().DN, " ", replies.Entry().GetAttributeValue(cpuCount))
			}
		}
	}()
	expect := func(state ldap.ControlSyncStateState, host, cpus string) {
		t.Helper()
		harness.Eventually(t, "a notice about "+host+" comes", func() error {
			if len(notices) == 0 {
				return os.ErrNotExist
			}
			return nil
		})
		if got, want := <-notices, fmt.Sprint(state, " ", leaf.dn(host), " ", cpus); got != want {
			t.Fatalf("got the notice %q, want %q", got, want)
		}
	}
	expect(ldap.SyncStateAdd, "big", "8")
	leaf.set("small", 2)
	leaf.set("small", 16)
	expect(ldap.SyncStateAdd, "small", "16")
	leaf.set("small", 32)
	expect(ldap.SyncStateModify, "small", "32")
	leaf.set("big", 1)
	expect(ldap.SyncStateDelete, "big", "")
	leaf.remove("small")
	expect(ldap.SyncStateDelete, "small", "")
}
