package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const thresholdOID = "2.25.178174642268893968533596788094630685497.3.4"

// subscribe leaves ldapsearch running, its output unbuffered.
func (l *liveLeaf) subscribe(t *testing.T, args ...string) *harness.Background {
	t.Helper()
	l.awaitAt(l.Server, l.suffix)
	fixed := []string{"-oL", harness.Program(t, "ldapsearch"), "-x", "-o", "ldif-wrap=no", "-H", l.URL(), "-b", l.suffix}
	return harness.Start(t, harness.Program(t, "stdbuf"), append(fixed, args...)...)
}

// mustMatchInOrder compares the first group of each match of the pattern.
func mustMatchInOrder(t *testing.T, text, pattern string, want ...string) {
	t.Helper()
	var got []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		got = append(got, match[1])
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s matches %q, want %q, in:\n%s", pattern, got, want, text)
	}
}

func TestLDAPSearchFollowsEntriesInAndOutOfTheFilter(t *testing.T) {
	t.Parallel()
	for control, notices := range map[string]struct {
		pattern string
		want    []string
	}{
		"sync=rp":    {`SyncState control, UUID \S+ (\w+)`, []string{"added", "added", "modified", "deleted", "added"}},
		"!ps=15/0/1": {`persistentSearch: *(\w+)`, []string{"add", "modify", "delete", "add"}},
	} {
		t.Run(control[:3], func(t *testing.T) {
			t.Parallel()
			leaf := startLeaf(t, "leaf", fromStream, hosts{"big": 8, "small": 1})
			client := leaf.subscribe(t, "-E", control, bigHosts)
			client.Await(cpuCount + ": 8")
			leaf.set("small", 16)
			client.Await(cpuCount + ": 16")
			leaf.set("small", 32)
			client.Await(cpuCount + ": 32")
			leaf.set("big", 1)
			leaf.awaitAt(leaf.Server, leaf.suffix)
			leaf.set("last", 64)
			client.Await(cpuCount + ": 64")
			out := client.Output().Stdout
			mustMatchInOrder(t, out, `dn: Mds-Host-hn=(\w+)`, "big", "small", "small", "big", "last")
			mustMatchInOrder(t, out, notices.pattern, notices.want...)
		})
	}
}

func TestRefreshOnlyWithACookieGivesOnlyTheChanges(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, "leaf", fromFile, manyHosts(5))
	first := leaf.Search(t, leaf.suffix, "-E", "sync=ro", hostsOnly)
	_, cookie, found := strings.Cut(first.Stdout, "# cookie: ")
	if cookie, _, _ = strings.Cut(cookie, "\n"); !found || len(first.Entries) != 5 {
		t.Fatalf("want five entries and a cookie, got %v", first.Output)
	}
	resume := func() harness.Reply { return leaf.Search(t, leaf.suffix, "-E", "sync=ro/"+cookie, hostsOnly) }
	harness.Check(t, hasDNs(resume()))

	leaf.set("h0", 2)
	leaf.remove("h1")
	leaf.awaitAt(leaf.Server, leaf.suffix)
	changes := resume()
	harness.Check(t, hasDNs(changes, leaf.dn("h0"), leaf.dn("h1")))
	mustContain(t, changes.Stdout, " deleted", "refreshDeletes=1")

	leaf.restart()
	whole := resume()
	harness.Check(t, hasDNs(whole, leaf.dn("h0"), leaf.dn("h2"), leaf.dn("h3"), leaf.dn("h4")))
	mustContain(t, whole.Stdout, "refreshDeletes=0")
}

func TestThresholdCountsFromTheNumberLastTold(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, "leaf", fromStream, hosts{"h": 100})
	clients := []*harness.Background{
		leaf.subscribe(t, "-E", "sync=rp", "-E", "!"+thresholdOID+"=:"+cpuCount+":10", hostsOnly),
		harness.Start(t, harness.Binary(t), "search", "-H", leaf.URL(), "-b", leaf.suffix, "--threshold", cpuCount+":10", hostsOnly),
	}
	for _, client := range clients {
		client.Await(cpuCount + ": 100")
	}
	for _, cpus := range []int{104, 108, 112, 105, 90} {
		leaf.set("h", cpus)
		leaf.awaitAt(leaf.Server, leaf.suffix)
	}
	for _, client := range clients {
		client.Await(cpuCount + ": 90")
		mustMatchInOrder(t, client.Output().Stdout, cpuCount+`: (\d+)`, "100", "112", "90")
	}
}

func TestWatchPrintsOnlyDifferencesAcrossARestart(t *testing.T) {
	t.Parallel()
	for format, pattern := range map[string]string{
		"ldif":  `# (\w+\ndn: Mds-Host-hn=\w+)`,
		"table": `\d\d:\d\d:\d\d +(\w+ +Mds-Host-hn=\w+)`,
		"json":  `\{"change":"(\w+","dn":"Mds-Host-hn=\w+)`,
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			leaf := startLeaf(t, "leaf", fromFile, hosts{"steady": 1})
			watch := harness.Start(t, harness.Binary(t), "search", "--watch", "-o", format, "-H", leaf.URL(), "-b", leaf.suffix, hostsOnly)
			watch.Await("steady")
			leaf.set("doomed", 1)
			watch.Await("doomed")
			leaf.set("doomed", 424242)
			watch.Await("424242")

			leaf.Kill()
			watch.Await("lost the server")
			leaf.remove("doomed")
			leaf.set("late", 1)
			leaf.restart()
			watch.Await("removed")

			out := watch.Interrupt()
			if out.Code != 0 {
				t.Errorf("after SIGINT: %v", out)
			}
			var summary strings.Builder
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(out.Stdout, -1) {
				summary.WriteString(regexp.MustCompile(`(?s)\W.*=`).ReplaceAllString(match[1], " ") + "; ")
			}
			if want := "added steady; added doomed; modified doomed; added late; removed doomed; "; summary.String() != want {
				t.Errorf("got %q, want %q, from %v", &summary, want, out)
			}
		})
	}
}
