package gris_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

// A puppet is a Streamer whose steps the test gives it. An error ends the stream.
type puppet struct {
	*gris.Source
	rig      *rig
	steps    chan func(directory.Feed) error
	outcomes chan error
}

func (r *rig) addPuppet(options gris.SourceOptions) *puppet {
	p := &puppet{rig: r, steps: make(chan func(directory.Feed) error), outcomes: make(chan error)}
	options.Name, options.Streamer = "p", p
	p.Source = r.Add(options)
	return p
}

func (p *puppet) Stream(ctx context.Context, out directory.Feed) (err error) {
	for err == nil {
		select {
		case step := <-p.steps:
			err = step(out)
			p.outcomes <- err
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (p *puppet) do(step func(directory.Feed) error) error {
	p.steps <- step
	defer pass(0)
	return <-p.outcomes
}

func (p *puppet) end(err error) { _ = p.do(func(directory.Feed) error { return err }) }

// try commits words such as "a=OK", or "-a" for a removal.
func (p *puppet) try(whole bool, words ...string) error {
	return p.do(func(out directory.Feed) error {
		for _, word := range words {
			if name, removes := strings.CutPrefix(word, "-"); removes {
				out.Edition().Remove(searchtest.DN(p.rig.t, testSchema(), "cn="+name+",o=grid"))
				continue
			}
			name, state, _ := strings.Cut(word, "=")
			draft := directory.Draft{DN: "cn=" + name + ",o=grid"}
			draft.Add("objectClass", "extensibleObject")
			draft.Add("cn", name)
			draft.Add("GlueServiceStatus", state)
			if err := out.Edition().Put(&draft); err != nil {
				return err
			}
		}
		return out.Commit(whole)
	})
}

func (p *puppet) commit(whole bool, words ...string) {
	p.rig.t.Helper()
	if err := p.try(whole, words...); err != nil {
		p.rig.t.Fatal(err)
	}
}

var errLinkDown = errors.New("the link is down")

func TestAStreamerGivesItsWholeContentAndThenChanges(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{})
		p.commit(true, "a=OK", "b=OK", "c=OK")
		p.commit(false, "a=Warning", "-b", "d=OK", "-d", "-c", "c=Critical", "-never")
		r.expect("a=Warning c=Critical")
		status := p.Status()
		equal(t, "entries, added, modified, removed", [4]int{status.Entries, status.Added, status.Modified, status.Removed}, [4]int{2, 0, 2, 1})
		p.commit(true, "e=OK")
		pass(time.Hour)
		r.expect("e=OK")
	})
}

func TestABrokenStreamGoesStaleAndResumesWithinItsGrace(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{Grace: time.Minute})
		p.commit(true, "a=OK", "b=OK")
		p.end(errLinkDown)
		r.expect("a=Unknown b=Unknown stale:p")
		p.commit(false, "b=Warning")
		pass(time.Hour)
		r.expect("a=OK b=Warning")

		p.end(errLinkDown)
		pass(time.Minute)
		r.expect("missing:p")
		equal(t, "changes to nothing", errors.Is(p.try(false, "b=OK"), directory.ErrNothingToChange), true)
		p.commit(true, "c=OK")
		r.expect("c=OK")
	})
}

func TestTheProviderRunsWhileStreamingIsUnsupported(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		polled := &fake{script: gives("polled=OK")}
		p := r.addPuppet(gris.SourceOptions{Provider: polled})
		p.end(errors.ErrUnsupported)
		r.expect("polled=OK")
		p.commit(true, "pushed=OK")
		r.expect("pushed=OK")
		equal(t, "polls", polled.runCount(), 1)
	})
}

func TestChangesAreSifted(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{Sift: func(entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
			return slices.DeleteFunc(slices.Clone(entries), func(e directory.Entry) bool {
				hidden := e.Value("GlueServiceStatus") == "Critical"
				if hidden {
					report(directory.Finding{DN: e.DN().String(), Cause: "hidden"})
				}
				return hidden
			})
		}})
		p.commit(true, "a=OK", "b=Critical", "c=Critical")
		p.commit(false, "a=Critical", "b=OK")
		r.expect("b=OK")
		equal(t, "entries", p.Status().Entries, 1)
		equal(t, "findings", p.Status().FindingCount, 2)
	})
}

func TestARemovalWaitsForTheDeleteDelay(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{DeleteDelay: time.Minute})
		p.commit(true, "a=OK", "b=OK")
		p.commit(false, "-a", "-b")
		r.expect("a=Unknown b=Unknown")
		p.commit(false, "b=Warning")
		pass(time.Minute)
		r.expect("b=Warning")
	})
}

func TestChangesPastALimitAreNotPublished(t *testing.T) {
	for name, options := range map[string]gris.SourceOptions{"entries": {MaxEntries: 2}, "bytes": {MaxBytes: 3000}} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, r *rig) {
				p, large := r.addPuppet(options), "="+strings.Repeat("x", 1000)
				p.commit(true, "a"+large, "b"+large)
				p.commit(false, "-a", "b"+large, "c"+large)
				equal(t, "refused", p.try(false, "d"+large) != nil, true)
				r.expect("b=Unknown c=Unknown stale:p")
			})
		})
	}
}

func TestAFindingLastsUntilItsEntryIsMended(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p := r.addPuppet(gris.SourceOptions{})
		p.commit(true, "a=\xff", "b=\xff")
		p.commit(false, "c=OK")
		equal(t, "findings", p.Status().FindingCount, 2)
		p.commit(false, "a=OK")
		equal(t, "findings after mending", p.Status().FindingCount, 1)
		p.commit(false, "-b")
		equal(t, "findings after removing", p.Status().FindingCount, 0)
		equal(t, "warnings", r.timesLogged("fault in the data"), 2)
	})
}
