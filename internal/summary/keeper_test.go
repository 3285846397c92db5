package summary

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
)

// A pair is a server and an index that follows its summary.
type pair struct {
	t      *testing.T
	store  *store.Store
	source *store.Source
	keeper atomic.Pointer[Keeper]
	holder Holder
	// cut loses every message, and slow delays the server's first summary.
	cut, slow atomic.Bool
}

func paired(t *testing.T, test func(*testing.T, *pair)) {
	serverSchema()
	indexSchema()
	synctest.Test(t, func(t *testing.T) {
		p := &pair{t: t, store: store.New(serverSchema())}
		p.store.Gate = func(entries []directory.Entry) func() { return p.keeper.Load().Admit(entries) }
		p.source = p.store.NewSource("site", 1)
		p.restart()
		p.publish(p.source, "old")
		test(t, p)
	})
}

func (p *pair) restart() { p.keeper.Store(NewKeeper(serverSchema(), p.store.Entries)) }

func (p *pair) follow(fingerprint uint64) {
	go p.holder.Follow(p.t.Context(), fingerprint, func(ctx context.Context, _, request string) (answer string, err error) {
		if !p.cut.Load() {
			answer, err = p.keeper.Load().Answer(ctx, request, func() error {
				if p.slow.Load() {
					<-ctx.Done()
				}
				return ctx.Err()
			})
		}
		if p.cut.Load() {
			<-ctx.Done()
			return "", ctx.Err()
		}
		return answer, err
	})
	synctest.Wait()
}

// publish returns how long it was held back.
func (p *pair) publish(source *store.Source, surname string) time.Duration {
	started := time.Now()
	source.Replace([]directory.Entry{searchtest.Entry(p.t, serverSchema(), "cn=a,o=grid", "objectClass=person", "cn=a", "sn="+surname)})
	return time.Since(started)
}

func (p *pair) expect(filter string, want bool) {
	p.t.Helper()
	q := searchtest.Query(p.t, indexSchema(), "o=grid", directory.ScopeSubtree, filter)
	if got := p.holder.MayMatch(indexSchema(), &q.Filter); got != want {
		p.t.Errorf("MayMatch%s is %t", filter, got)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestANewValueMakesItsAttributeUnstableForAWhile(t *testing.T) {
	paired(t, func(t *testing.T, p *pair) {
		p.expect("(sn=new)", true)
		p.follow(Fingerprint(indexSchema()))
		pass(time.Minute)
		p.expect("(sn=new)", false)
		if waited := p.publish(p.source, "new"); waited > 0 {
			t.Errorf("a holder that answers held a change back for %s", waited)
		}
		p.expect("(sn=new)", true)
		p.expect("(sn=other)", true)
		p.expect("(cn=other)", false)
		pass(3 * rebuildInterval)
		p.expect("(sn=new)", true)
		p.expect("(|(sn=other)(sn=old))", false)
	})
}

func TestAHolderThatIsCutOffDelaysANewValueUntilItsLeaseEnds(t *testing.T) {
	paired(t, func(t *testing.T, p *pair) {
		p.follow(Fingerprint(indexSchema()))
		pass(time.Second)
		p.cut.Store(true)
		if waited := p.publish(p.source, "old"); waited > 0 {
			t.Errorf("a known value waited %s", waited)
		}
		if waited := p.publish(p.source, "new"); waited < leaseTime-time.Second || waited > leaseTime {
			t.Errorf("a new value waited %s", waited)
		}
		p.expect("(sn=new)", true)
	})
}

func TestASummaryCoversWhatARemovalReveals(t *testing.T) {
	paired(t, func(_ *testing.T, p *pair) {
		p.publish(p.store.NewSource("second", 2), "hidden")
		p.follow(Fingerprint(indexSchema()))
		p.source.Replace(nil)
		p.expect("(sn=hidden)", true)
		p.expect("(sn=other)", false)
	})
}

func TestASummaryIsDroppedAsSoonAsARestartedServerIsAsked(t *testing.T) {
	paired(t, func(_ *testing.T, p *pair) {
		p.follow(Fingerprint(indexSchema()))
		p.slow.Store(true)
		p.restart()
		p.publish(p.source, "new")
		pass(holdTime)
		p.expect("(sn=new)", true)
		p.slow.Store(false)
		pass(retryLimit)
		p.expect("(sn=new)", true)
		p.expect("(sn=old)", false)
	})
}

func TestAHolderWithAnotherSchemaPrunesNothingAndDelaysNothing(t *testing.T) {
	paired(t, func(t *testing.T, p *pair) {
		p.follow(1)
		p.expect("(sn=other)", true)
		if waited := p.publish(p.source, "new"); waited > 0 {
			t.Errorf("a change waited %s", waited)
		}
	})
}

func TestLapsedHoldersMakeRoom(t *testing.T) {
	paired(t, func(t *testing.T, p *pair) {
		ask := func(i int) directory.Code {
			_, err := p.keeper.Load().Answer(t.Context(), fmt.Sprint("index", i, " 0"), func() error { return nil })
			return directory.ResultOf(err).Code
		}
		for i := range maxHolders {
			ask(i)
		}
		if code := ask(maxHolders); code != directory.Busy {
			t.Errorf("one too many got %v", code)
		}
		pass(leaseTime)
		if code := ask(maxHolders); code != directory.Success {
			t.Errorf("after the leases ended it got %v", code)
		}
	})
}
