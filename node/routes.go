package node

import (
	"context"
	"net"
	"net/netip"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/summary"
)

// serve connects each kind of LDAP request to the part that handles it.
func (n *Node) serve(listener net.Listener) {
	options := grip.ServerOptions{
		Schema: n.schema, Searcher: n, Adder: adder{n}, Suffixes: n.gris.Suffixes, Version: n.options.Version,
		Extensions: map[string]grip.Extension{oidStatus: n.serveStatus}, Logger: n.options.Logger,
	}
	// A summary speaks for the store, so there is none when answers come from elsewhere too.
	if n.links == nil && (n.index == nil || n.plan.index.Mode.HoldsEntries()) {
		options.Extensions[summary.OID] = n.serveSummary
	}
	n.server = grip.NewServer(options)
	n.running.Go(func() {
		if err := n.server.Serve(listener); err != nil {
			n.options.Logger.Error("no longer listening", "error", err)
		}
	})
	n.options.Logger.Info("serving", "url", "ldap://"+n.address.String(), "version", n.options.Version)
}

func (n *Node) searcherFor(q *directory.Query) directory.Searcher {
	if n.links != nil && q.Base.Within(n.links.Suffix()) {
		return n.links
	}
	return n.searcher
}

// Search implements directory.Searcher, without going through the network.
func (n *Node) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	return n.searcherFor(q).Search(ctx, q, out)
}

// Watch implements directory.Watchable, without going through the network.
func (n *Node) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	return directory.Watch(ctx, n.searcherFor(&sub.Query), sub, out)
}

// serveSummary serves only the server's own indexes, because whoever holds a
// summary can hold back a change for some seconds.
func (n *Node) serveSummary(ctx context.Context, request string, from netip.Addr) (string, error) {
	if !n.registrar.trusts(from) {
		return "", directory.Errorf(directory.InsufficientAccessRights, "%s is not an index that this server joins; see --allow-join", from)
	}
	return n.gris.Summarize(ctx, request)
}

// adder is the grip.Adder that takes GRRP messages.
type adder struct{ node *Node }

func (a adder) Add(ctx context.Context, entry *directory.Draft, from netip.Addr) error {
	message, err := grrp.ParseMessage(a.node.schema, entry)
	switch {
	case err != nil:
	case message.Invite:
		err = a.node.registrar.invitations.Register(message, from)
	case a.node.index != nil:
		return a.node.index.Add(ctx, entry, from)
	default:
		return directory.Errorf(directory.UnwillingToPerform, "this server is not an index; --giis makes it one")
	}
	if err != nil {
		return &directory.Error{Code: directory.UnwillingToPerform, Message: err.Error()}
	}
	return nil
}
