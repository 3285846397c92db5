package gris_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

func TestConformance(t *testing.T) {
	searchtest.Run(t, func(t *testing.T, s *schema.Schema, entries []directory.Entry) directory.Searcher {
		g := gris.New(gris.Options{Schema: s, Logger: slog.New(slog.DiscardHandler)})
		t.Cleanup(g.Close)
		g.Add(gris.SourceOptions{Name: "site", Provider: gris.ProviderFunc(func(_ context.Context, out *directory.Edition) (err error) {
			for _, entry := range entries {
				draft := entry.Draft()
				err = errors.Join(err, out.Add(&draft))
			}
			return err
		})})
		return g
	})
}

func TestOutputHoldsForItsTTL(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p, source := r.add("p", gives("a=OK"), gris.SourceOptions{TTL: time.Minute})
		pass(time.Hour)
		equal(t, "state before any search", source.Status().State, gris.Idle)
		r.expect("a=OK")
		p.set(gives("b=OK"))
		pass(time.Minute - 1)
		r.expect("a=OK")
		pass(1)
		r.expect("b=OK")
		equal(t, "runs", p.runCount(), 2)
	})
}

func TestABurstOfSearchesCausesOneRun(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p, _ := r.add("p", gives("a=OK").after(time.Second), gris.SourceOptions{})
		var burst sync.WaitGroup
		for range 100 {
			burst.Go(func() { r.expect("a=OK") })
		}
		burst.Wait()
		pass(time.Hour)
		equal(t, "runs", p.runCount(), 1)
	})
}

func TestASearchWakesOnlyTheNamespacesThatItMeets(t *testing.T) {
	const east, west = "ou=east,o=grid", "ou=west,o=grid"
	for name, declared := range map[string]bool{"declared": true, "learned": false} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, r *rig) {
				add := func(root, service string) *fake {
					options := gris.SourceOptions{Namespace: []directory.DN{}}
					if declared {
						options.Namespace = r.namespace(root)
					}
					p, _ := r.add(root, script{text: services(root, service)}, options)
					return p
				}
				e, w := add(east, "e=OK"), add(west, "w=OK")
				r.expectOf(r.query(east), "e=OK")
				equal(t, "west has run", w.runCount() > 0, !declared)
				before := w.runCount()
				pass(time.Hour)
				r.expectOf(r.query(east), "e=OK")
				equal(t, "runs of east", e.runCount(), 2)
				equal(t, "runs of west", w.runCount(), before)
				r.expect("e=OK w=OK")
			})
		})
	}
}

func TestAMissingBaseWakesAProviderThatMayHaveMoved(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		p, _ := r.add("p", gives("a=OK"), gris.SourceOptions{})
		r.expectOf(r.query("o=new"), "code:32")
		p.set(script{text: services("o=new", "n=OK")})
		pass(gris.DefaultTTL)
		r.expectOf(r.query("o=new"), "n=OK")
	})
}

func TestALearnedNamespaceCoversManyRoots(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		var text string
		for i := range 30 {
			text += services(fmt.Sprintf("ou=%d,o=grid", i), "a=OK")
		}
		p, _ := r.add("p", script{text: text}, gris.SourceOptions{})
		for i := range 30 {
			r.expectOf(r.query(fmt.Sprintf("ou=%d,o=grid", i)), "a=OK")
			pass(gris.DefaultTTL)
		}
		equal(t, "runs", p.runCount(), 30)
	})
}

func TestSourcesRunSideBySide(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		r.add("p", gives("a=OK").after(2*time.Second), gris.SourceOptions{})
		r.add("q", gives("b=OK").after(3*time.Second), gris.SourceOptions{})
		r.expectAfter(3*time.Second, "a=OK b=OK")
	})
}

func TestWaitCountsFromTheStartOfTheRun(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		r.add("p", gives("a=OK").after(10*time.Second), gris.SourceOptions{Wait: time.Second, Namespace: r.namespace("o=grid")})
		r.expectAfter(time.Second, "missing:p")
		r.expectAfter(0, "missing:p")
		pass(9 * time.Second)
		r.expect("a=OK")
		pass(gris.DefaultTTL)
		r.expectAfter(time.Second, "a=OK stale:p")
	})
}

func TestPatienceIsSharedByAllSources(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.add("p", gives("a=OK").after(10*time.Second), gris.SourceOptions{})
		r.add("q", gives("b=OK").after(10*time.Second), gris.SourceOptions{})
		r.add("quick", gives("c=OK"), gris.SourceOptions{})
		q, started := r.query("o=grid"), time.Now()
		q.Patience = time.Second
		r.expectOf(q, "c=OK missing:p missing:q")
		equal(t, "the wait", time.Since(started), time.Second)
		r.expectAfter(9*time.Second, "a=OK b=OK c=OK")
	})
}

func TestAnAbandonedSearchLeavesTheRunGoing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.add("p", gives("a=OK").after(3*time.Second), gris.SourceOptions{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, "the error", r.Search(ctx, r.query("o=grid"), new(directory.Answer)), context.DeadlineExceeded)
		r.expectAfter(2*time.Second, "a=OK")
	})
}
