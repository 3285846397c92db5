package gris

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

// A warm source's file is a comment line with the time of its last good run, and
// then its output as LDIF. It is a file and not a value in the database so that it
// can be written as a stream: a large copy would triple the server's memory.
const savedStamp = "# 20060102150405Z\n"

// saveInterval spares the disk: saved output only bridges a restart.
const saveInterval = time.Minute

var errRestarted = errors.New("it has not answered since the server restarted")

type saving struct {
	// unsaved is guarded by the source's publishing lock, and due belongs to its goroutine.
	unsaved bool
	due     time.Time
	// writing is held for a whole save, and taken before the publishing lock.
	writing sync.Mutex
}

func (s *Source) warm() bool { return s.options.Warm && s.gris.options.SaveDir != "" }

func savedName(source string) string { return fmt.Sprintf("%.12x.ldif", sha256.Sum256([]byte(source))) }

func (s *Source) savedPath() string {
	return filepath.Join(s.gris.options.SaveDir, savedName(s.options.Name))
}

// findSaved notes which files are from before the start. A source that has none,
// such as a child that leaves and comes back, starts with nothing.
func (g *GRIS) findSaved() {
	g.restorable = map[string]bool{}
	if g.options.SaveDir == "" {
		return
	}
	files, err := os.ReadDir(g.options.SaveDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		g.options.Logger.Warn("cannot read the saved output", "error", err)
	}
	for _, file := range files {
		g.restorable[file.Name()] = true
	}
}

// claimSaved is true once for each file that findSaved noted.
func (g *GRIS) claimSaved(source string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	saved := g.restorable[savedName(source)]
	delete(g.restorable, savedName(source))
	return saved
}

// DiscardOrphans deletes the saved output of sources that are not there. Call
// it once the sources of a start have been added.
func (g *GRIS) DiscardOrphans() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name := range g.restorable {
		if strings.Contains(name, ".ldif") {
			err = errors.Join(err, os.Remove(filepath.Join(g.options.SaveDir, name)))
		}
	}
	clear(g.restorable)
	return err
}

// restore serves what the source gave before a restart, as if it had just failed.
func (s *Source) restore() {
	if !s.warm() || !s.gris.claimSaved(s.options.Name) {
		return
	}
	edition := s.newEdition(nil)
	refreshed, err := readSaved(s.savedPath(), edition)
	if err != nil {
		s.log.Warn("cannot read the saved output", "error", err)
	}
	if err != nil || len(edition.Entries()) == 0 {
		return
	}
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.hold(edition.Entries())
	s.update(func(st *state) { st.noWait, st.status.Refreshed = s.options.Background, refreshed })
	s.goStale(errRestarted)
}

func readSaved(path string, into *directory.Edition) (refreshed time.Time, err error) {
	file, err := os.Open(path)
	if err != nil {
		return refreshed, err
	}
	defer file.Close()
	stamp := make([]byte, len(savedStamp))
	if _, err = io.ReadFull(file, stamp); err == nil {
		refreshed, err = time.Parse(savedStamp, string(stamp))
	}
	if err == nil {
		err = ldif.Publish(into, file, "")
	}
	return refreshed, err
}

// saveIfDue saves in the background, so that a stream of changes does not wait.
func (s *Source) saveIfDue() {
	if !s.warm() || time.Now().Before(s.saving.due) {
		return
	}
	s.publishing.Lock()
	unsaved := s.saving.unsaved
	s.publishing.Unlock()
	if unsaved {
		s.saving.due = time.Now().Add(saveInterval)
		s.gris.spawn(s.save)
	}
}

// save stores the last good output if it has changed.
func (s *Source) save() {
	s.saving.writing.Lock()
	defer s.saving.writing.Unlock()
	s.publishing.Lock()
	if !s.warm() || !s.saving.unsaved || s.removed {
		s.publishing.Unlock()
		return
	}
	entries := slices.Clone(s.entries)
	s.saving.unsaved = false
	s.publishing.Unlock()

	draft, err := writeSaved(s.savedPath(), entries, s.Status().Refreshed)
	defer os.Remove(draft)
	// Under the lock, so that it cannot land after the source's removal.
	s.publishing.Lock()
	defer s.publishing.Unlock()
	switch {
	case err != nil || s.removed:
	case len(entries) == 0:
		_ = os.Remove(s.savedPath())
	default:
		err = os.Rename(draft, s.savedPath())
	}
	if err != nil {
		s.log.Error("cannot save the output for a restart", "error", err)
		s.saving.unsaved = true
	}
}

// writeSaved writes a new file beside path, and returns its name.
func writeSaved(path string, entries []directory.Entry, refreshed time.Time) (draft string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Split(path))
	if err != nil {
		return "", err
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriterSize(file, 64<<10)
	text := refreshed.UTC().AppendFormat(nil, savedStamp)
	for _, entry := range entries {
		_, _ = out.Write(text)
		text = ldif.AppendEntry(text[:0], entry)
	}
	_, _ = out.Write(text)
	return file.Name(), errors.Join(out.Flush(), file.Sync(), file.Close())
}

func (s *Source) discardSaved() {
	// A source that has taken this one's place may have saved already.
	succeeded := func(other *Source) bool { return other.options.Name == s.options.Name }
	if s.warm() && !slices.ContainsFunc(s.gris.list(), succeeded) {
		_ = os.Remove(s.savedPath())
	}
}
