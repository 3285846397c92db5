// Package harness lets tests run gridinfo, slapd and OpenLDAP's tools as separate processes.
// Whatever a test starts ends with that test, and a race report or a crash in it fails the test.
package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

const (
	// patience bounds every wait. It is long because no test asserts on speed.
	patience     = 45 * time.Second
	pollInterval = 100 * time.Millisecond
)

// binary builds the product on first use. Main sets it.
var binary func() (string, error)

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "gridinfo-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) { return server.BuildGridinfo(dir, RaceDetectorOn()) })
	return m.Run()
}

// RaceDetectorOn reports whether the tests, and so the product, are built with -race.
func RaceDetectorOn() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Check ends the test if err is not nil. If the cause is an absent outside program the test
// skips, unless GRIDINFO_NO_SKIP=1.
func Check(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, server.ErrAbsent) && os.Getenv("GRIDINFO_NO_SKIP") != "1" {
		t.Skipf("skipped: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until the condition returns nil, and ends the test if that takes too long.
func Eventually(t *testing.T, what string, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %v until %s: %v", patience, what, err)
		}
		time.Sleep(pollInterval)
	}
}

// Throughout polls for the duration, and ends the test if the condition ever returns an error.
func Throughout(t *testing.T, duration time.Duration, what string, condition func() error) {
	t.Helper()
	for deadline := time.Now().Add(duration); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if err := condition(); err != nil {
			t.Fatalf("it stopped being true that %s: %v", what, err)
		}
	}
}

// WriteFile writes a temporary file and returns its path.
func WriteFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// shortTempDir stands in for t.TempDir, whose paths can be too long for a Unix socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "gridinfo")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	return dir
}
