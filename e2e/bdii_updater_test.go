package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

// newBusyBDII uses every rule of merging and of plugins on which gridinfo and BDII agree.
func newBusyBDII(t *testing.T) folder {
	t.Helper()
	b := newBDII(t)
	b.write("ldif/roots.ldif", bdiiRoots+record(localSuffix, "objectClass: Mds", "objectClass: GlueTop", "Mds-Vo-name: local", "Mds-validto: 20200101000000Z"))
	b.write("ldif/static.ldif", service("both", "GlueServiceName: static")+
		strings.ReplaceAll(service("windows", "GlueServiceName:   folded li\n ne  ", "GlueServiceOwner:x", "GlueServiceOwner: x"), "\n", "\r\n"))
	for _, name := range []string{"ldif/.hidden.ldif", "ldif/#open.ldif", "ldif/old.ldif.bak"} {
		b.write(name, service("ignored"))
	}
	b.prints("provider/backup~", service("ignored"))
	b.prints("provider/.dotfile", service("dotfile"))
	b.write("provider/exits-1", "printf %s '"+service("failing")+"'; exit 1\n")

	provided := service("both", "GlueServiceName: provider") + service("twice", "GlueServiceName: first") + service("twice", "GlueServiceName: second") +
		service2("Vault", "GLUE2EntityName:: w4VsZXN1bmQ=")
	var changes string
	for id, lines := range map[string]string{
		"plain":            "GlueServiceStatus: Warning\nGlueServiceName: ignored",
		"replace":          "changetype: modify\nreplace: GlueServiceOwner\nGlueServiceOwner: c",
		"replace-absent":   "changetype: modify\nreplace: GlueServiceName\nGlueServiceName: ignored",
		"replace-novalues": "changetype: modify\nreplace: GlueServiceOwner",
		"append":           "changetype: modify\nadd: GlueServiceOwner\nGlueServiceOwner: b\nGlueServiceOwner: c",
		"create":           "changetype: modify\nadd: glueservicename\nGLUESERVICENAME: new",
		"delete-value":     "changetype: modify\ndelete: GlueServiceOwner\nGlueServiceOwner: a",
		"delete-attribute": "changetype: modify\ndelete: GlueServiceOwner",
		"delete-entry":     "changetype: delete",
		"add-entry":        "changetype: add\nobjectClass: GlueService\nGlueServiceName: ignored",
		"several": "changetype: modify\nadd: GlueServiceName\nGlueServiceName: new\n-\ndelete: GlueServiceOwner\n-\n" +
			"replace: GlueServiceStatus\nGlueServiceStatus: Critical\n-",
		"named-first": "changetype: modify\nreplace: GlueServiceStatus\nreplace: GlueServiceOwner\nGlueServiceStatus: Other\nGlueServiceOwner: z",
	} {
		provided += service(id, "GlueServiceOwner: a", "GlueServiceOwner: b")
		changes += record(serviceDN(id), lines)
	}
	b.prints("provider/main", provided)
	b.prints("plugin/main", changes+record(serviceDN("absent"), "GlueServiceStatus: OK"))
	b.prints("plugin/other", record("glueserviceuniqueid=BOTH, mds-vo-name=resource, o=grid", "GlueServiceStatus: Warning")+
		record(service2DN("vault"), "GLUE2ServiceQualityLevel: production"))
	b.prints("plugin/backup~", record(serviceDN("twice"), "GlueServiceStatus: ignored"))
	return b
}

var bdiiRoots = record("o=grid", "objectClass: organization", "o: grid") + record("o=glue", "objectClass: organization", "o: glue") +
	record(resourceSuffix, "objectClass: Mds", "Mds-Vo-name: resource") + record(resourceGroup, "objectClass: GLUE2Group", "GLUE2GroupID: resource")

// unspelled takes out the spelling of names, which slapd and not the updater decides.
func unspelled(entries []entry.Entry) []entry.Entry {
	var plain []entry.Entry
	for _, e := range entries {
		next := entry.Entry{DN: strings.ReplaceAll(strings.ToLower(e.DN), ", ", ",")}
		for _, attr := range e.Attrs {
			for _, value := range attr.Values {
				if strings.EqualFold(attr.Name, "objectClass") {
					value = strings.ToLower(value)
				}
				next.Add(strings.ToLower(attr.Name), value)
			}
		}
		plain = append(plain, next)
	}
	return plain
}

func TestServedEntriesEqualBDIIs(t *testing.T) {
	t.Parallel()
	script := os.Getenv("GRIDINFO_DEBIAN_ROOT") + "/usr/sbin/bdii-update"
	if _, err := os.Stat(script); err != nil {
		harness.Check(t, fmt.Errorf("%s is %w: run `make schemas`", script, server.ErrAbsent))
	}
	b := newBusyBDII(t)
	theirs := harness.Run(t, harness.Program(t, "python3"), script, "-c", b.path("bdii.conf"))
	if theirs.Code != 0 {
		t.Fatalf("BDII's updater: %v", theirs)
	}
	want := unspelled(parseEntries(t, regexp.MustCompile(`(?m)^dn:`).ReplaceAllString(theirs.Stdout, "\ndn:")))

	s := b.serveBDII()
	harness.Eventually(t, "the served entries are BDII's", func() error {
		return entry.Diff(want, unspelled(append(mustFind(t, s, "o=grid", anything), mustFind(t, s, "o=glue", anything)...)))
	})
	ours := harness.Run(t, linkAsUpdater(b), "-c", b.path("bdii.conf"))
	if ours.Code != 0 {
		t.Fatalf("gridinfo as the updater: %v", ours)
	}
	harness.Check(t, entry.Diff(want, unspelled(parseEntries(t, ours.Stdout))))
}

func linkAsUpdater(b folder) string {
	b.t.Helper()
	harness.Check(b.t, os.Symlink(harness.Binary(b.t), b.path("bdii-update")))
	return b.path("bdii-update")
}

func TestUpdaterDetachesAndKeepsItsPIDFile(t *testing.T) {
	t.Parallel()
	addr, err := server.FreeAddr()
	harness.Check(t, err)
	_, port, err := net.SplitHostPort(addr)
	harness.Check(t, err)
	b := newBDII(t, "BDII_PORT="+port)
	b.prints("provider/p", service("tape"))
	updater := linkAsUpdater(b)
	if out := harness.Run(t, updater, "-c", b.path("bdii.conf"), "-d"); out.Code != 0 {
		t.Fatalf("bdii-update -d: %v", out)
	}
	text, err := os.ReadFile(b.path("bdii.pid"))
	harness.Check(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	harness.Check(t, err)
	t.Cleanup(func() {
		harness.Check(t, syscall.Kill(pid, syscall.SIGTERM))
		harness.Eventually(t, "the pid file is gone", func() error {
			if _, err := os.Stat(b.path("bdii.pid")); err == nil {
				return errors.New("it is there")
			}
			return nil
		})
	})
	s := &harness.Server{Command: server.Command{Addr: addr, Log: b.path("bdii.log")}}
	awaitDNs(t, s, "o=grid", services, serviceDN("tape"))

	second := newBDII(t, "BDII_PORT="+port)
	out := harness.Run(t, updater, "-c", second.path("bdii.conf"), "-d")
	if out.Code != exitFailure || !strings.Contains(out.Stderr, second.path("bdii.log")) {
		t.Errorf("on a port that is taken, want a failure that names the log, got %v", out)
	}
	if out := harness.Run(t, updater, "-d"); out.Code != exitUsage {
		t.Errorf("with no -c: %v", out)
	}
}
