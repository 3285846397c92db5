package giis

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

// A gapRouter passes gaps from an index that holds copies to another index. Copies
// keep their gaps, so in a loop a gap would go round for ever, one more each time.
// It is marked with each index that passes it on, and never given back to one.
type gapRouter struct {
	id     string
	askers []string
}

func passedOnBy(id string) string { return "; via index " + id[:min(len(id), 8)] }

func (r gapRouter) route(gaps ...directory.Gap) (routed []directory.Gap) {
	for _, gap := range gaps {
		if !slices.ContainsFunc(r.askers, func(id string) bool { return strings.Contains(gap.Reason, passedOnBy(id)) }) {
			gap.Reason += passedOnBy(r.id)
			routed = append(routed, gap)
		}
	}
	return routed
}

type routedSink struct {
	directory.Sink
	gapRouter
}

func (r routedSink) Missing(gap directory.Gap) error {
	return (&directory.Answer{Gaps: r.route(gap)}).Replay(r.Sink)
}

type routedChangeSink struct {
	directory.ChangeSink
	gapRouter
}

func (r routedChangeSink) Checkpoint(c directory.Checkpoint) error {
	c.Gaps = r.route(c.Gaps...)
	return r.ChangeSink.Checkpoint(c)
}
