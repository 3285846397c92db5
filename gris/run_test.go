package gris_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
)

var broken = script{text: services("o=grid", "half=OK"), err: errors.New("broken")}

func TestAFailedSourceGoesStaleThenEmptyThenRecovers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		p, source := r.add("p", gives("a=OK"), gris.SourceOptions{Grace: time.Hour, Namespace: r.namespace("o=grid")})
		r.expect("a=OK")
		p.set(broken)
		pass(gris.DefaultTTL)
		r.expect("a=Unknown stale:p")
		equal(t, "state", source.Status().State, gris.Stale)
		pass(time.Hour - 1)
		r.expect("a=Unknown stale:p")
		pass(1)
		r.expect("missing:p")
		equal(t, "state", source.Status().State, gris.Failed)
		equal(t, "warnings", r.timesLogged("the source failed"), 1)
		p.set(gives("a=OK"))
		pass(gris.DefaultTTL)
		r.expect("a=OK")
		equal(t, "error", source.Status().Error, "")
	})
}

func TestRecoveryEndsTheGracePeriod(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		p, _ := r.add("p", gives("a=OK"), gris.SourceOptions{Background: true})
		r.expect("a=OK")
		p.set(broken)
		pass(gris.DefaultTTL)
		r.expect("a=Unknown stale:p")
		p.set(gives("a=OK"))
		pass(gris.DefaultGrace)
		r.expect("a=OK")
	})
}

func TestSearchesWaitOnlyOnceForAProviderThatHangs(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		_, source := r.add("p", gives("a=OK").after(time.Hour), gris.SourceOptions{Timeout: 5 * time.Second})
		r.add("q", gives("b=OK"), gris.SourceOptions{})
		r.expectAfter(5*time.Second, "b=OK missing:p")
		equal(t, "error", source.Status().Error, "no answer within 5s")
		pass(time.Minute)
		r.expectAfter(0, "b=OK missing:p")
	})
}

func TestAProviderThatIgnoresItsTimeLimitDoesNotLookAlive(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		var runs atomic.Int32
		healthy, unstick := &fake{script: gives("a=OK")}, make(chan struct{})
		r.Add(gris.SourceOptions{Name: "p", Background: true, Provider: gris.ProviderFunc(func(ctx context.Context, out *directory.Edition) error {
			if runs.Add(1) == 2 {
				<-unstick
				return nil
			}
			return healthy.Provide(ctx, out)
		})})
		r.expect("a=OK")
		pass(5 * time.Minute)
		r.expect("a=Unknown stale:p")
		equal(t, "runs", runs.Load(), 2)
		close(unstick)
		pass(time.Second)
		r.expect("a=OK")
	})
}

func TestOutputLimits(t *testing.T) {
	for _, options := range []gris.SourceOptions{{MaxEntries: 2}, {MaxBytes: 500}} {
		onFakeClock(t, func(t *testing.T, r *rig) {
			p, source := r.add("p", gives("a=OK"), options)
			r.expect("a=OK")
			p.set(gives("a=OK", "b=OK", "c="+strings.Repeat("x", 500)))
			pass(gris.DefaultTTL)
			r.expect("a=Unknown stale:p")
			equal(t, "the error names the limit", strings.Contains(source.Status().Error, "limit"), true)
		})
	}
}

func TestAPanicCostsOnlyItsSource(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.Add(gris.SourceOptions{Name: "p", Provider: gris.ProviderFunc(func(context.Context, *directory.Edition) error { panic("oops") })})
		r.add("q", gives("b=OK"), gris.SourceOptions{})
		r.expect("b=OK missing:p")
		equal(t, "panics logged", r.timesLogged("panic=oops"), 1)
	})
}

func TestSearchesWaitOnlyForTheFirstBackgroundRun(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		p, _ := r.add("p", gives("a=OK").after(20*time.Second), gris.SourceOptions{Background: true})
		r.expectAfter(20*time.Second, "a=OK")
		p.set(gives("b=OK").after(20 * time.Second))
		pass(gris.DefaultTTL)
		r.expectAfter(0, "a=OK")
		pass(20 * time.Second)
		r.expectAfter(0, "b=OK")
	})
}

// A watcher reports a change for each nil, and gives up at an error.
type watcher struct {
	fake
	events chan error
}

func (w *watcher) Watch(ctx context.Context, changed func()) (err error) {
	for err == nil {
		changed()
		select {
		case err = <-w.events:
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func TestAWatcherRunsOnChangeAndIsPolledIfItCannotWatch(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, r *rig) {
		w := &watcher{fake{script: gives("a=OK")}, make(chan error)}
		r.Add(gris.SourceOptions{Name: "w", Provider: w})
		r.expect("a=OK")
		w.set(gives("b=OK"))
		pass(time.Hour)
		r.expect("a=OK")
		w.events <- nil
		pass(time.Second)
		r.expect("b=OK")
		w.events <- errors.New("no more watches")
		pass(time.Second)
		w.set(gives("c=OK"))
		pass(gris.DefaultTTL)
		r.expect("c=OK")
	})
}

func TestSettleWaitsForSourcesThatARunAdds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.Add(gris.SourceOptions{Name: "p", Provider: gris.ProviderFunc(func(context.Context, *directory.Edition) error {
			r.add("q", gives("a=OK").after(time.Second), gris.SourceOptions{})
			return nil
		})})
		equal(t, "the error", r.Settle(t.Context()), nil)
		equal(t, "entries", r.Len(), 2)
	})
}

func TestASearchAfterCloseDoesNotWait(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		r.add("p", gives("a=OK"), gris.SourceOptions{Namespace: r.namespace("o=grid")})
		r.Close()
		r.expectAfter(0, "missing:p")
		equal(t, "the error", r.Settle(t.Context()), nil)
	})
}

func TestCloseWaitsForARemovedSource(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		var returned atomic.Bool
		source := r.Add(gris.SourceOptions{Name: "p", Background: true, Provider: gris.ProviderFunc(func(ctx context.Context, _ *directory.Edition) error {
			<-ctx.Done()
			time.Sleep(time.Second)
			returned.Store(true)
			return nil
		})})
		pass(time.Second)
		source.Remove()
		r.Close()
		equal(t, "the provider has returned", returned.Load(), true)
	})
}
