package gris

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

// Storage keeps values by bucket and key.
type Storage interface {
	Each(bucket string, visit func(key string, value []byte) error) error
	// Put queues a value, or with nil the key's removal. wait returns once it is
	// safe.
	Put(bucket, key string, value []byte) (wait func() error)
}

// savedBucket holds, under each warm source's name, a comment line with the time
// of its last good run and then its output as LDIF.
const (
	savedBucket = "sources"
	savedStamp  = "# 20060102150405Z\n"
)

// saveInterval spares the disk: saved output only bridges a restart.
const saveInterval = time.Minute

var errRestarted = errors.New("it has not answered since the server restarted")

type saving struct {
	unsaved bool
	due     time.Time
}

func (s *Source) warm() bool { return s.options.Warm && s.gris.options.Storage != nil }

// findSaved notes which sources have output from before the start. Any other,
// such as a child that leaves and comes back, starts with nothing.
func (g *GRIS) findSaved() {
	g.restorable = map[string]bool{}
	if g.options.Storage == nil {
		return
	}
	if err := g.options.Storage.Each(savedBucket, func(name string, _ []byte) error {
		g.restorable[name] = true
		return nil
	}); err != nil {
		g.options.Logger.Warn("cannot read the saved output", "error", err)
	}
}

// claimSaved is true once for each name that findSaved noted.
func (g *GRIS) claimSaved(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	saved := g.restorable[name]
	delete(g.restorable, name)
	return saved
}

// restore serves what the source gave before a restart, as if it had just failed.
func (s *Source) restore() {
	if !s.warm() || !s.gris.claimSaved(s.options.Name) {
		return
	}
	edition := s.newEdition(nil)
	var refreshed time.Time
	err := s.gris.options.Storage.Each(savedBucket, func(name string, value []byte) (err error) {
		if name != s.options.Name {
			return nil
		}
		if refreshed, err = time.Parse(savedStamp, string(value[:min(len(value), len(savedStamp))])); err != nil {
			return err
		}
		return ldif.Publish(edition, bytes.NewReader(value), "")
	})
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

func (s *Source) saveIfDue() {
	if time.Now().After(s.saving.due) && s.save() {
		s.saving.due = time.Now().Add(saveInterval)
	}
}

// save stores the last good output if it has changed, and says whether it had.
func (s *Source) save() bool {
	s.publishing.Lock()
	if !s.warm() || !s.saving.unsaved || s.removed {
		s.publishing.Unlock()
		return false
	}
	s.saving.unsaved = false
	// Queued under the lock, so that it cannot land after the source's removal.
	stored := s.gris.options.Storage.Put(savedBucket, s.options.Name, encodeSaved(s.entries, s.Status().Refreshed))
	s.publishing.Unlock()
	if err := stored(); err != nil {
		s.log.Error("cannot save the output for a restart", "error", err)
		s.publishing.Lock()
		s.saving.unsaved = true
		s.publishing.Unlock()
	}
	return true
}

func encodeSaved(entries []directory.Entry, refreshed time.Time) []byte {
	if len(entries) == 0 {
		return nil
	}
	size := 0
	for _, entry := range entries {
		size += entry.Size()
	}
	text := refreshed.UTC().AppendFormat(make([]byte, 0, size), savedStamp)
	for _, entry := range entries {
		text = ldif.AppendEntry(text, entry)
	}
	return text
}

// discardSaved does not wait: the removal goes with the next commit, and
// DiscardOrphans makes up for one that is lost.
func (s *Source) discardSaved() {
	// A source that has taken this one's place may have saved already.
	if s.warm() && !hasName(s.gris.list(), s.options.Name) {
		s.gris.options.Storage.Put(savedBucket, s.options.Name, nil)
	}
}

func hasName(sources []*Source, name string) bool {
	return slices.ContainsFunc(sources, func(s *Source) bool { return s.options.Name == name })
}

// DiscardOrphans deletes the saved output of sources that are not there. Call
// it once the sources of a start have been added.
func (g *GRIS) DiscardOrphans() error {
	storage, sources := g.options.Storage, g.list()
	if storage == nil {
		return nil
	}
	wait := func() error { return nil }
	err := storage.Each(savedBucket, func(name string, _ []byte) error {
		if !hasName(sources, name) {
			wait = storage.Put(savedBucket, name, nil)
		}
		return nil
	})
	return errors.Join(err, wait())
}
