package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// A replica applies what a subscription sends, and notes what makes no sense.
type replica struct {
	sub       directory.Subscription
	selection directory.Selection
	held      map[string]string
	// opening holds the changes before a connection's first checkpoint.
	opening  []directory.Change
	caughtUp bool
	wasWhole bool
	faults   []string
}

func (r *replica) text(e directory.Entry) (text string) {
	for a := range e.Attributes() {
		if r.selection.Includes(a.ID) {
			text += fmt.Sprint(a.ID, slices.Collect(a.Values()))
		}
	}
	return text
}

func (r *replica) Changes(batch []directory.Change) error {
	if !r.caughtUp {
		r.opening = append(r.opening, batch...)
		return nil
	}
	for _, c := range batch {
		dn, text := c.Entry.DN().String(), r.text(c.Entry)
		old, has := r.held[dn]
		if has == (c.Kind == directory.Added) || c.Kind == directory.Modified && old == text {
			r.faults = append(r.faults, fmt.Sprint(dn, " was needlessly ", c.Kind))
		}
		if r.held[dn] = text; c.Kind == directory.Removed {
			delete(r.held, dn)
		}
	}
	return nil
}

func (r *replica) Checkpoint(c directory.Checkpoint) error {
	if r.sub.Cookie = c.Cookie; r.caughtUp {
		return nil
	}
	if r.caughtUp, r.wasWhole = true, c.Whole; c.Whole {
		r.held = map[string]string{}
	}
	return r.Changes(r.opening)
}

// connect returns once the replica has caught up.
func (r *replica) connect(t *rapid.T, s *Store) (disconnect func()) {
	ctx, cancel := context.WithCancel(context.Background())
	sub, ended := r.sub, make(chan error, 1)
	r.opening, r.caughtUp = nil, false
	go func() { ended <- s.Watch(ctx, &sub, noGaps, r) }()
	settle()
	return func() {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

// readsUnsteady is true of the filters that a subscription refuses, or that a
// search judges by whether an attribute is in use.
func readsUnsteady(f directory.Filter) bool {
	return f.Attribute == "hasSubordinates" || f.Attribute == "untypedRare" || slices.ContainsFunc(f.Terms, readsUnsteady)
}

func TestASubscriberEndsEqualToASearch(t *testing.T) {
	searchtest.FixSeed()
	s, exercised := schema.New(), map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) { followRandomChanges(t, s, exercised) })
	})
	if !exercised["resumed"] || !exercised["reloaded"] {
		t.Errorf("only %v was exercised", slices.Collect(maps.Keys(exercised)))
	}
}

func followRandomChanges(t *rapid.T, s *schema.Schema, exercised map[string]bool) {
	x, r := newTrial(s), new(replica)
	r.sub.Query = directory.Query{
		Base:  searchtest.DN(t, s, allDNs()[rapid.SampledFrom([]int{0, 0, 1, 8}).Draw(t, "base")]),
		Scope: rapid.SampledFrom([]directory.Scope{2, 2, 3, 1, 0}).Draw(t, "scope"),
		Attributes: rapid.SampledFrom([][]string{
			nil, {"cn"}, {"name", "gidNumber"}, {"sn", "entryUUID"}, {"*", "gridinfoSource"},
		}).Draw(t, "attributes"),
	}
	if filter := drawFilter(t, 2); !readsUnsteady(filter) {
		r.sub.Filter = filter
	}
	r.selection = directory.Select(s, r.sub.Attributes)
	anchor, ticks := x.store.NewSource("anchor", 9), 0
	touchAnchor := func() {
		ticks++
		anchor.Replace([]directory.Entry{searchtest.Entry(t, s, r.sub.Base.String(), "objectClass=device", fmt.Sprint("cn=", ticks))})
	}
	touchAnchor()
	x.change(t)
	disconnect := r.connect(t, x.store)
	defer func() { disconnect() }()
	for range 4 {
		outage := rapid.SampledFrom([]time.Duration{0, time.Second, 2 * maxFeedAge}).Draw(t, "outage")
		if outage > 0 {
			disconnect()
			disconnect = func() {}
		}
		if x.change(t); outage > 0 {
			time.Sleep(outage)
			touchAnchor()
			disconnect = r.connect(t, x.store)
			exercised[map[bool]string{true: "reloaded", false: "resumed"}[r.wasWhole]] = true
		}
		settle()
		var answer directory.Answer
		err := x.store.Search(context.Background(), &r.sub.Query, &answer)
		want := map[string]string{}
		for _, entry := range answer.Found {
			want[entry.DN().String()] = r.text(entry)
		}
		if err != nil || !maps.Equal(want, r.held) || len(r.faults) > 0 {
			t.Fatalf("%s: error %v, faults %q\n%s", r.sub.Filter, err, r.faults, cmp.Diff(want, r.held))
		}
	}
}
