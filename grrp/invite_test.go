package grrp_test

import (
	"log/slog"
	"net/netip"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/schema"
)

func TestWhoMayInviteAndToWhere(t *testing.T) {
	s, policy := schema.New(), admitting("192.0.2.0/28")
	policy.Dial = []string{"*.example.org"}
	table, err := grrp.NewTable(grrp.TableOptions{
		Schema: s, Invitations: true, Policy: policy, Logger: slog.New(slog.DiscardHandler), Changed: func([]grrp.Registration) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	// A table dials nobody, so these hosts are only names.
	for _, test := range []struct{ host, from, refusal string }{
		{"index.example.org", "192.0.2.1", ""},
		{"192.0.2.1", "192.0.2.1", ""},
		{"127.0.0.1", "127.0.0.1", ""},
		{"index.example.org", "198.51.100.1", "may not invite"},
		{"index.example.net", "192.0.2.1", "may not join"},
		{"127.0.0.1", "192.0.2.1", "may not join"},
	} {
		m := offer(test.host)
		m.Invite, m.Index = true, ""
		err := table.Register(m, netip.MustParseAddr(test.from))
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
	if table.Register(offer("127.0.0.1"), netip.MustParseAddr("127.0.0.1")) == nil {
		t.Error("a registration was taken as an invitation")
	}
}

func TestAFinderNeedsASuffix(t *testing.T) {
	s := schema.New()
	for source, valid := range map[string]bool{
		"srv://example.org/o=grid": true, "ldap://127.0.0.1:2135/o=grid": true, "srv://example.org": false, "ldap://127.0.0.1/grid": false,
	} {
		if _, err := grrp.NewFinder(s, source); (err == nil) != valid {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
