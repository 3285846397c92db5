package slurm

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func needFiles(t *testing.T, debianPackages string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if matches, _ := filepath.Glob(pattern); len(matches) == 0 {
			absent(t, pattern, debianPackages)
		}
	}
}

// socketDir is a temporary folder whose path is short enough for Unix sockets.
func socketDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "slurm")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// freePorts holds every port until all are chosen, so that they differ.
func freePorts(t *testing.T, count int) (ports []int) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// startDaemon runs a program until the test ends, and shows its log on failure.
func startDaemon(t *testing.T, env []string, program string, arguments ...string) {
	t.Helper()
	// A file, because Wait would also wait for children that inherit a pipe.
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(program, arguments...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", program, text)
		}
	})
}

func waitFor(t *testing.T, what string, done func() bool) {
	t.Helper()
	poll := time.NewTicker(50 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.After(30 * time.Second); !done(); {
		select {
		case <-poll.C:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
