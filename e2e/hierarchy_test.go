package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

// hierarchy is a top index over a site index over two leaves: gridinfo with ARC's data, and slapd.
type hierarchy struct {
	top, arc      *harness.Server
	site          child
	ofARC, others []child
	// data is what each leaf itself answers.
	data map[child][]entry.Entry
}

// TestHierarchy takes ARC's data from the files in GRIDINFO_ARC_LDIF, separated as in PATH, if set.
func TestHierarchy(t *testing.T) {
	t.Parallel()
	for mode, shows := range map[string]func(*hierarchy, *testing.T, []child) error{
		"mirror":   (*hierarchy).showsEntries,
		"cache":    (*hierarchy).showsEntries,
		"chain":    (*hierarchy).showsEntries,
		"referral": (*hierarchy).showsReferrals,
		"names":    (*hierarchy).showsNames,
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			h := startHierarchy(t, mode)
			all := slices.Concat(h.ofARC, h.others)
			harness.Eventually(t, "every leaf shows", func() error { return shows(h, t, all) })
			h.arc.Kill()
			harness.Eventually(t, "the killed leaf is gone", func() error { return shows(h, t, h.others) })
			h.arc.Restart()
			harness.Eventually(t, "the restarted leaf is back", func() error { return shows(h, t, all) })
		})
	}
}

func startHierarchy(t *testing.T, mode string) *hierarchy {
	t.Helper()
	slapd := startForeignSlapd(t)
	fixed, registered := child{slapd, fixedSuffix}, child{slapd, foreignSuffix}
	h := &hierarchy{others: []child{fixed, registered}, data: map[child][]entry.Entry{}}

	h.top = harness.Serve(t, "--giis", topSuffix, "--giis-mode", mode)
	site := harness.Serve(t, append(registerWith(h.top, topSuffix),
		"--giis", siteSuffix, "--giis-mode", mode, "--child", slapd.URLOf(fixedSuffix))...)
	h.site = child{site, siteSuffix}
	registerByHand(t, site, registered)

	arcSuffixes := []string{localSuffix, resourceSuffix, servicesSuffix}
	flags := registerWith(site, siteSuffix)
	for _, path := range filepath.SplitList(cmp.Or(os.Getenv("GRIDINFO_ARC_LDIF"), arcLDIF)) {
		flags = append(flags, "--ldif", path)
	}
	for _, suffix := range arcSuffixes {
		flags = append(flags, "--register-suffix", suffix)
	}
	h.arc = harness.Serve(t, flags...)
	for _, suffix := range arcSuffixes {
		h.ofARC = append(h.ofARC, child{h.arc, suffix})
	}

	for _, leaf := range slices.Concat(h.ofARC, h.others) {
		h.data[leaf] = mustFind(t, leaf.server, leaf.suffix, anything)
	}
	return h
}

// showsEntries wants at the top just the leaves' entries, unchanged but for their DNs, and
// wants filters, scopes and bases to work through both levels.
func (h *hierarchy) showsEntries(t *testing.T, leaves []child) error {
	siteAtTop := h.site.nameIn(topSuffix)
	var want []entry.Entry
	for _, leaf := range leaves {
		want = append(want, h.site.placed(topSuffix, leaf.placed(siteSuffix, h.data[leaf]))...)
	}
	reply := h.top.Search(t, topSuffix, anything)
	if err := hasDNs(reply, append(entry.DNs(want), topSuffix, siteAtTop)...); err != nil {
		return err
	}
	ofLeaves := slices.DeleteFunc(reply.Entries, func(e entry.Entry) bool { return e.DN == topSuffix || e.DN == siteAtTop })

	foreign := "Mds-Vo-name=foreign," + siteAtTop
	idle := "GlueCEUniqueID=ce.example.org:8443/cream-pbs-idle," + foreign
	busy := "GlueCEUniqueID=ce.example.org:8443/cream-pbs-busy," + foreign
	return errors.Join(
		entry.Diff(want, ofLeaves),
		hasDNs(h.top.Search(t, topSuffix, "(&(GlueCEStateFreeCPUs>=4242)(GlueCEStateFreeCPUs<=4242))"), idle),
		hasDNs(h.top.Search(t, topSuffix, "-s", "one", anything), siteAtTop),
		hasDNs(h.top.Search(t, foreign, "-s", "one", anything), idle, busy),
		hasDNs(h.top.Search(t, busy, "-s", "base", anything), busy),
		isMissing(h.top.Search(t, "GlueCEUniqueID=absent,"+foreign, anything), foreign),
	)
}

func isMissing(reply harness.Reply, matchedDN string) error {
	if reply.Code != ldap.LDAPResultNoSuchObject || reply.MatchedDN != matchedDN {
		return fmt.Errorf("want noSuchObject with the matchedDN %s, got %v", matchedDN, reply.Output)
	}
	return nil
}

func (h *hierarchy) showsReferrals(t *testing.T, leaves []child) error {
	const se = "GlueSEUniqueID=se.example.org,"
	fixed := h.others[0]
	seAtSite := se + fixed.nameIn(siteSuffix)
	return errors.Join(
		refersTo(h.top.Search(t, topSuffix, anything), topSuffix, []child{h.site}),
		refersTo(h.site.server.Search(t, siteSuffix, anything), siteSuffix, leaves),
		redirects(h.top.Search(t, se+fixed.nameIn(h.site.nameIn(topSuffix)), anything), h.site.server.URLOf(seAtSite)),
		redirects(h.site.server.Search(t, seAtSite, anything), fixed.server.URLOf(se+fixed.suffix)),
	)
}

func refersTo(reply harness.Reply, indexSuffix string, children []child) error {
	var want []string
	for _, c := range children {
		want = append(want, c.server.URLOf(c.suffix))
	}
	return errors.Join(hasDNs(reply, indexSuffix), sameSet("references", plainURLs(reply.References), want))
}

func redirects(reply harness.Reply, want string) error {
	if reply.Code != ldap.LDAPResultReferral {
		return fmt.Errorf("want a referral to %s, got %v", want, reply.Output)
	}
	return sameSet("referral", plainURLs(reply.Referrals), []string{want})
}

// plainURLs drops what a server is free to choose in an LDAP URL: its escapes and a scope.
func plainURLs(urls []string) []string {
	plain := make([]string, len(urls))
	for i, text := range urls {
		plain[i], _, _ = strings.Cut(text, "?")
		if unescaped, err := url.PathUnescape(plain[i]); err == nil {
			plain[i] = unescaped
		}
	}
	return plain
}

func (h *hierarchy) showsNames(t *testing.T, leaves []child) error {
	const registrants = "(Mds-Service-hn=*)"
	return errors.Join(
		listsValid(h.top.Search(t, topSuffix, registrants), topSuffix, h.site),
		listsValid(h.site.server.Search(t, siteSuffix, registrants), siteSuffix, leaves...),
		// The index holds names, and none of the data behind them.
		hasDNs(h.site.server.Search(t, siteSuffix, "(objectClass=GlueCE)")),
	)
}

// listsValid wants exactly these registrants listed as VALID. Ended ones may stay listed.
func listsValid(reply harness.Reply, indexSuffix string, children ...child) error {
	var got, want []string
	for _, e := range reply.Entries {
		if status := e.Value("Mds-Reg-status"); status != "INVALID" && status != "PURGED" {
			got = append(got, fmt.Sprintf("%s %s %s:%s/%s", e.DN, status,
				e.Value("Mds-Service-hn"), e.Value("Mds-Service-port"), e.Value("Mds-Service-Ldap-suffix")))
		}
	}
	for _, c := range children {
		want = append(want, fmt.Sprintf("%s VALID %s/%s", c.nameIn(indexSuffix), c.server.Addr, c.suffix))
	}
	return errors.Join(reply.Err(), sameSet("registrants", got, want))
}
