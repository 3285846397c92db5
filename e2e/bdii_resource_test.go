package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

func TestHangingProviderDelaysNoOther(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	fifo := b.hangs("provider/a-stuck")
	b.hangs("plugin/a-stuck")
	b.prints("provider/b-quick", service("first"))
	s := b.serveBDII()
	awaitDNs(t, s, "o=grid", services, serviceDN("first"))
	b.prints("provider/b-quick", service("second"))
	awaitDNs(t, s, "o=grid", services, serviceDN("second"))

	awaitSource(t, s, "provider/a-stuck", inState("loading"))
	harness.Check(t, os.WriteFile(fifo, []byte(service("late")), 0o600))
	awaitDNs(t, s, "o=grid", services, serviceDN("second"), serviceDN("late"))
	harness.Check(t, s.Stop())
}

func TestReadTimeoutKeepsTheLastOutputAsUnknown(t *testing.T) {
	t.Parallel()
	b := newBDII(t, "BDII_READ_TIMEOUT=1")
	b.prints("provider/tape", service("tape"))
	s := b.serveBDII()
	awaitValues(t, s, serviceDN("tape"), "GlueServiceStatus", "OK")
	b.hangs("provider/tape")
	mustContain(t, awaitSource(t, s, "tape", inState("stale")).Error, "1s")
	awaitValues(t, s, serviceDN("tape"), "GlueServiceStatus", "Unknown")
	harness.Check(t, s.Stop())
}

func TestProgramsComeAndGo(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	b.write("ldif/static.ldif", service("static"))
	s := b.serveBDII()
	provider := b.prints("provider/new", service("new"))
	plugin := b.prints("plugin/new", record(serviceDN("static"), "GlueServiceStatus: Warning"))
	awaitDNs(t, s, "o=grid", services, serviceDN("static"), serviceDN("new"))
	awaitValues(t, s, serviceDN("static"), "GlueServiceStatus", "Warning")
	harness.Check(t, os.Remove(provider))
	harness.Check(t, os.Remove(plugin))
	awaitDNs(t, s, "o=grid", services, serviceDN("static"))
	awaitValues(t, s, serviceDN("static"), "GlueServiceStatus", "OK")
}

func TestFirstProviderByNameWins(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	b.prints("provider/m", service("shared", "GlueServiceName: m"))
	s := b.serveBDII()
	awaitValues(t, s, serviceDN("shared"), "GlueServiceName", "m")
	b.prints("provider/a", service("shared", "GlueServiceName: a"))
	awaitValues(t, s, serviceDN("shared"), "GlueServiceName", "a")
	awaitSource(t, s, "provider/m", func(s sourceStatus) bool { return len(s.Findings) == 1 })
}

func TestRestartServesTheLastDataAtOnceAsStale(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	provider := b.prints("provider/tape", service("tape"))
	s := b.serveBDII()
	awaitValues(t, s, serviceDN("tape"), "GlueServiceStatus", "OK")
	harness.Check(t, s.Stop())

	fifo := b.hangs("provider/tape")
	s.Restart()
	reply := s.Search(t, "o=grid", services, "*", "+")
	harness.Check(t, hasDNs(reply, serviceDN("tape")))
	mustContain(t, reply.Diagnostic, provider)
	if e := reply.Entries[0]; e.Value("GlueServiceStatus") != "Unknown" || e.Value("gridinfoStaleSince") == "" || e.Value("gridinfoSource") != provider {
		t.Errorf("want a stale entry of %s, got %v", provider, e)
	}
	harness.Check(t, os.WriteFile(fifo, []byte(service("tape")), 0o600))
	awaitValues(t, s, serviceDN("tape"), "GlueServiceStatus", "OK")
	harness.Check(t, s.Stop())
}

func TestDeleteDelay(t *testing.T) {
	t.Parallel()
	const delay = 4 * time.Second
	b := newBDII(t, fmt.Sprint("BDII_DELETE_DELAY=", delay.Seconds()))
	b.prints("provider/all", service("stays")+service("leaves")+service("returns"))
	s := b.serveBDII()
	awaitValues(t, s, serviceDN("leaves"), "GlueServiceStatus", "OK")

	b.prints("provider/all", service("stays"))
	awaitDNs(t, s, "o=grid", "(GlueServiceStatus=Unknown)", serviceDN("leaves"), serviceDN("returns"))
	b.prints("provider/all", service("stays")+service("returns"))
	// Both were withdrawn together, so the delay of each is over when one has gone.
	awaitDNs(t, s, "o=grid", services, serviceDN("stays"), serviceDN("returns"))
	awaitValues(t, s, serviceDN("returns"), "GlueServiceStatus", "OK")
}

func TestUpdateStatsAreTrueAndAdvance(t *testing.T) {
	t.Parallel()
	const stats = "Hostname=info.example.org,o=infosys"
	b := newBDII(t, "BDII_HOSTNAME=info.example.org")
	b.prints("provider/all", service("a")+service("b")+service("a")+record("no DN at all", "cn: x"))
	s := b.serveBDII()
	awaitValues(t, s, stats, "FailedAdds", "2")
	total := len(mustFind(t, s, "o=grid", anything)) + len(mustFind(t, s, "o=glue", anything))
	awaitValues(t, s, stats, "TotalEntries", fmt.Sprint(total))
	awaitValues(t, s, stats, "NewEntries", "0")

	probe := func() string {
		return mustFind(t, s, "o=infosys", "(|(objectClass=UpdateStats)(objectClass=InfoSystemStats))", "modifyTimestamp")[0].Value("modifyTimestamp")
	}
	first := probe()
	harness.Eventually(t, "modifyTimestamp advances while the data stays the same", func() error {
		if now := probe(); now <= first {
			return fmt.Errorf("it is %q", now)
		}
		return nil
	})
}

func TestIDThatChangesCaseIsAnotherEntry(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	b.prints("provider/p", service2("Vault"))
	s := b.serveBDII()
	awaitDNs(t, s, "o=glue", "(objectClass=GLUE2Service)", service2DN("Vault"))
	b.prints("provider/p", service2("vault"))
	awaitDNs(t, s, "o=glue", "(objectClass=GLUE2Service)", service2DN("vault"))
}

func TestFaultyValuesCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	const storage = "GlueSEUniqueID=disk," + resourceSuffix
	b := newBDII(t)
	text := service2("encoded", "GLUE2EntityName:: w4VsZXN1bmQ=") + service2("blank", "GLUE2EntityName:") +
		endpoint("door", "blank", "GLUE2EndpointImplementor: one", "GLUE2EndpointImplementor: two") +
		record(storage, "objectClass: GlueSETop", "objectClass: GlueSE", "GlueSEUniqueID: disk", "GlueSESizeFree: 0.75")
	b.prints("provider/dirty", text)
	s := b.serveBDII()
	source := awaitSource(t, s, "dirty", func(s sourceStatus) bool { return s.Runs >= 3 })

	awaitValues(t, s, service2DN("encoded"), "GLUE2EntityName", "Ålesund")
	awaitValues(t, s, service2DN("blank"), "GLUE2EntityName")
	awaitValues(t, s, endpointDN("door", "blank"), "GLUE2EndpointImplementor", "one", "two")
	awaitValues(t, s, storage, "GlueSESizeFree")
	if source.Added+source.Modified != 0 {
		t.Errorf("the same output changed entries: %+v", source)
	}
	var attributes []string
	for _, f := range source.Findings {
		attributes = append(attributes, f.Attribute)
		if f.DN == "" || f.Line == 0 || f.Cause == "" {
			t.Errorf("the finding %+v is incomplete", f)
		}
	}
	harness.Check(t, sameSet("findings", attributes, []string{"GLUE2EntityName", "GLUE2EndpointImplementor", "GlueSESizeFree"}))
	if times := strings.Count(s.Output(), "GlueSESizeFree"); times != 1 {
		t.Errorf("the fault is in the log %d times", times)
	}
}

func TestSilenceIsAFailureUnlessTheProviderSaysSo(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	b.prints("provider/p", service2("vault")+endpoint("dav", "vault", "GLUE2EndpointHealthStateInfo: all doors a\n re open"))
	s := b.serveBDII()
	awaitValues(t, s, endpointDN("dav", "vault"), "GLUE2EndpointHealthStateInfo", "all doors are open")
	b.prints("provider/p", "")
	awaitSource(t, s, "provider/p", inState("stale"))
	awaitValues(t, s, endpointDN("dav", "vault"), "GLUE2EndpointHealthStateInfo", "Unknown")
	b.prints("provider/p", "version: 1\n")
	awaitDNs(t, s, "o=glue", "(objectClass=GLUE2Endpoint)")
}

func TestProgramThatFailsWithNoOutputIsReported(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	b.write("provider/broken", "#!/no/such/interpreter\n")
	b.write("plugin/broken", "#!/bin/sh\nexit 3\n")
	b.prints("provider/quiet", "")
	s := b.serveBDII()
	awaitSource(t, s, "provider/broken", inState("failed"))
	awaitSource(t, s, "plugin/broken", inState("failed"))
	awaitSource(t, s, "provider/quiet", inState("ok"))
}
