package lease

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct {
			lease Lease
			after time.Duration
			want  State
		}{
			{Grant(10, 20), 9, Valid},
			{Grant(10, 20), 10, Stale},
			{Grant(10, 20), 19, Stale},
			{Grant(10, 20), 20, Ended},
			{Grant(10, 5), 9, Valid},
			{Grant(10, 5), 10, Ended},
			{Grant(0, 0), 0, Ended},
			{Lease{}, 0, Ended},
		} {
			if got := test.lease.State(time.Now().Add(test.after)); got != test.want {
				t.Errorf("%v after %s is in state %d, want %d", test.lease, test.after, got, test.want)
			}
		}
	})
}

func TestAlarmRingsForItsLatestLeaseOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var alarm Alarm
		start, rings := time.Now(), make(chan time.Duration, 10)
		ring := func() { rings <- time.Since(start) }
		alarm.Set(Grant(time.Second, 2*time.Second), ring)
		alarm.Set(Grant(time.Minute, time.Hour), ring)
		if got := []time.Duration{<-rings, <-rings}; !slices.Equal(got, []time.Duration{time.Minute, time.Hour}) {
			t.Errorf("rang after %v", got)
		}
		alarm.Set(Grant(time.Second, time.Minute), ring)
		alarm.Stop()
		if time.Sleep(time.Hour); len(rings) > 0 {
			t.Error("a stopped alarm rang")
		}
	})
}

func TestRenewalBacksOffWithJitter(t *testing.T) {
	const period = 30 * time.Second
	for failures, most := range map[int]time.Duration{0: period, 1: firstRetry, 2: 2 * firstRetry, 7: 16 * time.Second, 8: period, 1 << 30: period} {
		var pauses []time.Duration
		for range 200 {
			pauses = append(pauses, Renewal(period, failures))
		}
		if low, high := slices.Min(pauses), slices.Max(pauses); low < most*9/10 || high > most || high-low < most/20 {
			t.Errorf("after %d failures: from %s to %s, want a spread over the last tenth of %s", failures, low, high, most)
		}
	}
}

func TestRenew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const period = time.Minute
		down := errors.New("down")
		outcomes := []error{nil, down, down, down, nil, down, nil}
		pauses := []time.Duration{0, period, firstRetry, 2 * firstRetry, 4 * firstRetry, period, firstRetry}
		last, attempts := time.Now(), 0
		Renew(t.Context(), period, func() (bool, error) {
			if got, want := time.Since(last), pauses[attempts]; got > want || got < want*9/10 {
				t.Errorf("attempt %d began %s after the one before, want about %s", attempts, got, want)
			}
			last = time.Now()
			// The time that an attempt takes must not delay the next.
			time.Sleep(firstRetry / 2)
			attempts++
			return attempts == len(outcomes), outcomes[attempts-1]
		})
		if attempts != len(outcomes) {
			t.Errorf("%d attempts, want %d", attempts, len(outcomes))
		}
	})
}

func TestRenewEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		start, attempts := time.Now(), 0
		Renew(ctx, time.Minute, func() (bool, error) { attempts++; return false, nil })
		if attempts != 2 || time.Since(start) != 90*time.Second {
			t.Errorf("%d attempts in %s", attempts, time.Since(start))
		}
	})
}
