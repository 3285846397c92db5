package ldiffile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func record(name string) string { return "dn: o=" + name + "\nobjectClass: organization\n\n" }

// write writes a file in place, making its folder if need be.
func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// names returns the names that record was given for an edition's entries.
func names(out *directory.Edition) string {
	var all []string
	for _, entry := range out.Entries() {
		all = append(all, entry.Value("o"))
	}
	return strings.Join(all, " ")
}

func provide(ctx context.Context, p *Provider) (*directory.Edition, error) {
	out := directory.NewEdition(schema.New(), nil)
	return out, p.Provide(ctx, out)
}

func TestFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"b.LDIF", "a.ldif", ".hidden.ldif", "#edit.ldif", "a.ldif~", "notes", "sub.ldif/c.ldif"} {
		write(t, name, record(name))
	}
	write(t, "empty.ldif", "")
	must(t, os.Symlink("notes", "link.ldif"))

	if got, err := Files("."); err != nil || !slices.Equal(got, []string{"a.ldif", "b.LDIF", "empty.ldif", "link.ldif"}) {
		t.Errorf("Files gave %q, %v", got, err)
	}
	out, err := provide(t.Context(), New("."))
	if err != nil || names(out) != "a.ldif b.LDIF notes" {
		t.Errorf("Provide gave %q, %v", names(out), err)
	}
	if got, _ := out.Findings(); !slices.Equal(got, []directory.Finding{{File: "empty.ldif", Cause: ldif.ErrEmpty.Error()}}) {
		t.Errorf("the findings are %v", got)
	}
}

func TestOutcomes(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "any.name", record("a"))
	write(t, "empty", "")
	write(t, "none/notes", "")
	write(t, "garbled", "<html>")
	write(t, "mixed/a.ldif", "<html>")
	write(t, "broken/a.ldif", record("a"))
	must(t, os.Symlink("absent", "broken/b.ldif"))
	must(t, os.Symlink("loop", "loop"))
	for path, want := range map[string]error{
		"any.name": nil, "none": nil, "mixed": nil, "empty": ldif.ErrEmpty, "garbled": ldif.ErrNotLDIF,
		"absent": fs.ErrNotExist, "broken": fs.ErrNotExist, "loop": syscall.ELOOP,
	} {
		_, err := provide(t.Context(), New(path))
		if !errors.Is(err, want) || err != nil && strings.Count(err.Error(), path) != 1 {
			t.Errorf("%s: got %v, want %v with the path once", path, err, want)
		}
	}
	must(t, syscall.Mkfifo("pipe", 0o600))
	if _, err := provide(t.Context(), New("pipe")); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a named pipe gave %v", err)
	}
}

func withoutLeases(p *Provider) *Provider {
	p.askKernel = func(*os.File) writeState { return unknown }
	return p
}

// writeNow gives the file the time of a synctest bubble.
func writeNow(t *testing.T, path, text string) {
	t.Helper()
	write(t, path, text)
	must(t, os.Chtimes(path, time.Now(), time.Now()))
}

func TestQuietPeriodDecidesWhenNothingElseDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ldif")
	synctest.Test(t, func(t *testing.T) {
		const pauseLength = quietPeriod - time.Millisecond
		start := time.Now()
		writeNow(t, path, record("a"))
		time.AfterFunc(pauseLength, func() { writeNow(t, path, record("a")+record("b")) })
		// The second run finds the file old enough, and does not wait.
		for range 2 {
			out, err := provide(t.Context(), withoutLeases(New(path)))
			if err != nil || names(out) != "a b" || time.Since(start) != pauseLength+quietPeriod {
				t.Errorf("got %q, %v after %v", names(out), err, time.Since(start))
			}
		}
	})
}

func TestTimeInTheFutureCostsOneQuietPeriod(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ldif")
	write(t, path, record("a"))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if _, err := provide(t.Context(), withoutLeases(New(path))); err != nil || time.Since(start) != quietPeriod {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestRewriteDuringTheRead(t *testing.T) {
	for name, test := range map[string]struct {
		padding int
		want    error
	}{
		"a small file is read again": {0, nil},
		"a large file fails the run": {maxBuffered, errRewritten},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "a.ldif")
			write(t, path, record("old")+"#"+strings.Repeat("-", test.padding))
			p, isRewritten := New(path), false
			p.askKernel = func(file *os.File) writeState {
				if offset, _ := file.Seek(0, io.SeekCurrent); offset > 0 && !isRewritten {
					isRewritten = true
					write(t, path, record("new"))
				}
				return finished
			}
			out, err := provide(t.Context(), p)
			if !errors.Is(err, test.want) || err == nil && names(out) != "new" || p.owed.Load() != (err != nil) {
				t.Errorf("got %q, %v", names(out), err)
			}
		})
	}
}
