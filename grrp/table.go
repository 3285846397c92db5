package grrp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	maxRegistrations = 20_000
	// purgedListing is how long a purged registration is still listed.
	purgedListing = 10 * time.Minute
)

// Status is a registration's state, in the words of Mds-Reg-status.
type Status string

// A registration is Valid, then Invalid once its sender has been silent too
// long, and at last Purged. Only a Valid one counts.
const (
	Valid   Status = "VALID"
	Invalid Status = "INVALID"
	Purged  Status = "PURGED"
)

// A Registration is the last message from one service.
type Registration struct {
	Message
	// From is the address that the message came from.
	From netip.Addr `json:"from"`
	// Received and Lease are by the index's clock.
	Received time.Time   `json:"received"`
	Lease    lease.Lease `json:"lease"`
	// Seniority is lower for a service that has been registered longer.
	Seniority int64 `json:"seniority"`

	Suffix directory.DN `json:"-"`
	// DialHost is where the policy lets the index reach the service.
	DialHost string `json:"-"`
	Status   Status `json:"-"`
}

func (r *Registration) key() string { return r.Service.Address() + "/" + r.Suffix.Key() }

func (r *Registration) statusAt(now time.Time) Status {
	return [...]Status{lease.Valid: Valid, lease.Stale: Invalid, lease.Ended: Purged}[r.Lease.State(now)]
}

// TableOptions configures a Table. Schema, Index, Logger and Changed are
// required.
type TableOptions struct {
	Schema *schema.Schema
	Index  directory.DN
	// Invitations makes it a table of the indexes that this server is invited to,
	// with no Index.
	Invitations bool
	Policy      Policy
	Logger      *slog.Logger
	// Storage, if set, keeps registrations across restarts.
	Storage Storage
	// Admit, if set, can refuse a service that is not registered at present.
	Admit func(*Registration) error
	// Changed gets the whole list after every change but a mere renewal. It and
	// Admit are called with the table locked, so never at once.
	Changed func([]Registration)
}

// A Table is an index's soft state: who is registered, and until when.
type Table struct {
	options TableOptions

	mu        sync.Mutex
	rows      map[string]*row
	seniority int64
	closed    bool
}

type row struct {
	Registration
	alarm lease.Alarm
}

// NewTable returns a table with the stored registrations that the policy still
// admits.
func NewTable(options TableOptions) (*Table, error) {
	t := &Table{options: options, rows: map[string]*row{}}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t, t.restore()
}

// Close stops the table's clocks, and with them its calls of Changed.
func (t *Table) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, row := range t.rows {
		row.alarm.Stop()
	}
}

func (t *Table) noun() string {
	if t.options.Invitations {
		return "invitation"
	}
	return "registration"
}

// SetPolicy applies to later messages. A registration that it would refuse
// runs out unrenewed.
func (t *Table) SetPolicy(policy Policy) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.options.Policy = policy
}

// Register records a message, in place of any earlier one from its service.
func (t *Table) Register(m Message, from netip.Addr) error {
	r := Registration{Message: m, From: from, Received: time.Now(), Lease: lease.Grant(m.Valid, m.Keep)}
	t.mu.Lock()
	changed, err := t.accept(&r)
	if err != nil {
		t.mu.Unlock()
		return err
	}
	if changed {
		t.options.Logger.Info(t.noun()+" received", "status", r.Status, "service", r.Service.String(), "from", from, "for", m.Valid)
		t.options.Changed(t.list())
	}
	saved := t.save(r.key(), &r)
	t.mu.Unlock()
	saved()
	return nil
}

// accept checks a registration, completes it and puts it in the table.
func (t *Table) accept(r *Registration) (changed bool, err error) {
	if err := t.check(r); err != nil {
		return false, err
	}
	r.Status, r.DialHost = r.statusAt(time.Now()), t.options.Policy.hostToDial(r.Service.Host, r.From)
	key := r.key()
	held := t.rows[key]
	switch renews := held != nil && held.Status == Valid; {
	case renews && held.From != r.From && (!held.From.IsLoopback() || !r.From.IsLoopback()):
		return false, fmt.Errorf("%s is registered from another address, until that registration ends", r.Service)
	case renews:
		r.Seniority = held.Seniority
	case held == nil && len(t.rows) >= maxRegistrations:
		return false, fmt.Errorf("the index has its limit of %d registrations", maxRegistrations)
	case t.options.Admit != nil && r.Status == Valid:
		if err := t.options.Admit(r); err != nil {
			return false, err
		}
	}
	r.Seniority = cmp.Or(r.Seniority, t.seniority+1)
	t.seniority = max(t.seniority, r.Seniority)
	if held == nil {
		held = new(row)
		t.rows[key] = held
	}
	changed = held.Message != r.Message || held.Status != r.Status || held.DialHost != r.DialHost
	held.Registration = *r
	held.alarm.Set(r.Lease, func() { t.age(key) })
	return changed, nil
}

func (t *Table) check(r *Registration) error {
	index, err := directory.ParseDN(t.options.Schema, r.Index)
	switch {
	case t.closed:
		return errors.New("the server is shutting down")
	case r.Invite != t.options.Invitations:
		return errors.New("registrations and invitations cannot stand for each other")
	case r.Invite && !t.options.Policy.Admits(r.From):
		return fmt.Errorf("%s may not invite this server; its --allow-join must cover that address", r.From)
	case r.Invite && !t.options.Policy.believes(r.Service.Host, r.From):
		return fmt.Errorf("this server may not join an index at %s; its --allow-join must cover that host", r.Service.Host)
	case r.Invite:
	case !t.options.Policy.Admits(r.From):
		return fmt.Errorf("%s may not register here; the index's --allow-register must cover it", r.From)
	case err != nil || !index.Equal(t.options.Index):
		return fmt.Errorf("this index is %s and not %s", t.options.Index, r.Index)
	}
	r.Suffix, err = directory.ParseDN(t.options.Schema, r.Service.DN)
	return err
}

// age moves a registration on when its lease does.
func (t *Table) age(key string) {
	saved := func() {}
	defer func() { saved() }()
	t.mu.Lock()
	defer t.mu.Unlock()
	held, now := t.rows[key], time.Now()
	if held == nil || t.closed {
		return
	}
	status, unlisted := held.statusAt(now), held.Lease.KeepTo.Add(purgedListing)
	if status == Purged && now.Before(unlisted) {
		held.alarm.Set(lease.Lease{ValidTo: unlisted, KeepTo: unlisted}, func() { t.age(key) })
	}
	switch {
	case !now.Before(unlisted):
		delete(t.rows, key)
		saved = t.save(key, nil)
	case status == held.Status:
		return
	case held.Status == Valid:
		t.options.Logger.Warn(t.noun()+" ended unrenewed", "service", held.Service.String())
	}
	held.Status = status
	t.options.Changed(t.list())
}

// List returns the registrations, the most senior first.
func (t *Table) List() []Registration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.list()
}

func (t *Table) list() []Registration {
	list := make([]Registration, 0, len(t.rows))
	for _, row := range t.rows {
		list = append(list, row.Registration)
	}
	slices.SortFunc(list, bySeniority)
	return list
}

func bySeniority(a, b Registration) int { return cmp.Compare(a.Seniority, b.Seniority) }
