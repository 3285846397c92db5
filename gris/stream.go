package gris

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// minStream keeps a Streamer that commits and then fails from starting over
// without pause.
const minStream = time.Second

// stream runs the Streamer until it returns, and reports whether the Provider
// should run in its place.
func (s *Source) stream(ctx context.Context, memory *directory.Memory) (poll bool) {
	started := time.Now()
	out := &feed{source: s, stopped: ctx.Err}
	err := s.guard(func() error { return s.options.Streamer.Stream(ctx, out) })
	if out.committed {
		*memory = nil
	}
	if ctx.Err() != nil || errors.Is(err, errors.ErrUnsupported) && s.options.Provider != nil {
		return ctx.Err() == nil
	}
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if !s.removed {
		s.fail(cmp.Or(err, errors.New("it stopped sending changes")), started)
	}
	if earliest := started.Add(minStream); out.committed && s.state.Load().due.Before(earliest) {
		s.update(func(st *state) { st.due = earliest })
	}
	return false
}

// feed is the directory.Feed of one call of Stream.
type feed struct {
	source        *Source
	stopped       func() error
	edition, last *directory.Edition
	// started is when the edition got its first change.
	started   time.Time
	committed bool
}

func (f *feed) Discard() { f.edition, f.last = nil, nil }

func (f *feed) Edition() *directory.Edition {
	if f.edition == nil {
		f.edition, f.started = f.source.newEdition(nil), time.Now()
		if f.last != nil {
			f.edition.Inherit(f.last)
		}
	}
	return f.edition
}

func (f *feed) Lookup(dn directory.DN) directory.Entry {
	if entry, mentioned := f.Edition().Lookup(dn); mentioned || !f.committed {
		return entry
	}
	f.source.publishing.Lock()
	defer f.source.publishing.Unlock()
	return f.source.lookup(dn)
}

func (f *feed) Commit(whole bool) error {
	s, edition := f.source, f.Edition()
	if f.Discard(); !whole {
		f.last = edition
	}
	s.publishing.Lock()
	err := f.stopped()
	switch {
	case err != nil:
	case whole:
		s.succeed(edition, f.started)
	case s.entries == nil:
		err = directory.ErrNothingToChange
	default:
		if err = s.checkLimits(edition); err == nil {
			s.publish(edition, f.started, func() outcome { return s.amend(edition) })
		}
	}
	s.publishing.Unlock()
	if err == nil {
		f.committed = true
		s.afterRun()
	}
	return err
}

// amend applies a batch of changes, at a cost that follows its size. It needs
// the publishing lock.
func (s *Source) amend(edition *directory.Edition) outcome {
	before := s.state.Load()
	put, removed := edition.Entries(), edition.Removed()
	var gone []directory.Entry
	for _, dn := range removed {
		if entry := s.drop(dn); !entry.IsZero() {
			gone = append(gone, entry)
		}
	}
	s.withdraw(gone, edition.Has)
	for _, entry := range put {
		s.keep(entry)
	}
	var o outcome
	if before.failures > 0 {
		// Every entry has been shown as stale.
		o = s.publishAll()
	} else {
		visible, sifted := s.sift(put)
		o.changes = s.content.Update(visible, append(removed, hiddenBy(put, visible)...))
		o.visible, o.namespace = before.status.Entries+o.changes.Added-o.changes.Removed, before.namespace
		if o.sifted = s.stillTrue(before.sifted, edition, sifted); len(s.options.Namespace) == 0 {
			o.namespace = withRootsOf(o.namespace, visible)
		}
	}
	findings, _ := edition.Findings()
	o.findings = s.stillTrue(before.status.Findings, edition, findings)
	o.findingCount, o.dropped = len(o.findings), before.status.Dropped+edition.Dropped()
	return o
}

// hiddenBy returns the DNs of the entries that a Sift left out.
func hiddenBy(all, visible []directory.Entry) (hidden []directory.DN) {
	for _, entry := range all {
		if len(visible) > 0 && visible[0].DN().Equal(entry.DN()) {
			visible = visible[1:]
		} else {
			hidden = append(hidden, entry.DN())
		}
	}
	return hidden
}

// stillTrue returns the old findings about entries that an edition leaves alone,
// and then its own; the latest, if they are too many.
func (s *Source) stillTrue(old []directory.Finding, edition *directory.Edition, fresh []directory.Finding) []directory.Finding {
	findings := append(slices.DeleteFunc(slices.Clone(old), func(f directory.Finding) bool {
		_, mentioned := edition.Lookup(s.faultyDN(f.DN))
		return mentioned
	}), fresh...)
	return findings[max(0, len(findings)-s.gris.options.MaxFindings):]
}

// faultyDN parses the DN of a finding once, and not again for every change.
func (s *Source) faultyDN(text string) directory.DN {
	dn, parsed := s.faultyDNs[text]
	if !parsed {
		// There is room for the findings of the editions and of the Sift, twice over.
		if s.faultyDNs == nil || len(s.faultyDNs) > 4*s.gris.options.MaxFindings {
			s.faultyDNs = map[string]directory.DN{}
		}
		dn, _ = directory.ParseDN(s.gris.Schema(), text)
		s.faultyDNs[text] = dn
	}
	return dn
}

// checkLimits refuses changes that would take the source past a limit.
func (s *Source) checkLimits(changes *directory.Edition) error {
	o := &s.options
	if o.MaxBytes == 0 && o.MaxEntries == 0 {
		return nil
	}
	count, bytes := s.sizeAfter(changes)
	if o.MaxBytes > 0 && bytes > o.MaxBytes || o.MaxEntries > 0 && count > o.MaxEntries {
		return fmt.Errorf("%d entries of %d bytes would be past its limit", count, bytes)
	}
	return nil
}
