package grrp_test

import (
	"errors"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// An index is a Table and what it has announced.
type index struct {
	*grrp.Table
	t *testing.T

	mu        sync.Mutex
	announced string
	changes   int
}

func newIndex(t *testing.T, options grrp.TableOptions) *index {
	t.Helper()
	x := &index{t: t}
	options.Schema, options.Logger = schema.New(), slog.New(slog.DiscardHandler)
	options.Index = searchtest.DN(t, options.Schema, indexSuffix)
	options.Changed = func(list []grrp.Registration) {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.announced = summary(list)
		x.changes++
	}
	var err error
	if x.Table, err = grrp.NewTable(options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	return x
}

func summary(list []grrp.Registration) string {
	var rows []string
	for _, r := range list {
		rows = append(rows, r.Service.Host+":"+string(r.Status))
	}
	return strings.Join(rows, " ")
}

func (x *index) register(m grrp.Message, from string) {
	x.t.Helper()
	if err := x.Register(m, netip.MustParseAddr(from)); err != nil {
		x.t.Fatal(err)
	}
}

func (x *index) refuses(m grrp.Message, from, reason string) {
	x.t.Helper()
	if err := x.Register(m, netip.MustParseAddr(from)); err == nil || !strings.Contains(err.Error(), reason) {
		x.t.Errorf("%s from %s: got %v, want %q", m.Service, from, err, reason)
	}
}

// after moves the fake clock on, and checks both the list and its announcement.
func (x *index) after(pause time.Duration, want string) {
	x.t.Helper()
	time.Sleep(pause)
	synctest.Wait()
	listed := summary(x.List())
	x.mu.Lock()
	defer x.mu.Unlock()
	if listed != want || x.announced != want {
		x.t.Errorf("listed %q and announced %q, want %q", listed, x.announced, want)
	}
}

func admitting(network string) grrp.Policy {
	return grrp.Policy{Networks: []netip.Prefix{netip.MustParsePrefix(network)}}
}

func TestSilentServiceAgesAndGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newIndex(t, grrp.TableOptions{})
		brief := offer("b")
		brief.Keep = brief.Valid
		x.register(offer("a"), "127.0.0.1")
		x.register(brief, "127.0.0.1")
		x.after(time.Minute-1, "a:VALID b:VALID")
		x.after(1, "a:INVALID b:PURGED")
		x.after(time.Minute-1, "a:INVALID b:PURGED")
		x.after(1, "a:PURGED b:PURGED")
		x.after(9*time.Minute, "a:PURGED")
		x.after(time.Minute, "")
	})
}

func TestLifeCountsFromReceiptWhateverTheSendersClock(t *testing.T) {
	for _, years := range []int{-20, 20} {
		synctest.Test(t, func(t *testing.T) {
			sent := offer("a")
			sent.Valid, sent.Keep = 365*grrp.MaxLife, 365*grrp.MaxLife
			draft := sent.Draft(time.Now().AddDate(years, 0, 0))
			m, err := grrp.ParseMessage(schema.New(), &draft)
			if err != nil {
				t.Fatal(err)
			}
			x := newIndex(t, grrp.TableOptions{})
			x.register(m, "::1")
			x.after(grrp.MaxLife-1, "a:VALID")
			x.after(1, "a:PURGED")
		})
	}
}

func TestRenewalKeepsSeniorityAndALapseLosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newIndex(t, grrp.TableOptions{})
		x.register(offer("a"), "127.0.0.1")
		x.register(offer("b"), "127.0.0.1")
		for range 5 {
			x.register(offer("b"), "127.0.0.1")
			x.register(offer("a"), "127.0.0.2")
			x.after(50*time.Second, "a:VALID b:VALID")
		}
		// Two arrivals, and a's move to another address.
		if x.changes != 3 {
			t.Errorf("%d changes were announced, want 3", x.changes)
		}
		x.register(offer("b"), "127.0.0.1")
		x.after(10*time.Second, "a:INVALID b:VALID")
		respelled := offer("a")
		respelled.Service.DN = strings.ToUpper(localSuffix)
		x.register(respelled, "127.0.0.1")
		x.after(0, "b:VALID a:VALID")

		x.Close()
		x.refuses(offer("c"), "127.0.0.1", "shutting down")
		x.after(time.Hour, "b:VALID a:VALID")
	})
}

func TestRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newIndex(t, grrp.TableOptions{Admit: func(r *grrp.Registration) error {
			return map[string]error{"rival": errors.New("the name is held")}[r.Service.Host]
		}})
		misdirected := offer("a")
		misdirected.Index = "Mds-Vo-name=other,o=grid"
		x.refuses(misdirected, "127.0.0.1", "this index is "+indexSuffix)
		x.refuses(offer("rival"), "127.0.0.1", "the name is held")
		x.refuses(offer("a"), "192.0.2.1", "--allow-register")

		x.SetPolicy(admitting("192.0.2.0/24"))
		x.refuses(offer("a"), "198.51.100.1", "--allow-register")
		x.register(offer("a"), "192.0.2.1")
		x.refuses(offer("a"), "192.0.2.2", "registered from another address")
		x.after(time.Minute, "a:INVALID")
		x.register(offer("a"), "192.0.2.2")
		x.after(0, "a:VALID")
	})
}

// A Table only names the host; nothing is dialled here.
func TestWhichHostIsDialled(t *testing.T) {
	policy := admitting("192.0.2.0/24")
	policy.Networks = append(policy.Networks, netip.MustParsePrefix("fe80::/10"))
	policy.Dial = []string{"*.Example.org", "198.51.100.0/24", "2001:db8::1"}
	for _, test := range []struct{ claimed, from, want string }{
		{"victim.example.com", "192.0.2.1", "192.0.2.1"},
		{"203.0.113.9", "192.0.2.1", "192.0.2.1"},
		{"127.0.0.1", "192.0.2.1", "192.0.2.1"},
		{"node.example.org.example.com", "192.0.2.1", "192.0.2.1"},
		{"203.0.113.9", "127.0.0.1", "127.0.0.1"},
		{"node", "fe80::1%eth0", "fe80::1%eth0"},
		{"127.0.0.7", "127.0.0.1", "127.0.0.7"},
		{"node.example.org", "192.0.2.1", "node.example.org"},
		{"198.51.100.7", "192.0.2.1", "198.51.100.7"},
		{"2001:db8::1", "192.0.2.1", "2001:db8::1"},
	} {
		x := newIndex(t, grrp.TableOptions{Policy: policy})
		x.register(offer(test.claimed), test.from)
		if got := x.List()[0].DialHost; got != test.want {
			t.Errorf("%s from %s is reached at %s, want %s", test.claimed, test.from, got, test.want)
		}
	}
}

func TestParseNetwork(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.7/24": "192.0.2.0/24", "192.0.2.7": "192.0.2.7/32", "::ffff:192.0.2.7": "192.0.2.7/32", "::1": "::1/128",
		"example.org": "", "192.0.2.0/33": "",
	} {
		if got, err := grrp.ParseNetwork(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s: got %s and error %v, want %q", text, got, err, want)
		}
	}
}
