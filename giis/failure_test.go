package giis_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
)

func refuse(context.Context, *directory.Query, directory.Sink) error {
	return directory.Errorf(directory.Unavailable, "closed for repairs")
}

func TestADeadChildIsNamedAndItsCopyGoesStale(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		dying := leaf(t, east, "cn=a:OK")
		x := indexAt(t, top, giis.Options{Mode: mode, Poll: often, Membership: fixed(dying, leaf(t, west, "cn=b:OK"))})
		x.expect("cn=a,east:OK", "cn=b,west:OK")
		dying.stop()
		if mode == giis.Chain {
			x.await("cn=b,west:OK", gapWord(dying.URL, false))
		} else {
			x.await("cn=a,east:Unknown", "cn=b,west:OK", gapWord(dying.URL, true))
		}
	})
}

func TestAChildThatRefusesIsNamedUntilItRecovers(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		child := leaf(t, east, "cn=a:OK")
		child.answerWith(refuse)
		x := indexAt(t, top, giis.Options{Mode: mode, Poll: often, Membership: fixed(child)})
		x.expect(gapWord(child.URL, false))
		if status := x.Status(); !strings.Contains(status[0].Error, "closed for repairs") {
			t.Errorf("the status %+v lacks the error", status)
		}
		answer, result := x.ask(x.query("cn=a,Mds-Vo-name=east,"+top, directory.ScopeBase, "(cn=*)"))
		if result.Code != directory.Success || len(answer.Gaps) != 1 {
			t.Errorf("a base at the child gave %v and gaps %v, want a success with a gap", result.Code, answer.Gaps)
		}
		child.instead.Store(nil)
		x.await("cn=a,east:OK")
	})
}

func TestAHangingChildIsNamedUntilItAnswers(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		hanging, release := leaf(t, east), make(chan struct{})
		content := newGRIS(t, testSchema(), services(t, east, "cn=a:OK")...)
		hanging.answerWith(func(ctx context.Context, q *directory.Query, out directory.Sink) error {
			select {
			case <-release:
			case <-ctx.Done():
			}
			return content.Search(ctx, q, out)
		})
		x := indexAt(t, top, giis.Options{Mode: mode, Deadline: 200 * time.Millisecond, Membership: fixed(hanging, leaf(t, west, "cn=b:OK"))})
		x.await("cn=b,west:OK", gapWord(hanging.URL, false))
		close(release)
		x.await("cn=a,east:OK", "cn=b,west:OK")
	})
}

func TestAChildWithoutItsSuffixIsNamed(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		empty := leaf(t, east)
		newIndex(t, mode, empty).expect(gapWord(empty.URL, false))
	})
}

func TestAGapTravelsUp(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		dead := leaf(t, west)
		dead.answerWith(refuse)
		middle := indexAt(t, east, giis.Options{Mode: mode, Membership: fixed(dead)}, "cn=a:OK")
		newIndex(t, mode, serve(t, east, middle)).expect("cn=a,east:OK", gapWord(dead.URL, false))
	})
}

func TestAnIndexThatIsItsOwnChild(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		x := indexAt(t, top, giis.Options{Mode: mode}, "cn=a:OK")
		self := serve(t, top, x)
		x.set(fixed(self))
		x.expect("cn=a:OK", gapWord(self.URL, false))
	})
}

// A loop is two indexes, at east and west, that are each other's children.
type loop struct {
	east, west index
	// rounds counts how often west has asked east.
	rounds atomic.Int32
}

func newLoop(t *testing.T, mode giis.Mode, eastsOthers ...*server) *loop {
	// Two pulls can wait for each other until the deadline.
	options := giis.Options{Mode: mode, Poll: often, Deadline: 10 * often}
	l := &loop{east: indexAt(t, east, options, "cn=e:OK"), west: indexAt(t, west, options, "cn=w:OK")}
	eastServer := serve(t, east, searchFunc(func(ctx context.Context, q *directory.Query, out directory.Sink) error {
		l.rounds.Add(1)
		return l.east.Search(ctx, q, out)
	}))
	westServer := serve(t, west, l.west)
	l.east.set(fixed(append(eastsOthers, westServer)...))
	l.west.set(fixed(eastServer))
	return l
}

// goRound searches until the data has had several chances to come back.
func (l *loop) goRound(t *testing.T) {
	enough := l.rounds.Load() + 5
	eventually(t, func() bool { return l.east.summary() != "" && l.rounds.Load() >= enough }, true)
}

func TestALoopShowsEachEntryOnce(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		l := newLoop(t, mode)
		l.goRound(t)
		eventually(t, func() string {
			words := strings.Fields(l.east.summary())
			if last := len(words) - 1; !strings.HasPrefix(words[last], "cn=") {
				words = words[:last] // The loop itself may be named.
			}
			return strings.Join(words, " ")
		}, "cn=e:OK cn=w,west:OK")
	})
}

func TestAGapDoesNotCircleALoopOfMirrors(t *testing.T) {
	child := leaf(t, local, "cn=c:OK")
	child.answerWith(refuse)
	l := newLoop(t, giis.Mirror, child)
	l.goRound(t)
	l.east.await("cn=e:OK", "cn=w,west:OK", gapWord(child.URL, false))
	l.west.await("cn=e,east:OK", "cn=w:OK", gapWord(child.URL, false))
	child.instead.Store(nil)
	l.east.await("cn=c:OK", "cn=e:OK", "cn=w,west:OK")
	l.west.await("cn=c,east:OK", "cn=e,east:OK", "cn=w:OK")
}
