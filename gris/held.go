package gris

import (
	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/keymap"
)

// places indexes a source's entries, so that a change finds its own. Everything
// here needs the source's publishing lock.
type places struct {
	byKey *keymap.Map
	bytes int
}

// hold makes entries the source's last good output.
func (s *Source) hold(entries []directory.Entry) { s.entries, s.places = entries, places{} }

func (s *Source) place(dn directory.DN) (int, bool) {
	if s.places.byKey == nil {
		s.places.byKey = keymap.New(len(s.entries))
		for i, entry := range s.entries {
			s.places.byKey.Set(entry.DN().Key(), uint32(i))
			s.places.bytes += entry.Size()
		}
	}
	i, held := s.places.byKey.Get(dn.Key())
	return int(i), held
}

func (s *Source) lookup(dn directory.DN) directory.Entry {
	if i, held := s.place(dn); held {
		return s.entries[i]
	}
	return directory.Entry{}
}

func (s *Source) keep(entry directory.Entry) {
	i, held := s.place(entry.DN())
	if !held {
		i, s.entries = len(s.entries), append(s.entries, directory.Entry{})
		s.places.byKey.Set(entry.DN().Key(), uint32(i))
	}
	s.places.bytes += entry.Size() - s.entries[i].Size()
	s.entries[i] = entry
}

// drop returns the entry that it removes, or the zero Entry.
func (s *Source) drop(dn directory.DN) directory.Entry {
	i, held := s.place(dn)
	if !held {
		return directory.Entry{}
	}
	entry, last := s.entries[i], len(s.entries)-1
	s.entries[i] = s.entries[last]
	s.places.byKey.Set(s.entries[i].DN().Key(), uint32(i))
	s.entries[last], s.entries = directory.Entry{}, s.entries[:last]
	s.places.byKey.Delete(dn.Key())
	s.places.bytes -= entry.Size()
	return entry
}

// sizeAfter returns what the source would hold after a batch of changes.
func (s *Source) sizeAfter(changes *directory.Edition) (count, bytes int) {
	leave := func(dn directory.DN) {
		if old := s.lookup(dn); !old.IsZero() {
			count, bytes = count-1, bytes-old.Size()
		}
	}
	for _, dn := range changes.Removed() {
		leave(dn)
	}
	for _, entry := range changes.Entries() {
		leave(entry.DN())
		count, bytes = count+1, bytes+entry.Size()
	}
	return len(s.entries) + count, s.places.bytes + bytes
}
