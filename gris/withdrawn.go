package gris

import (
	"math"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/internal/store"
)

// withdrawnRank lets any source's live entry take the place of a withdrawn one.
const withdrawnRank = math.MaxInt64 - 1

// withdrawn holds the entries that outstay their provider under a DeleteDelay.
type withdrawn struct {
	content *store.Source
	// batches is in order of withdrawal, and so of expiry.
	batches []withdrawal
	alarm   lease.Alarm
}

type withdrawal struct {
	entries []directory.Entry
	since   time.Time
	stay    lease.Lease
}

// withdraw starts the delay for each of the candidates that the provider no
// longer gives, and cancels it for each that it gives again. Call it with the
// publishing lock, before the entries leave the source's own content.
func (s *Source) withdraw(candidates []directory.Entry, given func(directory.DN) bool) {
	if s.options.DeleteDelay == 0 {
		return
	}
	isGiven := func(e directory.Entry) bool { return given(e.DN()) }
	w := &s.withdrawn
	visible, _ := s.sift(candidates)
	if gone := slices.DeleteFunc(slices.Clone(visible), isGiven); len(gone) > 0 {
		w.batches = append(w.batches, withdrawal{
			directory.WithUnknownState(s.gris.Schema(), gone), time.Now(), lease.Grant(s.options.DeleteDelay, 0),
		})
		s.publishWithdrawn()
	}
	for i := range w.batches {
		w.batches[i].entries = slices.DeleteFunc(w.batches[i].entries, isGiven)
	}
}

// publishWithdrawn drops what has expired or come back, and publishes the rest.
func (s *Source) publishWithdrawn() {
	w, now := &s.withdrawn, time.Now()
	w.batches = slices.DeleteFunc(w.batches, func(b withdrawal) bool { return len(b.entries) == 0 || b.stay.State(now) == lease.Ended })
	var entries []directory.Entry
	for _, batch := range w.batches {
		entries = append(entries, batch.entries...)
	}
	if w.alarm.Stop(); len(entries) > 0 && !s.gris.closed() {
		w.content.SetFreshness(time.Time{}, w.batches[0].since)
		w.alarm.Set(w.batches[0].stay, func() {
			s.publishing.Lock()
			defer s.publishing.Unlock()
			s.publishWithdrawn()
		})
	}
	w.content.Replace(entries)
}
