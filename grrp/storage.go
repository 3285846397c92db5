package grrp

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/internal/lease"
)

// Storage keeps values by bucket and key.
type Storage interface {
	Each(bucket string, visit func(key string, value []byte) error) error
	// Put queues a value, or with nil the key's removal. wait returns once it is
	// safe.
	Put(bucket, key string, value []byte) (wait func() error)
}

// bucket holds each Registration as JSON.
func (t *Table) bucket() string { return t.noun() + "s" }

// save queues a registration, or with nil its removal. Call what it returns
// after unlocking. A failure only costs a registration that its next message
// brings back, so it is logged and not passed on.
func (t *Table) save(key string, r *Registration) (wait func()) {
	if t.options.Storage == nil {
		return func() {}
	}
	var value []byte
	if r != nil {
		value, _ = json.Marshal(r)
	}
	stored := t.options.Storage.Put(t.bucket(), key, value)
	return func() {
		if err := stored(); err != nil {
			t.options.Logger.Error("cannot store a registration", "error", err)
		}
	}
}

// restore puts the stored registrations through the checks of a new one, since
// the configuration may have changed.
func (t *Table) restore() error {
	if t.options.Storage == nil {
		return nil
	}
	type record struct {
		Registration
		storedAs string
		damage   error
	}
	var records []record
	if err := t.options.Storage.Each(t.bucket(), func(key string, value []byte) error {
		r := record{storedAs: key}
		r.damage = json.Unmarshal(value, &r.Registration)
		records = append(records, r)
		return nil
	}); err != nil {
		return err
	}
	slices.SortFunc(records, func(a, b record) int { return bySeniority(a.Registration, b.Registration) })
	// Waiting only at the end lets all the removals share one commit.
	var waits []func()
	for _, r := range records {
		err := r.damage
		if err == nil {
			err = t.resume(&r.Registration)
		}
		if err != nil {
			t.options.Logger.Warn("dropping a stored registration", "service", r.storedAs, "error", err)
		}
		// A new schema can change a key; the next message is stored under that.
		if err != nil || r.key() != r.storedAs {
			waits = append(waits, t.save(r.storedAs, nil))
		}
	}
	for _, wait := range waits {
		wait()
	}
	t.options.Changed(t.list())
	return nil
}

// resume grants what is left of a stored lease anew. Stored times are the wall
// clock's, which may have been set back and may be again, while alarms follow
// the monotonic one.
func (t *Table) resume(r *Registration) error {
	if time.Since(r.Lease.KeepTo) >= purgedListing {
		return errors.New("it ended while the index was down")
	}
	r.Lease = lease.Grant(min(time.Until(r.Lease.ValidTo), r.Valid), min(time.Until(r.Lease.KeepTo), r.Keep))
	_, err := t.accept(r)
	return err
}
