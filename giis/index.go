// Package giis is the Grid Index Information Service: it presents other LDAP
// servers, its children, as one tree.
//
// A child's entries appear beneath the first RDN of its suffix, or directly
// beneath the index if that RDN is Mds-Vo-name=local, and nowhere else. A child
// that fails or hangs never fails an answer, and is named in it.
package giis

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/summary"
)

// The defaults of Options.
const (
	DefaultDeadline = 5 * time.Second
	DefaultPoll     = 10 * time.Second
	// DefaultMaxBytes is twice the size of a grid of a million entries.
	DefaultMaxBytes = 1<<31 - 1
)

// ChildRank is the lowest rank of a child. Local sources have lower ones.
const ChildRank = 1 << 32

// Options configures an Index. Only Suffix is required.
type Options struct {
	Suffix directory.DN
	Mode   Mode
	// Deadline is how long a search waits for a child.
	Deadline time.Duration
	// Poll is the longest that a copy of a child goes unrefreshed.
	Poll time.Duration
	// Copying gives the options of the sources that hold copies, such as Grace.
	Copying gris.SourceOptions
	// View, if set, makes a specialised index, which copies only that of each child.
	View *View
	// NoPruning makes a chained search go even to children whose summaries rule it out.
	NoPruning bool
	// Storage, if set, keeps registrations across restarts.
	Storage grrp.Storage
	Membership
}

// An Index serves a GRIS's entries together with those of its children.
type Index struct {
	options  Options
	gris     *gris.GRIS
	children *Children
	table    *grrp.Table
	// publish replaces the index's own entries.
	publish func([]directory.Entry)
	root    directory.Entry

	// mu is taken after the table's lock.
	mu         sync.Mutex
	fixed      []grrp.Registration
	registered []grrp.Registration
	replicas   [][]grip.URL
	// listed saves building every child's entry again when one joins.
	listed map[listing]directory.Entry
}

// New starts an index whose own entries and copies live in g.
func New(g *gris.GRIS, options Options) (*Index, error) {
	options.Mode = cmp.Or(options.Mode, Mirror)
	options.Deadline, options.Poll = cmp.Or(options.Deadline, DefaultDeadline), cmp.Or(options.Poll, DefaultPoll)
	if options.View != nil {
		// The roots of indexes come along, or a loop could not be seen.
		root := directory.Filter{Op: directory.Present, Attribute: directory.IndexIDAttribute}
		view := *options.View
		view.Filter = directory.Filter{Op: directory.Or, Terms: []directory.Filter{view.Filter, root}}
		options.View, options.Copying.Partial = &view, true
	}
	x := &Index{
		options:  options,
		gris:     g,
		children: NewChildren(g, options.Mode, options.Copying),
		publish:  g.Publisher("index", 0),
	}
	if options.Mode == Chain && !options.NoPruning {
		x.children.fingerprint = summary.Fingerprint(g.Schema())
	}
	var builder directory.Builder
	builder.Add(g.Schema().Attribute(directory.IndexIDAttribute), x.children.id)
	x.root = builder.Container(g.Schema(), options.Suffix)
	if err := x.setFixed(options.Membership); err != nil {
		return nil, err
	}
	var err error
	x.table, err = grrp.NewTable(grrp.TableOptions{
		Schema: g.Schema(), Index: options.Suffix, Policy: options.Policy, Logger: g.Logger(),
		Storage: options.Storage, Admit: x.admit, Changed: x.setRegistered,
	})
	if err != nil {
		x.Close()
		return nil, fmt.Errorf("cannot restore the registrations: %w", err)
	}
	return x, nil
}

// Close lets go of the children.
func (x *Index) Close() {
	x.table.Close()
	x.children.Set(nil)
}

// Search implements directory.Searcher.
func (x *Index) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	switch mode := x.options.Mode; {
	case !q.Meets(x.options.Suffix):
	case slices.Contains(q.Via, x.children.id):
		return x.loopDetected()
	case x.asksForRegistrations(q):
		return x.listRegistrations(q, out)
	case mode == Chain:
		return x.children.chain(ctx, q, out)
	case mode == Referral:
		return x.children.refer(ctx, q, out)
	case mode.copies() && len(q.Via) > 0:
		out = routedSink{out, gapRouter{x.children.id, q.Via}}
	}
	return x.gris.Search(ctx, q, out)
}

// Watch implements directory.Watchable, in the modes that hold their entries.
func (x *Index) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	switch {
	case !sub.Meets(x.options.Suffix):
	case slices.Contains(sub.Via, x.children.id):
		return x.loopDetected()
	case !x.options.Mode.HoldsEntries():
		return directory.Errorf(directory.UnwillingToPerform, "an index in %s mode holds no entries to subscribe to", x.options.Mode)
	case len(sub.Via) > 0:
		out = routedChangeSink{out, gapRouter{x.children.id, sub.Via}}
	}
	return x.gris.Watch(ctx, sub, out)
}

func (x *Index) loopDetected() error {
	return directory.Errorf(directory.LoopDetect, "the search has already been through the index %s", x.options.Suffix)
}

func (x *Index) asksForRegistrations(q *directory.Query) bool {
	statusQuery := func(name string) bool { return strings.EqualFold(name, directory.RegistrationStatus) }
	return q.Scope == directory.ScopeBase && q.Base.Equal(x.options.Suffix) &&
		(x.options.Mode == EGIIS || slices.ContainsFunc(q.Attributes, statusQuery))
}

// Add takes a registration. It implements grip.Adder.
func (x *Index) Add(_ context.Context, entry *directory.Draft, from netip.Addr) error {
	message, err := grrp.ParseMessage(x.gris.Schema(), entry)
	if err == nil {
		err = x.table.Register(message, from)
	}
	if err != nil {
		return &directory.Error{Code: directory.UnwillingToPerform, Message: err.Error()}
	}
	return nil
}

// Status describes the children and the registrations that have lapsed.
func (x *Index) Status() []ChildStatus {
	live := map[string]ChildStatus{}
	for _, status := range x.children.Status() {
		live[status.URL] = status
	}
	statuses := []ChildStatus{}
	for _, r := range x.registrations() {
		status, isLive := live[r.Service.String()]
		if !isLive {
			status = ChildStatus{URL: r.Service.String(), Mount: x.childFor(&r).Mount.String()}
		}
		if !isLive && r.Status == grrp.Valid {
			status.Error = directory.ResultOf(x.admit(&r)).Message
		}
		if !r.Received.IsZero() {
			status.Registration, status.Renewed, status.ValidTo = string(r.Status), r.Received, r.Lease.ValidTo
		}
		statuses = append(statuses, status)
	}
	return statuses
}
