// Package durable keeps what must outlive a restart, in one bbolt file.
//
// A write returns once it is on disk. Writes that arrive during a commit share
// the next one. A file that is damaged, locked or of a newer format is refused
// with the reason, and never overwritten.
package durable

import (
	"fmt"
	"sync"

	"go.etcd.io/bbolt"
)

// A DB is an open file of named buckets, each of keys and values.
type DB struct {
	bolt *bbolt.DB

	// committing is held by the writer that commits for everyone waiting.
	committing sync.Mutex
	mu         sync.Mutex
	waiting    *group
}

// A group is the changes that share one commit.
type group struct {
	changes   []change
	committed bool
	err       error
}

type change struct {
	bucket, key string
	// value is nil to delete the key.
	value []byte
}

// Close closes the file.
func (db *DB) Close() error { return db.bolt.Close() }

// Each calls visit for every key of a bucket, in order. The value is valid
// only during the call.
func (db *DB) Each(bucket string, visit func(key string, value []byte) error) error {
	return guard(func() error {
		return db.bolt.View(func(tx *bbolt.Tx) error {
			if b := tx.Bucket([]byte(bucket)); b != nil {
				return b.ForEach(func(key, value []byte) error { return visit(string(key), value) })
			}
			return nil
		})
	})
}

// Put queues a value, or with nil the key's removal, and returns a function
// that waits until it is on disk. Changes land in the order of the Put calls,
// so a caller can queue under its own lock and wait outside it.
func (db *DB) Put(bucket, key string, value []byte) (wait func() error) {
	if bucket == "" || key == "" || max(len(bucket), len(key)) > bbolt.MaxKeySize {
		// Refused here, or it would fail the others that share its commit.
		return func() error {
			return fmt.Errorf("cannot store %.80q in %.80q: each name must have 1 to %d bytes", key, bucket, bbolt.MaxKeySize)
		}
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.waiting == nil {
		db.waiting = new(group)
	}
	g := db.waiting
	g.changes = append(g.changes, change{bucket, key, value})
	return func() error { return db.commit(g) }
}

func (db *DB) commit(g *group) error {
	db.committing.Lock()
	defer db.committing.Unlock()
	if g.committed {
		return g.err
	}
	db.mu.Lock()
	db.waiting = nil
	db.mu.Unlock()
	g.committed, g.err = true, guard(func() error {
		return db.bolt.Update(func(tx *bbolt.Tx) error {
			for _, c := range g.changes {
				if err := c.apply(tx); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return g.err
}

func (c change) apply(tx *bbolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte(c.bucket))
	switch {
	case err != nil:
		return err
	case c.value == nil:
		return bucket.Delete([]byte(c.key))
	}
	return bucket.Put([]byte(c.key), c.value)
}
