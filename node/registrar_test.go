package node_test

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/node"
	"github.com/gridinfo/gridinfo/schema"
)

func invite(t *testing.T, server, index *node.Node, life time.Duration) {
	t.Helper()
	to, _ := grip.ParseURL(url(server, "")[0])
	join, _ := grip.ParseURL(url(index, site)[0])
	if err := grrp.Invite(t.Context(), to, join, life); err != nil {
		t.Fatal(err)
	}
}

func TestAnInvitedServerJoinsUntilTheInvitationEnds(t *testing.T) {
	index := start(t, &node.Config{GIIS: site})
	leaf := start(t, &node.Config{LDIF: node.List{device(t, "invited")}, RegisterPeriod: time.Hour})
	invite(t, leaf, index, time.Hour)
	awaitDevices(t, index, "invited")
	invite(t, leaf, index, 0)
	awaitDevices(t, index, "")
}

func TestAServerJoinsTheIndexesThatAnotherListsAndLeavesWhenItStops(t *testing.T) {
	const top = "Mds-Vo-name=top,o=grid"
	lister := start(t, &node.Config{GIIS: top})
	index := start(t, &node.Config{GIIS: site, Register: url(lister, top)})
	for giveUp := time.Now().Add(20 * time.Second); len(lister.Status().Children) == 0 && time.Now().Before(giveUp); {
		time.Sleep(5 * time.Millisecond)
	}
	leaf := start(t, &node.Config{LDIF: node.List{device(t, "found")}, Discover: url(lister, top), RegisterPeriod: time.Hour})
	awaitDevices(t, index, "found")
	shutDown(t, leaf)
	awaitDevices(t, index, "")
}

// A desk is an index that hands each message's life to the test, and answers a
// goodbye only once it is told to.
type desk struct {
	schema  *schema.Schema
	lives   chan time.Duration
	dismiss chan struct{}
}

func (d desk) Add(_ context.Context, entry *directory.Draft, _ netip.Addr) error {
	message, err := grrp.ParseMessage(d.schema, entry)
	if d.lives <- message.Valid; message.Valid == 0 {
		<-d.dismiss
	}
	return err
}

func (d desk) expect(t *testing.T, want time.Duration) {
	t.Helper()
	select {
	case got := <-d.lives:
		if got != want {
			t.Errorf("got a registration for %s, want %s", got, want)
		}
	case <-time.After(20 * time.Second):
		t.Errorf("no registration for %s came", want)
	}
}

func openDesk(t *testing.T) (desk, node.List) {
	d := desk{schema.New(), make(chan time.Duration, 10), make(chan struct{})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grip.NewServer(grip.ServerOptions{Schema: d.schema, Adder: d, Logger: quiet.Logger})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		_ = server.Shutdown(t.Context())
		serving.Wait()
	})
	return d, node.List{"ldap://" + listener.Addr().String() + "/" + site}
}

func TestAReloadThatChangesThePeriodDoesNotDeregister(t *testing.T) {
	d, index := openDesk(t)
	close(d.dismiss)
	config := node.Config{LDIF: node.List{device(t, "a")}, Register: index, RegisterPeriod: time.Hour}
	n := start(t, &config)
	d.expect(t, 2*time.Hour)
	config.RegisterPeriod = 2 * time.Hour
	reload(t, n, config)
	d.expect(t, 4*time.Hour)
	shutDown(t, n)
	d.expect(t, 0)
	if len(d.lives) > 0 {
		t.Error("there was more than one goodbye")
	}
}

func TestJoiningAgainWaitsForTheGoodbye(t *testing.T) {
	d, index := openDesk(t)
	config := node.Config{LDIF: node.List{device(t, "a")}, Register: index, RegisterPeriod: time.Hour}
	n := start(t, &config)
	d.expect(t, 2*time.Hour)
	without := config
	without.Register = nil
	reload(t, n, without)
	d.expect(t, 0)
	reload(t, n, config)
	// This gives a registration that does not wait the time to show itself.
	expectDevices(t, start(t, &node.Config{LDIF: config.LDIF}), local, "a")
	if len(d.lives) > 0 {
		t.Error("the new registration could have been overtaken by the goodbye")
	}
	close(d.dismiss)
	d.expect(t, 2*time.Hour)
}
