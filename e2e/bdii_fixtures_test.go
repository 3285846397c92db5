package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const (
	resourceGroup = "GLUE2GroupID=resource,o=glue"
	services      = "(objectClass=GlueService)"
)

// A folder is a temporary folder whose files change while a server reads them.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// write replaces a file at once, and returns its path.
func (f folder) write(name, text string) string {
	f.t.Helper()
	harness.Check(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o750))
	// A process forked while the file is open would keep it from being run.
	syscall.ForkLock.RLock()
	err := os.WriteFile(f.path("next"), []byte(text), 0o700)
	syscall.ForkLock.RUnlock()
	harness.Check(f.t, err)
	harness.Check(f.t, os.Rename(f.path("next"), f.path(name)))
	return f.path(name)
}

// prints makes a program that prints the text.
func (f folder) prints(name, text string) string {
	f.t.Helper()
	return f.write(name, "#!/bin/sh\nprintf %s '"+text+"'\n")
}

// hangs makes a program that blocks on a FIFO, as ARC's provider does, and returns the FIFO.
func (f folder) hangs(name string) string {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), "fifo")
	harness.Check(f.t, syscall.Mkfifo(path, 0o600))
	// A killed server leaves its programs behind, and this lets them go.
	f.t.Cleanup(func() {
		if fifo, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			harness.Check(f.t, fifo.Close())
		}
	})
	f.write(name, "#!/bin/sh\nexec cat '"+path+"'\n")
	return path
}

// newBDII lays out a BDII's three folders and its bdii.conf, in which later settings win.
func newBDII(t *testing.T, settings ...string) folder {
	t.Helper()
	f := newFolder(t)
	lines := []string{
		"SLAPD_HOST=127.0.0.1", "BDII_PID_FILE=" + f.path("bdii.pid"), "BDII_LOG_FILE=" + f.path("bdii.log"),
		"BDII_VAR_DIR=" + f.dir, "BDII_LOG_LEVEL=ERROR", "BDII_READ_TIMEOUT=300", "BDII_BREATHE_TIME=0.3",
	}
	for _, name := range []string{"ldif", "provider", "plugin"} {
		harness.Check(t, os.Mkdir(f.path(name), 0o750))
		lines = append(lines, "BDII_"+strings.ToUpper(name)+"_DIR="+f.path(name))
	}
	f.write("bdii.conf", strings.Join(append(lines, settings...), "\n")+"\n")
	return f
}

func (f folder) serveBDII() *harness.Server {
	f.t.Helper()
	return harness.Serve(f.t, "--bdii-conf", f.path("bdii.conf"))
}

func record(dn string, lines ...string) string {
	return "dn: " + dn + "\n" + strings.Join(lines, "\n") + "\n\n"
}

func serviceDN(id string) string { return "GlueServiceUniqueID=" + id + "," + resourceSuffix }

// service is a GLUE 1 service whose status is OK.
func service(id string, more ...string) string {
	lines := []string{"objectClass: GlueTop", "objectClass: GlueService", "GlueServiceUniqueID: " + id, "GlueServiceStatus: OK"}
	return record(serviceDN(id), append(lines, more...)...)
}

func service2DN(id string) string { return "GLUE2ServiceID=" + id + "," + resourceGroup }

// service2 is a GLUE 2 service in the domain NORTH.
func service2(id string, more ...string) string {
	lines := []string{
		"objectClass: GLUE2Service", "GLUE2ServiceID: " + id, "GLUE2ServiceType: org.example.archive",
		"GLUE2ServiceQualityLevel: testing", "GLUE2ServiceAdminDomainForeignKey: NORTH",
	}
	return record(service2DN(id), append(lines, more...)...)
}

func endpointDN(id, serviceID string) string {
	return "GLUE2EndpointID=" + id + "," + service2DN(serviceID)
}

func endpoint(id, serviceID string, more ...string) string {
	lines := []string{
		"objectClass: GLUE2Endpoint", "GLUE2EndpointID: " + id, "GLUE2EndpointURL: https://localhost/" + id,
		"GLUE2EndpointInterfaceName: webdav", "GLUE2EndpointQualityLevel: testing", "GLUE2EndpointHealthState: ok",
		"GLUE2EndpointServingState: production", "GLUE2EndpointServiceForeignKey: " + serviceID,
	}
	return record(endpointDN(id, serviceID), append(lines, more...)...)
}

func parseEntries(t *testing.T, text string) []entry.Entry {
	t.Helper()
	records, err := entry.ParseLDIF(text)
	harness.Check(t, err)
	var entries []entry.Entry
	for _, r := range records {
		entries = append(entries, r.Entry)
	}
	return entries
}

// awaitValues waits until the entry is served with exactly these values of the attribute.
func awaitValues(t *testing.T, s *harness.Server, dn, attribute string, want ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %s %q", dn, attribute, want), func() error { return hasValues(t, s, dn, attribute, want...) })
}

func hasValues(t *testing.T, s *harness.Server, dn, attribute string, want ...string) error {
	t.Helper()
	reply := s.Search(t, dn, "-s", "base", anything, attribute)
	if len(reply.Entries) != 1 {
		return fmt.Errorf("no entry %s: %v", dn, reply.Output)
	}
	return sameSet(attribute+" of "+dn, reply.Entries[0].Values(attribute), want)
}

func awaitDNs(t *testing.T, s *harness.Server, base, filter string, want ...string) {
	t.Helper()
	harness.Eventually(t, base+" has the right entries for "+filter, func() error { return hasDNs(s.Search(t, base, filter, "1.1"), want...) })
}

// finding and sourceStatus are what `status` and `check` print as JSON.
type finding struct {
	Source, File, DN, Attribute, Cause string
	Line                               int
}

type sourceStatus struct {
	Name, State, Error string
	Runs               int
	Added, Modified    int
	Findings           []finding
}

// awaitSource waits until the source whose name ends so is as wanted.
func awaitSource(t *testing.T, s *harness.Server, name string, wanted func(sourceStatus) bool) (found sourceStatus) {
	t.Helper()
	harness.Eventually(t, "the status of "+name+" is as wanted", func() error {
		var status struct{ Sources []sourceStatus }
		harness.Check(t, json.Unmarshal([]byte(succeed(t, "status", "-H", s.URL(), "-o", "json")), &status))
		i := slices.IndexFunc(status.Sources, func(s sourceStatus) bool { return strings.HasSuffix(s.Name, name) && wanted(s) })
		if i < 0 {
			return fmt.Errorf("the sources are %+v", status.Sources)
		}
		found = status.Sources[i]
		return nil
	})
	return found
}

func inState(state string) func(sourceStatus) bool {
	return func(s sourceStatus) bool { return s.State == state }
}
