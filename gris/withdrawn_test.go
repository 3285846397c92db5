package gris_test

import (
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/gris"
)

func TestDeleteDelay(t *testing.T) {
	delayed := gris.SourceOptions{DeleteDelay: time.Hour}
	for name, test := range map[string]func(*rig, *fake){
		"withdrawn": func(r *rig, _ *fake) {
			pass(time.Hour - 1)
			r.expect("a=OK b=Unknown")
			pass(1)
			r.expect("a=OK")
		},
		"comes back, and starts a whole delay when it goes again": func(r *rig, p *fake) {
			p.set(gives("a=OK", "b=Back"))
			pass(30 * time.Minute)
			r.expect("a=OK b=Back")
			p.set(gives("a=OK"))
			pass(gris.DefaultTTL)
			r.expect("a=OK b=Unknown")
			pass(time.Hour - 1)
			r.expect("a=OK b=Unknown")
			pass(1)
			r.expect("a=OK")
		},
		"moves to another source": func(r *rig, _ *fake) {
			r.add("q", gives("b=Moved"), gris.SourceOptions{Rank: 9})
			r.expect("a=OK b=Moved")
			pass(2 * time.Hour)
			r.expect("a=OK b=Moved")
			equal(r.t, "collisions", r.timesLogged("entry hidden"), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(_ *testing.T, r *rig) {
				p, _ := r.add("p", gives("a=OK", "b=OK"), delayed)
				r.expect("a=OK b=OK")
				p.set(gives("a=OK"))
				pass(gris.DefaultTTL)
				r.expect("a=OK b=Unknown")
				test(r, p)
			})
		})
	}
}

func TestARemovedSourceKeepsItsEntriesForItsDelay(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		_, delayed := r.add("p", gives("a=OK"), gris.SourceOptions{DeleteDelay: time.Hour})
		_, plain := r.add("q", gives("b=OK"), gris.SourceOptions{})
		r.expect("a=OK b=OK")
		delayed.Remove()
		plain.Remove()
		r.expect("a=Unknown")
		equal(t, "sources", len(r.Status()), 0)
		pass(time.Hour)
		r.expect("code:32")
	})
}

func TestCloseStopsTheAlarmOfARemovedSource(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		_, source := r.add("p", gives("a=OK"), gris.SourceOptions{DeleteDelay: time.Hour})
		r.expect("a=OK")
		source.Remove()
		pass(time.Minute)
		r.Close()
		pass(2 * time.Hour)
		equal(t, "entries", r.Len(), 2)
	})
}
