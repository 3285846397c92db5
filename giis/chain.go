package giis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/fanout"
	"github.com/gridinfo/gridinfo/internal/lease"
)

// chain answers from the local entries and the children together.
func (c *Children) chain(ctx context.Context, q *directory.Query, out directory.Sink) error {
	roster := c.current.Load()
	base := baseLookup{}
	targets := []fanout.Target{{Name: "this server", Search: func(ctx context.Context, out directory.Sink) error {
		return base.note(c.gris.Search(ctx, q, out))
	}}}
	for _, m := range roster.members {
		asked, concerned := m.translate(q)
		if !concerned || roster.trespasses(m, q.Base) {
			continue
		}
		// A child in which the base lies must be asked whether that exists.
		baseIsLocal := m.Mount.Within(q.Base) && (m.Merged || !m.Mount.Equal(q.Base))
		if baseIsLocal && !m.summary.MayMatch(c.gris.Schema(), &q.Filter) {
			continue
		}
		deadline := q.Wait(m.Deadline)
		asked.Patience, asked.Via = directory.PatienceWithin(deadline), append(slices.Clip(q.Via), c.id)
		targets = append(targets, fanout.Target{
			Name: m.Name, Deadline: deadline,
			Search: func(ctx context.Context, out directory.Sink) error {
				relay := newRelay(c.gris.Schema(), roster, m, q, &asked, out)
				return base.note(relay.outcome(m.search(ctx, &asked, relay)))
			},
		})
	}
	if q.Explain != nil {
		// Targets run side by side, so only the local one may write to the plan.
		q.Explain(fmt.Sprintf("chained to %d of %d children; the local plan:", len(targets)-1, len(roster.members)))
	}
	if len(targets) == 1 {
		return c.gris.Search(ctx, q, out)
	}
	if err := fanout.Ask(ctx, targets, out); err != nil {
		return err
	}
	return base.result()
}

// baseLookup works out whether a chained search's base exists anywhere.
type baseLookup struct {
	mu       sync.Mutex
	possible bool
	matched  string
}

// note takes one target's result, and returns it unless it is NoSuchObject.
func (b *baseLookup) note(err error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	result := directory.ResultOf(err)
	if result.Code != directory.NoSuchObject {
		b.possible = true
		return err
	}
	if len(result.MatchedDN) > len(b.matched) {
		b.matched = result.MatchedDN
	}
	return nil
}

func (b *baseLookup) result() error {
	if b.possible {
		return nil
	}
	return &directory.Error{Code: directory.NoSuchObject, MatchedDN: b.matched}
}

var errSilent = errors.New("it has stopped answering, and is left out until it answers a probe")

func (m *member) search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	if m.silent.Load() {
		return errSilent
	}
	err := m.client.Search(ctx, q, out)
	switch directory.ResultOf(err).Code {
	case directory.Success, directory.NoSuchObject, directory.SizeLimitExceeded, directory.Referral:
		m.failure.Store(nil)
	default:
		if !errors.Is(err, context.Canceled) {
			m.failure.Store(&err)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		select {
		case m.probe <- struct{}{}:
		default:
		}
	}
	return err
}

// watchSilence probes a child that has missed a deadline. If it misses a probe
// too, searches stop waiting for it, so that it does not slow them all.
func (m *member) watchSilence(ctx context.Context) {
	for {
		select {
		case <-m.probe:
		case <-ctx.Done():
			return
		}
		lease.Renew(ctx, m.Deadline, func() (bool, error) {
			ctx, cancel := context.WithTimeout(ctx, m.Deadline)
			defer cancel()
			rootDSE := directory.Query{Attributes: []string{"1.1"}, Patience: directory.PatienceWithin(m.Deadline)}
			err := m.client.Search(ctx, &rootDSE, new(directory.Answer))
			m.silent.Store(errors.Is(err, context.DeadlineExceeded))
			return !m.silent.Load(), nil
		})
	}
}
