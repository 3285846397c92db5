package ldiffile

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// watch runs Watch until the test ends, and returns once it is in place.
func watch(t *testing.T, p *Provider) <-chan struct{} {
	t.Helper()
	changes := make(chan struct{}, 1000)
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := p.Watch(t.Context(), func() { changes <- struct{}{} }); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(watching.Wait)
	<-changes
	return changes
}

// awaitNames reloads after each change until the wanted entries are published.
// It gives up before the periodic look, which would hide a lost notification.
func awaitNames(t *testing.T, p *Provider, changes <-chan struct{}, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), pollInterval-time.Second)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			t.Fatalf("%q was never published", want)
		case <-changes:
			if out, err := provide(ctx, p); err == nil && names(out) == want {
				return
			}
		}
	}
}

func relink(t *testing.T, target, link string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(link), 0o700))
	must(t, os.Symlink(target, link+".new"))
	must(t, os.Rename(link+".new", link))
}

// replacements holds the ways in which root/conf/a.ldif gets a new text.
var replacements = map[string]func(t *testing.T, root, name string){
	"in place": func(t *testing.T, root, name string) { write(t, root+"/conf/a.ldif", record(name)) },
	"in place, keeping the time": func(t *testing.T, root, name string) {
		write(t, root+"/conf/a.ldif", record(name))
		must(t, os.Chtimes(root+"/conf/a.ldif", time.Unix(1, 0), time.Unix(1, 0)))
	},
	"rename": func(t *testing.T, root, name string) {
		write(t, root+"/conf/new", record(name))
		must(t, os.Rename(root+"/conf/new", root+"/conf/a.ldif"))
	},
	"link to a distant file": func(t *testing.T, root, name string) {
		write(t, root+"/far/away", record(name))
		if _, err := os.Lstat(root + "/conf/a.ldif"); err != nil {
			relink(t, root+"/far/away", root+"/conf/a.ldif")
		}
	},
	"Kubernetes": func(t *testing.T, root, name string) {
		write(t, root+"/conf/.."+name+"/a.ldif", record(name))
		relink(t, ".."+name, root+"/conf/..data")
		if _, err := os.Lstat(root + "/conf/a.ldif"); err != nil {
			relink(t, "..data/a.ldif", root+"/conf/a.ldif")
		}
	},
	"folder link swapped": func(t *testing.T, root, name string) {
		write(t, root+"/"+name+"/a.ldif", record(name))
		relink(t, name, root+"/conf")
	},
	"folder renamed": func(t *testing.T, root, name string) {
		write(t, root+"/new/a.ldif", record(name))
		must(t, os.MkdirAll(root+"/conf", 0o700))
		must(t, os.Rename(root+"/conf", root+"/before-"+name))
		must(t, os.Rename(root+"/new", root+"/conf"))
	},
	"ancestors made again": func(t *testing.T, root, name string) {
		must(t, os.RemoveAll(root))
		write(t, root+"/conf/a.ldif", record(name))
	},
}

func TestWatchFollowsReplacements(t *testing.T) {
	for way, replace := range replacements {
		for _, path := range []string{"conf", "conf/a.ldif"} {
			t.Run(way+" "+path, func(t *testing.T) {
				t.Parallel()
				root := filepath.Join(t.TempDir(), "root")
				p := New(filepath.Join(root, path))
				changes := watch(t, p)
				for _, name := range []string{"v1", "v2", "v3"} {
					replace(t, root, name)
					awaitNames(t, p, changes, name)
				}
			})
		}
	}
}

func TestWatchSeesFilesComeAndGo(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ldif", record("a"))
	p := New(".")
	changes := watch(t, p)
	write(t, "b.ldif", record("b"))
	awaitNames(t, p, changes, "a b")
	must(t, os.Remove("a.ldif"))
	awaitNames(t, p, changes, "b")
}

func TestUnrelatedFilesChangeNoVersion(t *testing.T) {
	folder := t.TempDir()
	write(t, folder+"/a.ldif", record("a"))
	for _, path := range []string{folder, folder + "/a.ldif"} {
		p := New(path)
		before := p.look()
		write(t, folder+"/notes", path)
		write(t, folder+"/.a.ldif", path)
		must(t, os.Chmod(folder+"/notes", 0o600))
		must(t, os.Chtimes(folder, time.Now(), time.Now()))
		if after := p.look(); !slices.Equal(before, after) {
			t.Errorf("%v became %v", before, after)
		}
	}
}

func TestLoopOfLinksEnds(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	must(t, os.Symlink("loop", loop))
	if links := routeTo(loop).links; len(links) != maxLinks {
		t.Errorf("followed %d links", len(links))
	}
}
