package gris

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/store"
)

// State sums up a source.
type State string

// The states of a source.
const (
	// Idle means that no search has needed the source yet.
	Idle State = "idle"
	// Loading means that the first run has not ended.
	Loading State = "loading"
	// Fresh means that the last run succeeded.
	Fresh State = "ok"
	// Stale means that the last run failed, and older output is served.
	Stale State = "stale"
	// Failed means that the last run failed, and nothing is served.
	Failed State = "failed"
)

// Status describes a source.
type Status struct {
	Name    string `json:"name"`
	State   State  `json:"state"`
	Entries int    `json:"entries"`
	// Refreshed is when the last good run ended.
	Refreshed time.Time `json:"refreshed,omitzero"`
	// Took is the length of the last run, and Error why it failed.
	Took  time.Duration `json:"tookNanoseconds"`
	Error string        `json:"error,omitempty"`

	Runs     int `json:"runs"`
	Failures int `json:"failures"`

	// The rest is about the last good run. Findings holds the first of the
	// FindingCount findings.
	Added        int                 `json:"added"`
	Modified     int                 `json:"modified"`
	Removed      int                 `json:"removed"`
	Dropped      int                 `json:"dropped"`
	FindingCount int                 `json:"findingCount"`
	Findings     []directory.Finding `json:"findings,omitempty"`
	Gaps         []directory.Gap     `json:"gaps,omitempty"`
}

// Status describes every source, in the order that they were added. Its
// findings include the entries that another source's hide.
func (g *GRIS) Status() []Status {
	collisions := g.store.Findings()
	statuses := []Status{}
	for _, source := range g.list() {
		statuses = append(statuses, source.statusWith(collisions))
	}
	return statuses
}

func (s *Source) statusWith(collisions map[*store.Source][]directory.Finding) Status {
	status, hidden := s.Status(), collisions[s.content]
	status.FindingCount += len(hidden)
	status.Findings = slices.Concat(status.Findings, hidden[:min(len(hidden), s.gris.options.MaxFindings)])
	return status
}

// Status describes the source.
func (s *Source) Status() Status { return s.state.Load().fullStatus() }

func (st *state) fullStatus() Status {
	status := st.status
	if len(st.sifted) > 0 {
		status.Findings, status.FindingCount = slices.Concat(status.Findings, st.sifted), status.FindingCount+len(st.sifted)
	}
	return status
}

func (s *Source) logSuccess(before *state) {
	now, level := s.Status(), slog.LevelDebug
	if before.status.State != Fresh {
		level = slog.LevelInfo
	}
	s.log.Log(context.Background(), level, "the source answered", "entries", now.Entries,
		"added", now.Added, "modified", now.Modified, "removed", now.Removed, "took", now.Took.Round(time.Microsecond))
}
