package grrp

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Storage keeps values by bucket and key.
type Storage interface {
	Each(bucket string, visit func(key string, value []byte) error) error
	// Put queues a value, or with nil the key's removal. wait returns once it is
	// safe.
	Put(bucket, key string, value []byte) (wait func() error)
}

// bucket holds each Registration as JSON.
const bucket = "registrations"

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
	stored := t.options.Storage.Put(bucket, key, value)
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
	var stored []Registration
	keys := map[int64]string{}
	err := t.options.Storage.Each(bucket, func(key string, value []byte) error {
		var r Registration
		if err := json.Unmarshal(value, &r); err != nil {
			return fmt.Errorf("the stored registration %q is damaged: %w", key, err)
		}
		stored, keys[r.Seniority] = append(stored, r), key
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(stored, bySeniority)
	for _, r := range stored {
		if _, err := t.accept(&r); err != nil {
			t.options.Logger.Warn("dropping a stored registration", "service", r.Service.String(), "error", err)
			t.save(keys[r.Seniority], nil)()
		}
	}
	t.options.Changed(t.list())
	return nil
}
