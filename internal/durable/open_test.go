package durable

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"go.etcd.io/bbolt"
)

// writeBolt makes a file as etcd does, without a free list, which bbolt adds as
// soon as it is opened for writing.
func writeBolt(t *testing.T, path string, changes ...change) {
	bolt, err := bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: true})
	must(t, err)
	for _, c := range changes {
		must(t, bolt.Update(c.apply))
	}
	must(t, bolt.Close())
}

func truncateTo(size int) func(*testing.T, string) {
	return func(t *testing.T, path string) {
		db := open(t, filepath.Dir(path))
		must(t, db.Put("b", "large", make([]byte, 64*os.Getpagesize()))())
		// Later commits move the tree's root and free list back near the start.
		for range 4 {
			must(t, db.Put("other", "small", []byte("x"))())
		}
		must(t, db.Close())
		must(t, os.Truncate(path, int64(size)))
	}
}

func TestUnusableFileIsRefusedAndLeftAlone(t *testing.T) {
	page := os.Getpagesize()
	for name, test := range map[string]struct {
		prepare func(t *testing.T, path string)
		want    string
	}{
		"locked":               {func(t *testing.T, path string) { open(t, filepath.Dir(path)) }, "in use by another server"},
		"cut in its header":    {truncateTo(100), "damaged"},
		"cut after its header": {truncateTo(2 * page), "damaged"},
		"cut in its data":      {truncateTo(40 * page), "damaged"},
		"garbage": {func(t *testing.T, path string) {
			must(t, os.WriteFile(path, bytes.Repeat([]byte("garbage\n"), page), 0o600))
		}, "no database"},
		"foreign": {func(t *testing.T, path string) {
			writeBolt(t, path, change{"theirs", "k", []byte("v")})
		}, "another program"},
		"foreign with a meta bucket": {func(t *testing.T, path string) {
			writeBolt(t, path, change{"meta", "term", []byte("7")})
		}, "another program"},
		"newer": {func(t *testing.T, path string) {
			writeBolt(t, path, change{"meta", "format", []byte("2")})
		}, "format 2, from a newer gridinfo"},
	} {
		t.Run(name, func(t *testing.T) {
			// The fake clock skips the wait for the lock.
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), FileName)
				test.prepare(t, path)
				before, err := os.ReadFile(path)
				must(t, err)
				// A second try would say "in use" if the first had kept its lock.
				for range 2 {
					_, err := Open(filepath.Dir(path))
					if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), test.want) {
						t.Errorf("got %v, want the path and %q", err, test.want)
					}
				}
				if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
					t.Errorf("the file changed; error %v", err)
				}
			})
		})
	}
}

func TestFileLeftByACrashAtCreationIsTakenOver(t *testing.T) {
	for _, prepare := range []func(path string){
		func(path string) { must(t, os.WriteFile(path, nil, 0o600)) },
		func(path string) { writeBolt(t, path) },
	} {
		dir := t.TempDir()
		prepare(filepath.Join(dir, FileName))
		if got := contents(t, open(t, dir), metaBucket); len(got) != 1 {
			t.Errorf("the format is recorded as %q", got)
		}
	}
}
