package gris

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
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
	FindingCount int                 `json:"findingCount"`
	Findings     []directory.Finding `json:"findings,omitempty"`
	Gaps         []directory.Gap     `json:"gaps,omitempty"`
}

// Status describes every source, in the order that they were added. Its
// findings include the entries that another source's hide.
func (g *GRIS) Status() []Status {
	collisions := g.store.Collisions()
	statuses := []Status{}
	for _, source := range g.list() {
		status, hidden := source.Status(), collisions[source.content]
		status.FindingCount += len(hidden)
		status.Findings = slices.Concat(status.Findings, hidden[:min(len(hidden), maxFindings)])
		statuses = append(statuses, status)
	}
	return statuses
}

// Status describes the source.
func (s *Source) Status() Status { return s.state.Load().status }

func (s *Source) logSuccess(before *state, now *Status) {
	level := slog.LevelDebug
	if before.status.State != Fresh {
		level = slog.LevelInfo
	}
	s.log.Log(context.Background(), level, "the source answered", "entries", now.Entries,
		"added", now.Added, "modified", now.Modified, "removed", now.Removed, "took", now.Took.Round(time.Microsecond))

	// A finding is logged when it appears, and not again for moving to another line.
	known := make(map[directory.Finding]bool, len(before.status.Findings))
	for _, finding := range before.status.Findings {
		finding.Line = 0
		known[finding] = true
	}
	for _, finding := range now.Findings {
		key := finding
		if key.Line = 0; !known[key] {
			s.log.Warn("fault in the data", "finding", finding.String())
		}
	}
	if unlisted := now.FindingCount - len(now.Findings); unlisted > 0 && now.FindingCount != before.status.FindingCount {
		s.log.Warn("more faults in the data than are listed", "unlisted", unlisted)
	}
}
