package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// outputs holds what fake commands print, by the names of the files in testdata.
type outputs map[string]string

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(text)
}

// fakeSlurm returns a folder of commands that print testdata, apart from changes.
func fakeSlurm(t testing.TB, changes outputs) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "out"), os.DirFS("testdata")))
	for name, text := range changes {
		must(t, os.WriteFile(filepath.Join(dir, "out", name), []byte(text), 0o600))
	}
	writeScript(t, dir, "scontrol", `for last; do :; done; exec cat "${0%/*}/out/$last"`)
	writeScript(t, dir, "squeue", `exec cat "${0%/*}/out/squeue"`)
	return dir
}

func writeScript(t testing.TB, dir, name, body string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

// provide runs a provider, and fails the test on an error or a finding.
func provide(t testing.TB, o Options) []directory.Entry {
	t.Helper()
	out := directory.NewEdition(schema.New(), nil)
	must(t, New(o).Provide(t.Context(), out))
	if findings, total := out.Findings(); total > 0 {
		t.Fatalf("findings: %v", findings)
	}
	return out.Entries()
}

// figures holds the values wanted of attributes, joined by spaces. An empty
// string wants the attribute absent.
type figures map[string]string

// check compares the entry whose ID ends in idSuffix with want, whose names
// follow prefix.
func check(t testing.TB, entries []directory.Entry, idSuffix, prefix string, want figures) {
	t.Helper()
	for _, entry := range entries {
		if !strings.HasSuffix(idOf(entry), idSuffix) {
			continue
		}
		for name, values := range want {
			if got := strings.Join(entry.Values(prefix+name), " "); got != values {
				t.Errorf("%s: %s%s = %q, want %q", idSuffix, prefix, name, got, values)
			}
		}
		return
	}
	t.Errorf("no ID ends in %q", idSuffix)
}

func idOf(entry directory.Entry) string {
	for _, id := range entry.DN().RDN().Pairs() {
		return id
	}
	return ""
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// absent skips a test whose outside programs are missing, unless CI forbids it.
func absent(t *testing.T, what, debianPackages string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("GRIDINFO_NO_SKIP") == "1" {
		stop = t.Fatalf
	}
	stop("%s is missing; install Debian's %s", what, debianPackages)
}
