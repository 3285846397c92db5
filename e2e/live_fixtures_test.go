package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const (
	cpuCount  = "Mds-Cpu-Total-count"
	bigHosts  = "(" + cpuCount + ">=8)"
	hostsOnly = "(objectClass=MdsHost)"
	// notVOs leaves out the roots of leaves and indexes.
	notVOs = "(!(objectClass=MdsVo))"
)

// hosts holds each host's number of CPUs. A host is a subtree: itself and a device.
type hosts map[string]int

func manyHosts(count int) hosts {
	many := hosts{}
	for i := range count {
		many[fmt.Sprint("h", i)] = 1
	}
	return many
}

func voSuffix(name string) string       { return "Mds-Vo-name=" + name + ",o=grid" }
func hostDN(name, suffix string) string { return "Mds-Host-hn=" + name + "," + suffix }
func diskDN(name, suffix string) string { return "Mds-Device-name=disk," + hostDN(name, suffix) }

func voRecord(suffix string) string {
	return record(suffix, "objectClass: MdsVo", strings.Replace(entry.RDNs(suffix)[0], "=", ": ", 1))
}

func (h hosts) under(suffix string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(h)) {
		text.WriteString(record(hostDN(name, suffix), "objectClass: MdsHost", "objectClass: MdsCpuTotal",
			"Mds-Host-hn: "+name, fmt.Sprint(cpuCount, ": ", h[name])))
		text.WriteString(record(diskDN(name, suffix), "objectClass: MdsDevice", "Mds-Device-name: disk"))
	}
	return text.String()
}

func cpuChange(dn string, cpus int) string {
	return record(dn, "changetype: modify", "replace: "+cpuCount, fmt.Sprint(cpuCount, ": ", cpus), "-")
}

func hostRemoval(name, suffix string) string {
	return record(diskDN(name, suffix), "changetype: delete") + record(hostDN(name, suffix), "changetype: delete")
}

// sourceKind is the flag by which a leaf gets its data.
type sourceKind string

const (
	fromFile   sourceKind = "--ldif"
	fromStream sourceKind = "--stream"
)

// A liveLeaf is a gridinfo whose hosts a test changes, whether it is running or not.
type liveLeaf struct {
	*harness.Server
	files  folder
	kind   sourceKind
	suffix string
	hosts  hosts
}

func startLeaf(t *testing.T, name string, kind sourceKind, initial hosts, flags ...string) *liveLeaf {
	t.Helper()
	l := &liveLeaf{files: newFolder(t), kind: kind, suffix: voSuffix(name), hosts: initial}
	source := l.writeWhole()
	if kind == fromStream {
		source = fmt.Sprintf("exec %s -c +1 -f '%s'", harness.Program(t, "tail"), source)
	}
	l.Server = harness.Serve(t, append([]string{string(kind), source}, flags...)...)
	return l
}

func (l *liveLeaf) writeWhole() string {
	return l.files.write("data.ldif", voRecord(l.suffix)+l.hosts.under(l.suffix))
}

// restart has a stream begin with the present content, and none of its history.
func (l *liveLeaf) restart() {
	l.Kill()
	l.writeWhole()
	l.Restart()
}

func (l *liveLeaf) set(name string, cpus int) {
	change := hosts{name: cpus}.under(l.suffix)
	if _, exists := l.hosts[name]; exists {
		change = cpuChange(l.dn(name), cpus)
	}
	l.hosts[name] = cpus
	l.publish(change)
}

func (l *liveLeaf) remove(name string) {
	delete(l.hosts, name)
	l.publish(hostRemoval(name, l.suffix))
}

func (l *liveLeaf) publish(change string) {
	if l.kind == fromFile {
		l.writeWhole()
		return
	}
	journal, err := os.OpenFile(l.files.path("data.ldif"), os.O_WRONLY|os.O_APPEND, 0)
	harness.Check(l.files.t, err)
	_, err = journal.WriteString(change)
	harness.Check(l.files.t, errors.Join(err, journal.Close()))
}

func (l *liveLeaf) dn(host string) string { return hostDN(host, l.suffix) }

// mountIn is the DN of the leaf's root in an index.
func (l *liveLeaf) mountIn(indexSuffix string) string {
	return child{suffix: l.suffix}.nameIn(indexSuffix)
}

// awaitAt waits until a server has exactly the leaf's hosts under a base.
func (l *liveLeaf) awaitAt(s *harness.Server, base string) {
	l.files.t.Helper()
	awaitContent(l.files.t, s, base, l.hosts.under(base))
}

// awaitContent waits until the entries under a base, other than VOs, are those of the LDIF.
func awaitContent(t *testing.T, s *harness.Server, base, ldif string) {
	t.Helper()
	want := parseEntries(t, ldif)
	harness.Eventually(t, s.Addr+" has the right entries under "+base, func() error {
		reply := s.Search(t, base, notVOs)
		return errors.Join(reply.Err(), entry.Diff(want, reply.Entries))
	})
}

// startMirror starts an index that notices a silent child within about a second.
func startMirror(t *testing.T, suffix string, childURLs ...string) *harness.Server {
	t.Helper()
	flags := []string{"--giis", suffix, "--giis-poll", "300ms", "--child-timeout", "1s"}
	return harness.Serve(t, append(flags, childFlags(childURLs)...)...)
}

func childFlags(urls []string) (flags []string) {
	for _, url := range urls {
		flags = append(flags, "--child", url)
	}
	return flags
}
