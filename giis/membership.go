package giis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
)

// minPeriod keeps a registrant from making the index poll it without pause.
const minPeriod = 200 * time.Millisecond

// Membership says who an index's children are and may be.
type Membership struct {
	// Fixed are children that need not register. They rank before those that do.
	Fixed  []grip.URL
	Policy grrp.Policy
	// Replicas are groups of servers that may hold one name together. Only the
	// host and port of each URL count.
	Replicas [][]grip.URL
}

// SetMembership changes the fixed children and the policy.
func (x *Index) SetMembership(m Membership) error {
	if err := x.setFixed(m); err != nil {
		return err
	}
	x.table.SetPolicy(m.Policy)
	return nil
}

// setFixed treats each fixed child as a registration that never ends.
func (x *Index) setFixed(m Membership) error {
	var fixed []grrp.Registration
	for i, url := range m.Fixed {
		suffix, err := directory.ParseDN(x.gris.Schema(), url.DN)
		if err != nil || suffix.IsRoot() {
			return fmt.Errorf("the child %s needs a valid suffix after its port, such as /Mds-Vo-name=local,o=grid", url)
		}
		url.Host, url.DN = strings.ToLower(url.Host), suffix.String()
		r := grrp.Registration{
			Message: grrp.Message{Service: url}, Suffix: suffix, DialHost: url.Host,
			Status: grrp.Valid, Seniority: int64(i) - ChildRank/2,
		}
		if err := x.nameIsFree(&r, fixed, m.Replicas); err != nil {
			return fmt.Errorf("the child %s: %w", url, err)
		}
		fixed = append(fixed, r)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.fixed, x.replicas = fixed, m.Replicas
	x.apply()
	return nil
}

func (x *Index) setRegistered(registered []grrp.Registration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.registered = registered
	x.apply()
}

func (x *Index) admit(r *grrp.Registration) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.nameIsFree(r, slices.Concat(x.fixed, x.registered), x.replicas)
}

// nameIsFree refuses a second, different child for a name that is held.
func (x *Index) nameIsFree(r *grrp.Registration, others []grrp.Registration, replicas [][]grip.URL) error {
	name := r.Suffix.RDN()
	if name.Key() == localRDN {
		return nil
	}
	for i := range others {
		holder := &others[i]
		together := func(group []grip.URL) bool { return hasServer(group, r.Service) && hasServer(group, holder.Service) }
		if holder.Status == grrp.Valid && holder.Suffix.RDN().Equal(name) && !sameService(holder, r) &&
			!slices.ContainsFunc(replicas, together) {
			return fmt.Errorf("%s holds the name %s; take another, or have the index list both as replicas", holder.Service, name)
		}
	}
	return nil
}

func hasServer(group []grip.URL, server grip.URL) bool {
	return slices.ContainsFunc(group, func(u grip.URL) bool { return strings.EqualFold(u.Address(), server.Address()) })
}

func sameService(a, b *grrp.Registration) bool {
	return a.Service.Host == b.Service.Host && a.Service.Port == b.Service.Port && a.Suffix.Equal(b.Suffix)
}

// withFixed returns the fixed children and then the other registrations.
func withFixed(fixed, registered []grrp.Registration) []grrp.Registration {
	all := slices.Clone(fixed)
	for _, r := range registered {
		if !slices.ContainsFunc(fixed, func(f grrp.Registration) bool { return sameService(&f, &r) }) {
			all = append(all, r)
		}
	}
	return all
}

// registrations reads the table, which alone knows of the latest renewals.
func (x *Index) registrations() []grrp.Registration {
	registered := x.table.List()
	x.mu.Lock()
	defer x.mu.Unlock()
	return withFixed(x.fixed, registered)
}

// apply brings the children and the index's own entries up to date.
func (x *Index) apply() {
	holders := map[string][]grrp.Registration{}
	valid := slices.DeleteFunc(withFixed(x.fixed, x.registered), func(r grrp.Registration) bool {
		// New fixed children or replicas can take a name from one that was admitted.
		name := r.Suffix.RDN().Key()
		if r.Status != grrp.Valid || x.nameIsFree(&r, holders[name], x.replicas) != nil {
			return true
		}
		if name != localRDN {
			holders[name] = append(holders[name], r)
		}
		return false
	})
	children := make([]Child, len(valid))
	for i := range valid {
		children[i] = x.childFor(&valid[i])
	}
	x.children.Set(children)
	x.publish(x.ownEntries(valid))
}

func (x *Index) childFor(r *grrp.Registration) Child {
	child := Child{
		Name:      r.Service.String(),
		URL:       r.Service,
		Address:   grip.URL{Host: r.DialHost, Port: r.Service.Port}.Address(),
		Suffix:    r.Suffix,
		Rank:      2*ChildRank + r.Seniority,
		Deadline:  min(x.options.Deadline, cmp.Or(r.Timeout, x.options.Deadline)),
		Period:    x.options.Poll,
		SizeLimit: r.SizeLimit,
		View:      x.options.View,
	}
	// A child that renews more often than the index polls wants to be seen sooner.
	if r.Valid > 0 {
		child.Period = min(child.Period, max(r.Valid/2, minPeriod))
	}
	if r.CacheTTL > 0 && x.options.Mode == Cache {
		child.Period = r.CacheTTL
	}
	child.placeUnder(x.options.Suffix)
	return child
}
