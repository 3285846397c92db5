package ldiffile

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// beginWrite rewrites a file in place with one entry, and returns the function
// that adds a second and closes it.
func beginWrite(t *testing.T, path string) (finish func()) {
	t.Helper()
	file, err := os.Create(path)
	must(t, err)
	_, err = file.WriteString(record("first"))
	must(t, err)
	return func() {
		_, err := file.WriteString(record("second"))
		must(t, errors.Join(err, file.Close()))
	}
}

// requireRefusal checks, on a false clock, that a run outwaits the quiet period
// and publishes nothing.
func requireRefusal(t *testing.T, p *Provider) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*quietPeriod)
		defer cancel()
		out, err := provide(ctx, p)
		if !errors.Is(err, errUnfinished) || !errors.Is(err, context.DeadlineExceeded) || names(out) != "" {
			t.Errorf("got %q, %v", names(out), err)
		}
	})
}

func requireLeases(t *testing.T) {
	t.Helper()
	path := t.TempDir() + "/probe"
	write(t, path, "")
	if New(path).isBeingWritten(version{path: path}) {
		t.Fatal("a closed file counts as being written")
	}
	defer beginWrite(t, path)()
	if !New(path).isBeingWritten(version{path: path}) {
		t.Skip("the temporary folder's filesystem has no leases")
	}
}

func TestWriterThatBeganBeforeStartUp(t *testing.T) {
	requireLeases(t)
	path := t.TempDir() + "/a.ldif"
	finish := beginWrite(t, path)
	p := New(path)
	changes := watch(t, p)
	requireRefusal(t, p)
	finish()
	awaitNames(t, p, changes, "first second")
}

func TestProvideWaitsForTheWriter(t *testing.T) {
	requireLeases(t)
	path := t.TempDir() + "/a.ldif"
	synctest.Test(t, func(t *testing.T) {
		time.AfterFunc(time.Minute, beginWrite(t, path))
		if out, err := provide(t.Context(), New(path)); err != nil || names(out) != "first second" {
			t.Errorf("got %q, %v", names(out), err)
		}
	})
}

func TestWriterThatChangesNothingIsFollowedByARun(t *testing.T) {
	requireLeases(t)
	path := t.TempDir() + "/a.ldif"
	write(t, path, record("a"))
	p := New(path)
	changes := watch(t, p)
	idle, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	requireRefusal(t, p)
	must(t, idle.Close())
	awaitNames(t, p, changes, "a")
}

func TestPausedWriterWhileAnotherFileChanges(t *testing.T) {
	for name, prepare := range map[string]func(*Provider) *Provider{
		"leases": func(p *Provider) *Provider { return p }, "inotify alone": withoutLeases,
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			write(t, folder+"/a.ldif", record("old"))
			p := prepare(New(folder))
			changes := watch(t, p)
			finish := beginWrite(t, folder+"/a.ldif")
			write(t, folder+"/b.ldif", record("b"))
			requireRefusal(t, p)
			finish()
			awaitNames(t, p, changes, "first second b")
		})
	}
}

func TestRenameOverrulesAWriterOfTheOldFile(t *testing.T) {
	path := t.TempDir() + "/a.ldif"
	p := withoutLeases(New(path))
	changes := watch(t, p)
	defer beginWrite(t, path)()
	write(t, path+".new", record("new"))
	must(t, os.Rename(path+".new", path))
	awaitNames(t, p, changes, "new")
}

func TestFinishedReplacementsNeedNoQuietPeriodWithoutLeases(t *testing.T) {
	for _, way := range []string{"in place", "rename", "Kubernetes", "folder link swapped"} {
		t.Run(way, func(t *testing.T) {
			root := t.TempDir()
			path := root + "/conf/a.ldif"
			replacements[way](t, root, "v1")
			p := withoutLeases(New(path))
			changes := watch(t, p)
			replacements[way](t, root, "v2")
			<-changes
			file, err := os.Open(path)
			must(t, err)
			defer file.Close()
			if state := p.writeState(file); state != finished {
				t.Errorf("the state is %d", state)
			}
			// A newer time and no write event is what a writer on another machine leaves.
			later := time.Now().Add(time.Hour)
			must(t, os.Chtimes(path, later, later))
			if state := p.writeState(file); state != unknown {
				t.Errorf("after an unseen write, the state is %d", state)
			}
		})
	}
}
