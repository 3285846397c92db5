package lease

import (
	"context"
	"math/rand/v2"
	"time"
)

const firstRetry = 250 * time.Millisecond

// Renewal returns how long to wait before the next renewal: the period after a
// success, and after failures a pause that doubles up to the period. Up to a
// tenth is taken off at random, so that many renewers drift apart and none is
// late.
func Renewal(period time.Duration, failures int) time.Duration {
	if failures > 0 {
		period = min(period, firstRetry<<min(failures-1, 20))
	}
	return period - rand.N(period/10+1)
}

// Renew calls attempt at once and then as Renewal says, until it returns done
// or ctx ends.
func Renew(ctx context.Context, period time.Duration, attempt func() (done bool, err error)) {
	for failures := 0; ctx.Err() == nil; {
		started := time.Now()
		done, err := attempt()
		if done {
			return
		}
		if failures++; err == nil {
			failures = 0
		}
		select {
		case <-time.After(Renewal(period, failures) - time.Since(started)):
		case <-ctx.Done():
		}
	}
}
