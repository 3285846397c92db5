package durable

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func contents(t *testing.T, db *DB, bucket string) (pairs []string) {
	t.Helper()
	must(t, db.Each(bucket, func(key string, value []byte) error {
		pairs = append(pairs, key+"="+string(value))
		return nil
	}))
	return pairs
}

func commits(t *testing.T, db *DB) (n int) {
	t.Helper()
	must(t, db.bolt.View(func(tx *bbolt.Tx) error { n = tx.ID(); return nil }))
	return n
}

func TestRoundTrip(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	db := open(t, dir)
	for _, c := range []change{
		{"one", "b", []byte("old")}, {"one", "b", []byte("new")}, {"one", "a", []byte{}},
		{"one", "gone", []byte("x")}, {"one", "gone", nil}, {"one", "never", nil}, {"two", "b", []byte("other")},
	} {
		must(t, db.Put(c.bucket, c.key, c.value)())
	}
	must(t, db.Close())
	if err := db.Put("one", "late", []byte("x"))(); err == nil {
		t.Error("a write after Close succeeded")
	}

	db = open(t, dir)
	for bucket, want := range map[string][]string{"one": {"a=", "b=new"}, "two": {"b=other"}, "none": nil, "meta": {"format=1"}} {
		if got := contents(t, db, bucket); !slices.Equal(got, want) {
			t.Errorf("%s holds %q, want %q", bucket, got, want)
		}
	}
	enough := errors.New("enough")
	if err := db.Each("one", func(string, []byte) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("Each returned %v, want the visitor's error", err)
	}
}

func TestWritersDuringACommitShareTheNext(t *testing.T) {
	db := open(t, t.TempDir())
	before := commits(t, db)
	var queued, writers sync.WaitGroup
	db.committing.Lock()
	for i := range 50 {
		queued.Add(1)
		writers.Go(func() {
			wait := db.Put("b", strconv.Itoa(i), []byte("x"))
			queued.Done()
			if err := wait(); err != nil {
				t.Error(err)
			}
		})
	}
	queued.Wait()
	db.committing.Unlock()
	writers.Wait()
	if keys, n := len(contents(t, db, "b")), commits(t, db)-before; keys != 50 || n != 1 {
		t.Errorf("%d keys in %d commits, want 50 in one", keys, n)
	}
}

func TestChangesLandInTheOrderOfPut(t *testing.T) {
	db := open(t, t.TempDir())
	var mu sync.Mutex
	var writers sync.WaitGroup
	latest := 0
	for range 16 {
		writers.Go(func() {
			for range 10 {
				mu.Lock()
				latest++
				mine, wait := latest, db.Put("b", "counter", fmt.Append(nil, latest))
				mu.Unlock()
				if err := errors.Join(wait(), db.Each("b", func(_ string, value []byte) error {
					if stored, _ := strconv.Atoi(string(value)); stored < mine {
						return fmt.Errorf("%d is stored after the wait for %d", stored, mine)
					}
					return nil
				})); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := contents(t, db, "b"); !slices.Equal(got, []string{"counter=160"}) {
		t.Errorf("stored %q", got)
	}
}

func TestBadKeyFailsOnlyItsOwnWriter(t *testing.T) {
	db := open(t, t.TempDir())
	for _, key := range []string{"", strings.Repeat("k", bbolt.MaxKeySize+1)} {
		good, bad := db.Put("b", "good", []byte("x")), db.Put("b", key, []byte("x"))
		if badErr, goodErr := bad(), good(); badErr == nil || goodErr != nil {
			t.Errorf("a key of %d bytes gave %v, and its neighbour %v", len(key), badErr, goodErr)
		}
	}
}
