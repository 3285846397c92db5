// Package durable keeps what must outlive a restart, in one bbolt file.
//
// A write returns once it is on disk. Writes that arrive during a commit share
// the next one. A file that is damaged, locked or of a newer format is refused
// with the reason, and never overwritten.
package durable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the file's name inside the data folder.
const FileName = "gridinfo.db"

// formatVersion rises whenever an older program would misread the file.
const formatVersion = 1

const (
	metaBucket = "meta"
	formatKey  = "format"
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

// Open opens the file in dir, and creates both if they are absent.
func Open(dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	path := filepath.Join(dir, FileName)
	db := new(DB)
	err := guard(func() (err error) {
		if db.bolt, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: 2 * time.Second}); err != nil {
			return err
		}
		return db.bolt.Update(checkFormat)
	})
	if err != nil && db.bolt != nil {
		_ = db.bolt.Close()
	}
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is in use by another server; give this one its own --data folder", path)
	case err != nil:
		return nil, fmt.Errorf("%s: %w; fix that, or move the file away to start afresh", path, err)
	}
	return db, nil
}

// guard turns the panics and memory faults with which bbolt meets a damaged
// file into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the file is damaged (%v)", problem)
		}
	}()
	return use()
}

func checkFormat(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		if first, _ := tx.Cursor().First(); first != nil {
			return errors.New("the file belongs to another program")
		}
		return change{metaBucket, formatKey, []byte(strconv.Itoa(formatVersion))}.apply(tx)
	}
	if found := string(meta.Get([]byte(formatKey))); found != strconv.Itoa(formatVersion) {
		return fmt.Errorf("the file has format %q, from a newer gridinfo; this one reads format %d", found, formatVersion)
	}
	return nil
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
