package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/gridinfo/gridinfo/gris"
)

// Go lets the heap double between collections. Entries hold no pointers and are
// cheap to mark, so a large heap can be collected far sooner than that.
const (
	minHeadroom     = 12 << 20
	minHeadroomRate = 20 // percent of the live heap
	// largeChange is how many entries a run must change to leave enough garbage
	// for it to be handed back to the system without delay.
	largeChange = 10_000
)

// tuneMemory keeps the process close to the size of its data, unless GOGC says
// otherwise. It returns what to call after each run of a source.
func tuneMemory() func(gris.Status) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	adjustAfterEachCollection()
	release := time.AfterFunc(time.Hour, debug.FreeOSMemory)
	return func(run gris.Status) {
		if run.Added+run.Modified+run.Removed >= largeChange {
			release.Reset(time.Second)
		}
	}
}

func adjustAfterEachCollection() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	rate := 100 * minHeadroom / max(live[0].Value.Uint64(), minHeadroom/3)
	debug.SetGCPercent(max(int(rate), minHeadroomRate))
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { adjustAfterEachCollection() }, struct{}{})
}
