package gris_test

import (
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/gris"
)

func TestAFindingIsLoggedOnceWhileItLasts(t *testing.T) {
	const faulty = "dn: cn=f,o=grid\nobjectClass: extensibleObject\ncn: f\nuidNumber: twelve\n\n"
	onFakeClock(t, func(t *testing.T, r *rig) {
		p, _ := r.add("p", script{}, gris.SourceOptions{})
		good := gives("a=OK").text
		for _, step := range []struct {
			text             string
			findings, logged int
		}{{faulty + good, 1, 1}, {good + faulty, 1, 1}, {good, 0, 1}, {good + faulty, 1, 2}} {
			p.set(script{text: step.text})
			pass(gris.DefaultTTL)
			r.expect("a=OK")
			equal(t, "findings", r.Status()[0].FindingCount, step.findings)
			equal(t, "times logged", r.timesLogged("twelve"), step.logged)
		}
	})
}

func TestTheLowestRankWinsAndTheLoserIsTold(t *testing.T) {
	onFakeClock(t, func(t *testing.T, r *rig) {
		// The loser runs first and not again, so its own run cannot tell.
		r.add("loser", gives("a=Second", "same=OK"), gris.SourceOptions{Rank: 2, TTL: 24 * time.Hour})
		r.expect("a=Second same=OK")
		_, winner := r.add("winner", gives("a=First", "same=OK"), gris.SourceOptions{Rank: 1, Background: true})
		pass(time.Hour)
		r.expect("a=First same=OK")
		equal(t, "the loser's findings", r.Status()[0].FindingCount, 1)
		equal(t, "the winner's findings", r.Status()[1].FindingCount, 0)
		equal(t, "times logged", r.timesLogged("winner has this DN too"), 1)
		winner.Remove()
		r.expect("a=Second same=OK")
	})
}
