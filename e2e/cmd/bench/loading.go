package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	startRow   = "from start to answering"
	refreshRow = "refresh until visible"
	memoryRow  = "resident memory"

	repetitions = 3
)

// measureLoading prints the second table. Nothing in it is pinned.
func (b *bench) measureLoading(memory memoryUse) error {
	wantStart, wantRefresh := b.rows.MatchString(startRow), b.rows.MatchString(refreshRow)
	wantMemory := b.rows.MatchString(memoryRow)
	if b.clients || !wantStart && !wantRefresh && !wantMemory {
		return nil
	}
	var slapadd, start, refresh []float64
	var traffic tally
	for range repetitions {
		if !b.noSlapd && (wantStart || wantRefresh) {
			took, err := b.timeSlapadd()
			if err != nil {
				return err
			}
			slapadd = append(slapadd, took.Seconds())
		}
		if wantStart || wantRefresh {
			times, err := b.timeGridinfo(wantRefresh, &traffic)
			if err != nil {
				return err
			}
			start, refresh = append(start, times.start.Seconds()), append(refresh, times.refresh.Seconds())
		}
	}

	b.report.loadingHeader()
	if wantStart {
		b.report.loading(startRow+", s", "slapadd -q", median(slapadd), median(start), 2)
	}
	if wantRefresh {
		b.report.loading(refreshRow+", s", "slapadd -q", median(slapadd), median(refresh), 3)
	}
	if wantMemory {
		b.report.loading(memoryRow+", MB", "slapd", memory.slapd, memory.gridinfo, 1)
	}
	if wantRefresh {
		fmt.Printf("\nA refresh changes %d entries. Meanwhile %.0f searches were answered, with a p99 of %s ms.\n",
			b.grid.Shares(), traffic.searches(), figure(traffic.p99Milliseconds()))
	}
	return nil
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func (b *bench) timeSlapadd() (time.Duration, error) {
	fresh := b.slapd
	fresh.Dir = filepath.Join(b.scratch, "slapadd")
	defer os.RemoveAll(fresh.Dir)
	if err := fresh.Configure(); err != nil {
		return 0, err
	}
	start := time.Now()
	err := fresh.Load("-q")
	return time.Since(start), err
}

type loadTimes struct {
	start, refresh time.Duration
}

func (b *bench) timeGridinfo(refresh bool, traffic *tally) (loadTimes, error) {
	// Hard links stand in for copies, so the folder has to be beside the data.
	dir, err := os.MkdirTemp(b.dir, "served")
	if err != nil {
		return loadTimes{}, err
	}
	defer os.RemoveAll(dir)
	served := filepath.Join(dir, "grid.ldif")
	if err := os.Link(b.files[0], served); err != nil {
		return loadTimes{}, err
	}
	command, err := b.gridinfo(served)
	if err != nil {
		return loadTimes{}, err
	}

	start := time.Now()
	process, err := command.Start()
	if err != nil {
		return loadTimes{}, err
	}
	defer process.Kill()
	sites, err := ask(process.Addr, wire.Search{Base: gen.GlueSuffix, Scope: wire.Sub, Filter: "(objectClass=GLUE2AdminDomain)"})
	times := loadTimes{start: time.Since(start)}
	if err == nil && len(sites.Entries) != b.grid.Sites {
		err = fmt.Errorf("the first answer has %d sites of %d", len(sites.Entries), b.grid.Sites)
	}
	if err == nil && refresh {
		times.refresh, err = b.timeRefresh(process.Addr, served, traffic)
	}
	return times, err
}
