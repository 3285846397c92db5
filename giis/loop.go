package giis

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

// A gapRouter is the Sink through which an index that holds copies answers
// another index. Copies keep their gaps, so in a loop a gap would go round for
// ever, one more each time. It is marked with each index that passes it on, and
// never given back to one of them.
type gapRouter struct {
	directory.Sink
	id     string
	askers []string
}

func passedOnBy(id string) string { return "; via index " + id[:min(len(id), 8)] }

// Missing implements directory.Sink.
func (r gapRouter) Missing(gap directory.Gap) error {
	if slices.ContainsFunc(r.askers, func(id string) bool { return strings.Contains(gap.Reason, passedOnBy(id)) }) {
		return nil
	}
	gap.Reason += passedOnBy(r.id)
	return r.Sink.Missing(gap)
}
