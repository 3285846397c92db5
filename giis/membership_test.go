package giis_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

func TestPlacementAndPrecedence(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		x := indexAt(t, top, giis.Options{Mode: mode}, "cn=a:Own")
		x.mustRegister(leaf(t, local, "cn=a:Early", "cn=b:Early", "cn=c:Early"), time.Hour)
		x.mustRegister(leaf(t, local, "cn=c:Late", "cn=d:Late"), time.Hour)
		x.set(fixed(leaf(t, "Mds-Vo-name=east,ou=deep,o=other", "cn=a:Named"), leaf(t, local, "cn=a:Fixed", "cn=b:Fixed")))
		x.expect("cn=a,east:Named", "cn=a:Own", "cn=b:Fixed", "cn=c:Early", "cn=d:Late")
	})
}

func TestAChildCannotPublishOutsideItsSuffix(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		child := leaf(t, east)
		entries := append(services(t, east, "cn=in:OK"), services(t, top, "cn=out:OK")...)
		child.answerWith(func(_ context.Context, _ *directory.Query, out directory.Sink) error { return out.Entries(entries) })
		newIndex(t, mode, child).expect("cn=in,east:OK")
	})
}

func TestANamedChildHasItsSubtreeToItselfWhileItIsRegistered(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		x := newIndex(t, mode, leaf(t, local, "cn=a:OK", "cn=b,ou=deep,Mds-Vo-name=east:Merged"))
		x.expect("cn=a:OK", "cn=b,ou=deep,east:Merged")
		named := leaf(t, east, "cn=c:Named")
		x.mustRegister(named, time.Hour)
		x.expect("cn=a:OK", "cn=c,east:Named")
		x.mustRegister(named, 0)
		x.expect("cn=a:OK", "cn=b,ou=deep,east:Merged")
	})
}

func TestAJoiningChildLeavesUnrelatedCopiesAlone(t *testing.T) {
	var sifts atomic.Int32
	count := func(entries []directory.Entry, _ func(directory.Finding)) []directory.Entry {
		if len(entries) > 0 && entries[0].Value("cn") == "merged" {
			sifts.Add(1)
		}
		return entries
	}
	x := indexAt(t, top, giis.Options{Poll: time.Hour, Copying: gris.SourceOptions{Sift: count}, Membership: fixed(leaf(t, local, "cn=merged:OK"))})
	x.expect("cn=merged:OK")
	x.mustRegister(leaf(t, east, "cn=a:OK"), time.Hour)
	if got := sifts.Load(); got != 1 {
		t.Errorf("the merged copy was sifted %d times, want once", got)
	}
}

func TestAHeldNameIsRefusedUntilItIsFree(t *testing.T) {
	holder, rival := leaf(t, east, "cn=a:Holder"), leaf(t, east, "cn=b:Rival")
	x := newIndex(t, giis.Mirror)
	x.mustRegister(holder, time.Hour)
	refusal := directory.ResultOf(x.register(rival, time.Hour))
	if refusal.Code != directory.UnwillingToPerform || !strings.Contains(refusal.Message, holder.String()+" holds the name") {
		t.Errorf("got %v, want a refusal that names the holder", refusal)
	}
	if err := x.SetMembership(fixed(holder, rival)); err == nil {
		t.Error("two fixed children may have one name")
	}
	x.expect("cn=a,east:Holder")
	x.mustRegister(holder, 0)
	x.mustRegister(rival, time.Hour)
	x.expect("cn=b,east:Rival")
}

func TestANewFixedChildTakesItsNameFromARegistrant(t *testing.T) {
	registrant := leaf(t, east, "cn=a:Registered")
	x := newIndex(t, giis.Mirror)
	x.mustRegister(registrant, time.Hour)
	x.set(fixed(leaf(t, east, "cn=b:Fixed")))
	x.mustRegister(registrant, time.Hour)
	x.expect("cn=b,east:Fixed")
	if status := x.Status(); len(status) != 2 || !strings.Contains(status[1].Error, "holds the name") {
		t.Errorf("the status %+v does not say why the registrant is left out", status)
	}
}

func TestReplicasShareAName(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		first, second := leaf(t, east, "cn=a:First"), leaf(t, east, "cn=a:Second", "cn=b:Second")
		x := newIndex(t, mode)
		x.set(giis.Membership{Replicas: [][]grip.URL{{first.URL, second.URL}}})
		x.mustRegister(first, time.Hour)
		x.mustRegister(second, time.Hour)
		x.expect("cn=a,east:First", "cn=b,east:Second")
		x.mustRegister(first, 0)
		x.expect("cn=a,east:Second", "cn=b,east:Second")
	})
}

func TestAChildGoesWhenItsRegistrationEnds(t *testing.T) {
	inAnsweringModes(t, func(t *testing.T, mode giis.Mode) {
		child, x := leaf(t, east, "cn=a:OK"), newIndex(t, mode)
		x.mustRegister(child, time.Hour)
		x.expect("cn=a,east:OK")
		x.mustRegister(child, often)
		x.await()
		if status := x.Status(); len(status) != 1 || status[0].Registration != "INVALID" {
			t.Errorf("got %+v, want one lapsed registration", status)
		}
	})
}

func TestAChildGivenTwiceJoinsOnce(t *testing.T) {
	g := newGRIS(t, testSchema())
	children := giis.NewChildren(g, giis.Cache, gris.SourceOptions{})
	suffix := searchtest.DN(t, testSchema(), east)
	child := giis.Child{Name: "east", Address: leaf(t, east).Address(), Suffix: suffix, Mount: suffix}
	children.Set([]giis.Child{child, child})
	children.Set(nil)
	if left := g.Status(); len(left) > 0 {
		t.Errorf("copies are left: %+v", left)
	}
}
