package gris

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// A findingSet holds findings without their lines.
type findingSet map[directory.Finding]bool

// logNew logs each finding when it appears, and not again for moving to another
// line. It takes the first findings of total, and returns the next call's set.
func (before findingSet) logNew(log *slog.Logger, findings []directory.Finding, total int) findingSet {
	logged := make(findingSet, len(findings))
	for _, finding := range findings {
		key := finding
		if key.Line = 0; !before[key] {
			log.Warn("fault in the data", "finding", finding.String())
		}
		logged[key] = true
	}
	if unlisted := total - len(findings); unlisted > 0 && !maps.Equal(logged, before) {
		log.Warn("more faults in the data than are listed", "unlisted", unlisted)
	}
	return logged
}

// logFindings needs the source's publishing lock.
func (s *Source) logFindings() {
	// Most changes leave the findings as they are, and comparing is cheap.
	if status := s.Status(); !slices.Equal(status.Findings, s.lastFindings) {
		s.logged, s.lastFindings = s.logged.logNew(s.log, status.Findings, status.FindingCount), status.Findings
	}
	signal(s.gris.published)
}

// logCollisions serves all sources, since one's run can hide another's entries.
// Finding the collisions costs as much for one source as for all, so it rests
// enough to take a hundredth of a core, however many sources run.
func (g *GRIS) logCollisions() {
	var logged map[*Source]findingSet
	for {
		select {
		case <-g.published:
		case <-g.life.Done():
			return
		}
		started := time.Now()
		collisions, next := g.store.Findings(), map[*Source]findingSet{}
		rest := 100 * time.Since(started)
		for _, s := range g.list() {
			if hidden := collisions[s.content]; len(hidden) > 0 {
				next[s] = logged[s].logNew(s.log, hidden[:min(len(hidden), g.options.MaxFindings)], len(hidden))
			}
		}
		logged = next
		select {
		case <-time.After(rest):
		case <-g.life.Done():
		}
	}
}
