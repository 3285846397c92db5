package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

// Background is a client that runs until it is interrupted or its test ends.
type Background struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr string // paths
}

// Start runs a program in the background.
func Start(t *testing.T, path string, args ...string) *Background {
	t.Helper()
	dir := t.TempDir()
	b := &Background{t, exec.CommandContext(t.Context(), path, args...), filepath.Join(dir, "stdout"), filepath.Join(dir, "stderr")}
	stdout, err := os.Create(b.stdout)
	Check(t, err)
	defer stdout.Close()
	stderr, err := os.Create(b.stderr)
	Check(t, err)
	defer stderr.Close()
	b.cmd.Stdout, b.cmd.Stderr, b.cmd.Env = stdout, stderr, server.Environment()
	Check(t, b.cmd.Start())
	t.Cleanup(func() {
		_ = b.cmd.Wait() // The test's context has killed it.
		if out := b.Output(); hasRaceReport(out.Stderr) {
			t.Errorf("%v reported a data race:\n%s", b.cmd, out.Stderr)
		}
	})
	return b
}

// Output returns what the program has printed so far. Its Code is -1 while it runs.
func (b *Background) Output() Output {
	b.t.Helper()
	stdout, err := os.ReadFile(b.stdout)
	Check(b.t, err)
	stderr, err := os.ReadFile(b.stderr)
	Check(b.t, err)
	return Output{Code: b.cmd.ProcessState.ExitCode(), Stdout: string(stdout), Stderr: string(stderr)}
}

// Await waits until the program has printed the text.
func (b *Background) Await(text string) {
	b.t.Helper()
	Eventually(b.t, fmt.Sprintf("%v prints %q", b.cmd, text), func() error {
		if out := b.Output(); !strings.Contains(out.Stdout+out.Stderr, text) {
			return fmt.Errorf("it has printed: %v", out)
		}
		return nil
	})
}

// Interrupt sends SIGINT and waits for the program to end.
func (b *Background) Interrupt() Output {
	b.t.Helper()
	Check(b.t, b.cmd.Process.Signal(os.Interrupt))
	_ = b.cmd.Wait() // The output has the exit code.
	return b.Output()
}
