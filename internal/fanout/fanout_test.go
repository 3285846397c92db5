package fanout_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/fanout"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

const deadline = 5 * time.Second

// target sends entries marked with its name at once, and ends after a delay.
func target(t *testing.T, name string, delay time.Duration, outcome error, dns ...string) fanout.Target {
	s := schema.New()
	var entries []directory.Entry
	for _, dn := range dns {
		entries = append(entries, searchtest.Entry(t, s, dn, "sn="+name))
	}
	return fanout.Target{Name: name, Deadline: deadline, Search: func(ctx context.Context, out directory.Sink) error {
		if err := out.Entries(entries); err != nil {
			return err
		}
		select {
		case <-time.After(delay):
			return outcome
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

func TestAskMergesInOrderAndNamesWhoIsMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		below := directory.Answer{Referrals: [][]string{{"ldap://elsewhere.invalid"}}, Gaps: []directory.Gap{{Source: "grandchild", Stale: true}}}
		var answer directory.Answer
		start := time.Now()
		err := fanout.Ask(t.Context(), []fanout.Target{
			target(t, "slow", 4*time.Second, nil, "cn=a", "cn=b"),
			target(t, "hung", time.Hour, nil, "cn=c"),
			target(t, "quick", 0, nil, "CN=B", "cn=d", "cn=d"),
			target(t, "broken", 4*time.Second, errors.New("connection reset"), "cn=e"),
			{Name: "index", Search: func(_ context.Context, out directory.Sink) error { return below.Replay(out) }},
			{Name: "untimed", Search: func(context.Context, directory.Sink) error { return context.DeadlineExceeded }},
		}, &answer)
		if err != nil || time.Since(start) != deadline {
			t.Errorf("error %v after %s", err, time.Since(start))
		}
		var got []string
		for _, entry := range answer.Found {
			got = append(got, entry.DN().String()+" "+entry.Value("sn"))
		}
		if diff := cmp.Diff([]string{"cn=a slow", "cn=b slow", "cn=c hung", "cn=d quick", "cn=e broken"}, got) +
			cmp.Diff(below.Referrals, answer.Referrals) + cmp.Diff([]directory.Gap{
			{Source: "hung", Reason: "no full answer within 5s"},
			{Source: "broken", Reason: "connection reset"},
			below.Gaps[0],
			{Source: "untimed", Reason: "context deadline exceeded"},
		}, answer.Gaps); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSlowReaderUsesUpNoDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := searchtest.Sink{OnEntries: func([]directory.Entry) error { time.Sleep(time.Minute); return nil }}
		err := fanout.Ask(t.Context(), []fanout.Target{target(t, "a", 0, nil, "cn=a"), target(t, "b", time.Second, nil, "cn=b")}, &out)
		if err != nil || len(out.Found) != 2 || len(out.Gaps) > 0 {
			t.Errorf("error %v, %d entries, gaps %v", err, len(out.Found), out.Gaps)
		}
	})
}

func TestAskStopsItsTargets(t *testing.T) {
	full := errors.New("the sink is full")
	for _, test := range []struct {
		refusal, want error
		after         time.Duration
	}{{full, full, 0}, {nil, context.DeadlineExceeded, time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start, out := time.Now(), searchtest.Sink{OnEntries: func([]directory.Entry) error { return test.refusal }}
			err := fanout.Ask(ctx, []fanout.Target{target(t, "quick", 0, nil, "cn=a"), target(t, "hung", time.Hour, nil)}, &out)
			if !errors.Is(err, test.want) || time.Since(start) != test.after {
				t.Errorf("got %v after %s, want %v after %s", err, time.Since(start), test.want, test.after)
			}
		})
	}
}

func TestEndlessAnswerIsCutOff(t *testing.T) {
	// Every item shares these bytes, so the limit is reached in little memory.
	large := strings.Repeat("x", 1<<20)
	entry := searchtest.Entry(t, schema.New(), "cn=a", "sn="+large)
	for name, item := range map[string]directory.Answer{
		"entries": {Found: []directory.Entry{entry}}, "referrals": {Referrals: [][]string{{large}}}, "gaps": {Gaps: []directory.Gap{{Reason: large}}},
	} {
		var answer directory.Answer
		err := fanout.Ask(t.Context(), []fanout.Target{{Name: name, Search: func(_ context.Context, out directory.Sink) (err error) {
			for i := 0; i < 3000 && err == nil; i++ {
				err = item.Replay(out)
			}
			return err
		}}}, &answer)
		if n := len(answer.Gaps); err != nil || n == 0 || answer.Gaps[n-1].Reason != "it sent more than the limit of 2 GB" {
			t.Errorf("endless %s: error %v and %d gaps", name, err, n)
		}
	}
}
