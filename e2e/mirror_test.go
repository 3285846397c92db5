package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

func TestMirrorResumesWithOnlyTheChanges(t *testing.T) {
	t.Parallel()
	for name, breakLink := range map[string]func(*harness.Proxy){"reset": (*harness.Proxy).Cut, "silence": (*harness.Proxy).BlackHole} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			leaf := startLeaf(t, "leaf", fromFile, manyHosts(500))
			link := harness.NewProxy(t, leaf.Server)
			mirror, mount := startMirror(t, siteSuffix, link.URLOf(leaf.suffix)), leaf.mountIn(siteSuffix)
			leaf.awaitAt(mirror, mount)
			whole, before := link.Take(), leaf.hosts.under(mount)

			breakLink(link)
			leaf.set("h0", 2)
			leaf.remove("h1")
			leaf.awaitAt(leaf.Server, leaf.suffix)
			awaitSource(t, mirror, link.URLOf(leaf.suffix), func(s sourceStatus) bool { return s.Error != "" })
			awaitContent(t, mirror, mount, before)
			link.Heal()
			leaf.awaitAt(mirror, mount)

			resumed := link.Take()
			t.Logf("the whole copy took %+v, and resuming %+v", whole, resumed)
			if resumed.Entries != 3 {
				t.Errorf("resuming took %d entries, and 3 had changed", resumed.Entries)
			}
			awaitSource(t, mirror, link.URLOf(leaf.suffix), func(s sourceStatus) bool { return s.Error == "" })
		})
	}
}

func TestIdleHierarchySendsOnlyHeartbeats(t *testing.T) {
	t.Parallel()
	// The provider runs again and again, and prints the same.
	data, suffix := manyHosts(20), voSuffix("leaf")
	leaf := harness.Serve(t, "--ttl", "200ms", "--exec", newFolder(t).prints("provider", voRecord(suffix)+data.under(suffix)))
	lower := harness.NewProxy(t, leaf)
	upper := harness.NewProxy(t, harness.Serve(t, "--giis", siteSuffix, "--giis-poll", "300ms", "--child", lower.URLOf(suffix)))
	top := harness.Serve(t, "--giis", topSuffix, "--giis-poll", "300ms", "--child", upper.URLOf(siteSuffix))
	awaitContent(t, top, topSuffix, data.under("Mds-Vo-name=leaf,Mds-Vo-name=site,"+topSuffix))

	for _, link := range []*harness.Proxy{lower, upper} {
		link.Take()
		heartbeats, bytes := 0, 0
		harness.Eventually(t, "five heartbeats have passed", func() error {
			traffic := link.Take()
			if traffic.Entries+traffic.Searches+traffic.Connections > 0 {
				t.Fatalf("an idle link carried %+v", traffic)
			}
			heartbeats, bytes = heartbeats+traffic.Extended, bytes+traffic.Bytes
			return atLeast(heartbeats, 5)
		})
		t.Logf("%d heartbeats took %d bytes", heartbeats, bytes)
	}
}

func atLeast(got, want int) error {
	if got < want {
		return fmt.Errorf("got %d, want at least %d", got, want)
	}
	return nil
}

func TestMirrorFollowsSlapd(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]struct {
		poll       string
		directives []string
	}{
		"pushed": {"1h", []string{"moduleload syncprov", "overlay syncprov"}},
		"polled": {"300ms", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suffix, mount := voSuffix("leaf"), "Mds-Vo-name=leaf,"+siteSuffix
			admin := "cn=admin," + suffix
			slapd := harness.Slapd(t, server.Database{
				Suffix: suffix, LDIF: harness.WriteFile(t, "data.ldif", voRecord(suffix)+hosts{"a": 1}.under(suffix)),
				Directives: append([]string{fmt.Sprintf("rootdn %q", admin), "rootpw test"}, setup.directives...),
			})
			mirror := harness.Serve(t, "--giis", siteSuffix, "--giis-poll", setup.poll, "--child", slapd.URLOf(suffix))
			awaitContent(t, mirror, mount, hosts{"a": 1}.under(mount))
			apply := func(change string, want hosts) {
				t.Helper()
				if out := slapd.Tool(t, "ldapmodify", "-a", "-D", admin, "-w", "test", "-f", harness.WriteFile(t, "change.ldif", change)); out.Code != 0 {
					t.Fatal(out)
				}
				awaitContent(t, mirror, mount, want.under(mount))
			}
			apply(hosts{"b": 2}.under(suffix), hosts{"a": 1, "b": 2})
			apply(cpuChange(hostDN("a", suffix), 3), hosts{"a": 3, "b": 2})
			// slapd tells of the renamed entry, and not of the one beneath it.
			apply(record(hostDN("b", suffix), "changetype: modrdn", "newrdn: Mds-Host-hn=c", "deleteoldrdn: 1"), hosts{"a": 3, "c": 2})
			apply(hostRemoval("c", suffix), hosts{"a": 3})
		})
	}
}

func TestProviderRunsOnItsTTLOnlyForASubscriber(t *testing.T) {
	t.Parallel()
	files, suffix := newFolder(t), voSuffix("leaf")
	tally := files.write("tally", "")
	command := fmt.Sprintf("echo >> '%s'; '%s'", tally, files.prints("provider", voRecord(suffix)))
	leaf := harness.Serve(t, "--ttl", "100ms", "--exec", command)
	runs := func() int {
		marks, err := os.ReadFile(tally)
		harness.Check(t, err)
		return len(marks)
	}
	awaitRest := func() {
		t.Helper()
		harness.Eventually(t, "the provider rests for ten TTLs", func() error {
			before := runs()
			time.Sleep(time.Second)
			return atLeast(before, runs())
		})
	}
	mustFind(t, leaf, suffix, anything)
	awaitRest()

	before := runs()
	watch := harness.Start(t, harness.Binary(t), "search", "--watch", "-H", leaf.URL(), "-b", suffix)
	harness.Eventually(t, "the provider runs by itself", func() error { return atLeast(runs()-before, 5) })
	watch.Interrupt()
	awaitRest()
}
