// Package fanout asks many searchers at once and merges what they say. A
// target that fails or runs out of time never fails the answer: it is named in
// it, and whatever it had sent still counts.
package fanout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// maxAnswerBytes limits what one target may send for one search.
const maxAnswerBytes = 2 << 30

// A Target is one of the places to ask.
type Target struct {
	Name string
	// Deadline is how long the target has. Zero is as long as the caller has.
	Deadline time.Duration
	Search   func(ctx context.Context, out directory.Sink) error
}

// Ask searches all targets side by side and sends their answers to out in the
// targets' order. Where two have the same DN, the earlier target's entry wins.
//
// Answers are held until their turn, so a slow reader of out uses up nobody's
// deadline.
func Ask(ctx context.Context, targets []Target, out directory.Sink) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	answers := make([]chan *directory.Answer, len(targets))
	for i, target := range targets {
		answers[i] = make(chan *directory.Answer, 1)
		running.Go(func() { answers[i] <- target.ask(ctx) })
	}
	sent := map[string]struct{}{}
	for _, next := range answers {
		answer := <-next
		if err := ctx.Err(); err != nil {
			return err
		}
		fresh := answer.Found[:0]
		for _, entry := range answer.Found {
			before := len(sent)
			if sent[entry.DN().Key()] = struct{}{}; len(sent) > before {
				fresh = append(fresh, entry)
			}
		}
		answer.Found = fresh
		if err := answer.Replay(out); err != nil {
			return err
		}
	}
	return nil
}

func (t Target) ask(ctx context.Context) *directory.Answer {
	if t.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Deadline)
		defer cancel()
	}
	answer := new(boundedAnswer)
	err := t.Search(ctx, answer)
	if t.Deadline > 0 && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no full answer within %s", t.Deadline)
	}
	if err != nil {
		answer.Gaps = append(answer.Gaps, directory.Gap{Source: t.Name, Reason: err.Error()})
	}
	return &answer.Answer
}

type boundedAnswer struct {
	directory.Answer
	bytes int64
}

func (a *boundedAnswer) Entries(batch []directory.Entry) error {
	for _, entry := range batch {
		if err := a.spend(entry.Size()); err != nil {
			return err
		}
	}
	return a.Answer.Entries(batch)
}

func (a *boundedAnswer) Referral(urls []string) error {
	for _, url := range urls {
		if err := a.spend(len(url)); err != nil {
			return err
		}
	}
	return a.Answer.Referral(urls)
}

func (a *boundedAnswer) Missing(gap directory.Gap) error {
	if err := a.spend(len(gap.Source) + len(gap.Reason)); err != nil {
		return err
	}
	return a.Answer.Missing(gap)
}

func (a *boundedAnswer) spend(size int) error {
	// Even an empty item takes room in its list.
	const overhead = 32
	if a.bytes += int64(size) + overhead; a.bytes > maxAnswerBytes {
		return fmt.Errorf("it sent more than the limit of %d GB", maxAnswerBytes>>30)
	}
	return nil
}
