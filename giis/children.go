package giis

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/summary"
)

// Children is the changing set of servers that an index draws on.
type Children struct {
	gris *gris.GRIS
	mode Mode
	// copying is what the sources that hold copies have in common.
	copying gris.SourceOptions
	// id lets the index recognise its own searches and entries coming back.
	id string
	// fingerprint is that of the schema, if chained searches are pruned.
	fingerprint uint64

	changing sync.Mutex
	current  atomic.Pointer[roster]
}

// A roster is the children at one moment.
type roster struct {
	// members is in order of rank.
	members []*member
	// held has, by their keys, the mounts that one child has to itself.
	held map[string]directory.DN
}

type member struct {
	Child
	client *grip.Client
	// copy is set in the modes that copy.
	copy *gris.Source
	// cookie resumes a mirror's subscription.
	cookie string
	// loops holds the places at which the copy has the index itself.
	loops []directory.DN
	// branches is a hashed set of the entries directly beneath Mount in or under
	// which a merged child's copy has had something.
	branches [16]atomic.Uint64

	// summary says what a chained child cannot match.
	summary summary.Holder
	// stop ends the probe, which tells searches through silent not to wait.
	stop    context.CancelFunc
	probe   chan struct{}
	silent  atomic.Bool
	failure atomic.Pointer[error]
}

// NewChildren returns an empty set. In the modes that copy, the copies are
// sources of g, whose other options come from copying.
func NewChildren(g *gris.GRIS, mode Mode, copying gris.SourceOptions) *Children {
	copying.MaxBytes = cmp.Or(copying.MaxBytes, DefaultMaxBytes)
	c := &Children{gris: g, mode: mode, copying: copying, id: rand.Text()}
	c.current.Store(new(roster))
	return c
}

// Set makes these the children. One that leaves takes its entries with it.
func (c *Children) Set(children []Child) {
	c.changing.Lock()
	defer c.changing.Unlock()
	old := c.current.Load()
	leaving := make(map[Child]*member, len(old.members))
	for _, m := range old.members {
		leaving[m.Child] = m
	}
	next := &roster{held: make(map[string]directory.DN, len(old.held))}
	var joining []*member
	listed := make(map[Child]bool, len(children))
	for _, child := range children {
		if listed[child] {
			continue
		}
		listed[child] = true
		m := leaving[child]
		if delete(leaving, child); m == nil {
			m = &member{Child: child, client: grip.NewClient(c.gris.Schema(), child.Address)}
			joining = append(joining, m)
		}
		if next.members = append(next.members, m); !child.Merged {
			next.held[child.Mount.Key()] = child.Mount
		}
	}
	slices.SortStableFunc(next.members, func(a, b *member) int { return cmp.Compare(a.Rank, b.Rank) })
	// A child whose settings have changed both joins and leaves. In this order, a
	// search in between waits for the new copy, and so never finds neither.
	for _, m := range joining {
		c.join(m)
	}
	c.current.Store(next)
	for _, m := range leaving {
		m.leave()
	}
	changed := append(old.heldAndNotIn(next), next.heldAndNotIn(old)...)
	c.republish(func(m *member) bool { return m.Merged && slices.ContainsFunc(changed, m.mayHaveEntriesIn) })
}

func (r *roster) heldAndNotIn(other *roster) (mounts []directory.DN) {
	for key, mount := range r.held {
		if _, both := other.held[key]; !both {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

func (c *Children) join(m *member) {
	switch {
	case c.mode.copies():
		m.copy = c.gris.Add(c.copyOptions(m))
	case c.mode == Chain:
		var ctx context.Context
		ctx, m.stop = context.WithCancel(context.Background())
		m.probe = make(chan struct{}, 1)
		go m.watchSilence(ctx)
		if c.fingerprint != 0 {
			go m.summary.Follow(ctx, c.fingerprint, m.client.Extended)
		}
	}
}

func (m *member) leave() {
	if m.copy != nil {
		m.copy.Remove()
	}
	if m.stop != nil {
		m.stop()
	}
	m.client.Close()
}

// Republish sifts every copy again.
func (c *Children) Republish() { c.republish(func(*member) bool { return true }) }

func (c *Children) republish(chosen func(*member) bool) {
	for _, m := range c.current.Load().members {
		if m.copy != nil && chosen(m) {
			m.copy.Republish()
		}
	}
}

// trespasses reports whether dn lies in a subtree that another child holds.
func (r *roster) trespasses(m *member, dn directory.DN) bool {
	if !m.Merged || len(r.held) == 0 {
		return false
	}
	for ; len(dn.Key()) > len(m.Mount.Key()); dn = dn.Parent() {
		if _, held := r.held[dn.Key()]; held {
			return true
		}
	}
	return false
}

// ChildStatus describes a child.
type ChildStatus struct {
	URL   string `json:"url"`
	Mount string `json:"mount"`
	// Registration is VALID, INVALID or PURGED, or "fixed" for a child that need
	// not register.
	Registration string    `json:"registration"`
	Renewed      time.Time `json:"renewed,omitzero"`
	ValidTo      time.Time `json:"validTo,omitzero"`
	// Error is why the child last failed, unless it has answered since.
	Error string `json:"error,omitempty"`
}

// Status describes the children, in order of rank.
func (c *Children) Status() []ChildStatus {
	var statuses []ChildStatus
	for _, m := range c.current.Load().members {
		status := ChildStatus{URL: m.URL.String(), Mount: m.Mount.String(), Registration: "fixed"}
		if m.copy != nil {
			status.Error = m.copy.Status().Error
		} else if err := m.failure.Load(); err != nil {
			status.Error = (*err).Error()
		}
		statuses = append(statuses, status)
	}
	return statuses
}
