package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// A thousand processes would not fit in memory, so each offers many suffixes. The
// index keeps a registration, a connection and a copy for each all the same.
const (
	childProcesses  = 10
	childrenInEach  = 100
	entriesInAChild = 20
	idleTime        = 10 * time.Second
)

// measureChildren times a thousand children joining a mirror, and what they then cost it.
func (b *bench) measureChildren() error {
	index, err := b.start("--giis", topIndex)
	if err != nil {
		return err
	}
	defer index.Kill()
	start := time.Now()
	for process := range childProcesses {
		flags, err := b.childFlags(process)
		if err != nil {
			return err
		}
		child, err := b.start(append(flags, "--register", index.URL()+"/"+topIndex)...)
		if err != nil {
			return err
		}
		defer child.Kill()
	}
	search := wire.Search{Base: topIndex, Scope: wire.Sub, Filter: "(cn=node0)", Attrs: []string{"1.1"}}
	if err := awaitEntries(index.Addr, search, childProcesses*childrenInEach); err != nil {
		return err
	}
	b.report.untargeted("1,000 children register and load, s", time.Since(start).Seconds())

	time.Sleep(settle)
	before, err := cpuTime(index.PID())
	if err != nil {
		return err
	}
	time.Sleep(idleTime)
	after, err := cpuTime(index.PID())
	if err != nil {
		return err
	}
	memory, err := residentMB(index.PID())
	b.report.untargeted("  the index then idles at, % of a CPU", 100*(after-before).Seconds()/idleTime.Seconds())
	b.report.untargeted("  and takes, MB", memory)
	return err
}

func (b *bench) childFlags(process int) (flags []string, err error) {
	var text []byte
	for child := range childrenInEach {
		suffix := fmt.Sprintf("Mds-Vo-name=child%d-%d,o=grid", process, child)
		flags = append(flags, "--register-suffix", suffix)
		for node := range entriesInAChild {
			text = fmt.Appendf(text, "dn: cn=node%d,%s\nobjectClass: device\n\n", node, suffix)
		}
	}
	path := filepath.Join(b.scratch, fmt.Sprintf("children%d.ldif", process))
	return append(flags, "--ldif", path), os.WriteFile(path, text, 0o600)
}
