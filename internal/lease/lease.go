// Package lease is the one notion of time-limited trust: a provider's cached
// output and a registration both hold for a while, linger, and end.
package lease

import (
	"sync"
	"time"
)

// A Lease is valid until ValidTo, and kept though stale until KeepTo. The zero
// Lease has ended.
type Lease struct {
	ValidTo time.Time `json:"validTo"`
	KeepTo  time.Time `json:"keepTo"`
}

// State is where a lease stands at some time.
type State int

// The states, in the order that a lease passes through them.
const (
	Valid State = iota
	Stale
	Ended
)

// Grant returns a lease whose two spans both start now.
func Grant(valid, keep time.Duration) Lease {
	now := time.Now()
	return Lease{ValidTo: now.Add(valid), KeepTo: now.Add(max(valid, keep))}
}

// State returns where the lease stands at the given time.
func (l Lease) State(now time.Time) State {
	switch {
	case now.Before(l.ValidTo):
		return Valid
	case now.Before(l.KeepTo):
		return Stale
	}
	return Ended
}

// An Alarm tells when a lease changes state. The zero Alarm is not set.
type Alarm struct {
	mu     sync.Mutex
	timers []*time.Timer
}

// Set replaces the lease watched. ring is called, on a goroutine of its own,
// when l turns stale and when it ends. A call for the earlier lease may still
// be on its way, so ring must look at the present state.
func (a *Alarm) Set(l Lease, ring func()) {
	a.ringAt(ring, l.ValidTo, l.KeepTo)
}

// Stop unsets the alarm.
func (a *Alarm) Stop() { a.ringAt(nil) }

// ringAt starts its timers under the lock, or one that is already due could
// set the alarm anew and have that undone here.
func (a *Alarm) ringAt(ring func(), times ...time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, timer := range a.timers {
		timer.Stop()
	}
	a.timers = nil
	for _, at := range times {
		a.timers = append(a.timers, time.AfterFunc(time.Until(at), ring))
	}
}
