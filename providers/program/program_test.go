package program_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/providers/program"
	"github.com/gridinfo/gridinfo/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const printEntry = `printf 'dn: o=%s\nobjectClass: organization\n' "${NAME:-grid}"; `

func shell(script string) program.Options { return program.Options{Command: program.Shell(script)} }

func provide(t *testing.T, o program.Options) (dns string, err error) {
	t.Helper()
	out := directory.NewEdition(schema.New(), nil)
	err = program.New(o).Provide(t.Context(), out)
	for _, entry := range out.Entries() {
		dns += entry.DN().String() + ";"
	}
	return dns, err
}

func TestOutputIsPublished(t *testing.T) {
	for name, test := range map[string]struct {
		options program.Options
		want    string
	}{
		"an entry":        {shell(printEntry), "o=grid;"},
		"no entries":      {shell("echo version: 1"), ""},
		"input is empty":  {shell("cat; " + printEntry), "o=grid;"},
		"a late child":    {shell("(while kill -0 $$; do :; done; " + printEntry + ") &"), "o=grid;"},
		"extra variables": {program.Options{Command: program.Shell(printEntry), Env: []string{"NAME=x"}}, "o=x;"},
		"no shell":        {program.Options{Command: []string{"echo", "dn: o=$HOME *"}}, "o=$HOME *;"},
		"at the limit":    {program.Options{Command: []string{"echo", "dn: o=x"}, MaxOutput: 8}, "o=x;"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := provide(t, test.options); err != nil || got != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestFailuresSayWhyAndKeepSecrets(t *testing.T) {
	for name, test := range map[string]struct {
		options program.Options
		want    string
	}{
		"status":            {shell(printEntry + "echo secret >&2; exit 3"), "exit status 3"},
		"status, no output": {shell("exit 4 # secret"), "exit status 4"},
		"no output":         {shell("true secret"), ldif.ErrEmpty.Error()},
		"not LDIF":          {shell("echo secret"), ldif.ErrNotLDIF.Error()},
		"no command":        {program.Options{}, "no program"},
		"not in PATH":       {program.Options{Command: []string{"absent --password secret"}}, "not found"},
		"no such file":      {program.Options{Command: []string{"/absent --password secret"}}, "no such file"},
		"past the limit":    {program.Options{Command: []string{"yes", "# secret"}, MaxOutput: 1000}, "limit of 1000 bytes"},
		"killed": {
			program.Options{Command: program.Shell(printEntry + "kill -9 $$")}, "signal: killed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := provide(t, test.options)
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v; want %q and no secret", err, test.want)
			}
		})
	}
}

func TestStderrIsBounded(t *testing.T) {
	var lines []string
	o := shell(`exec 3>&1 >&2; printf 'one\r\n\n%05000d\n' 0; yes more | head -n 50000; printf last; echo version: 1 >&3`)
	o.Stderr = func(line string) { lines = append(lines, line) }
	if _, err := provide(t, o); err != nil || len(lines) != 101 {
		t.Fatalf("got %d lines, %v", len(lines), err)
	}
	want := []string{"one", strings.Repeat("0", 1024), "more", "(49903 more lines left out)"}
	if diff := cmp.Diff(want, append(lines[:3:3], lines[100])); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadOutputIsDiscarded(t *testing.T) {
	err := program.Run(t.Context(), shell("head -c 1000000 /dev/zero"), func(io.Reader) error { return nil })
	if err != nil {
		t.Error(err)
	}
}

func TestEndedContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := program.Run(ctx, shell("true"), func(io.Reader) error { return errors.New("it ran") })
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// lifeline returns the shell command with which a script opens a named pipe for
// all its descendants to inherit, and a function that returns once all are gone.
func lifeline(t *testing.T) (hold string, awaitRelease func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	released := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(path)
		released <- err
	}()
	return "exec 9>'" + path + "'; ", func() {
		if err := <-released; err != nil {
			t.Error(err)
		}
	}
}

func TestWholeGroupIsStopped(t *testing.T) {
	errRefused := errors.New("refused")
	drain := func(r io.Reader, _ func()) error {
		_, err := io.Copy(io.Discard, r)
		return err
	}
	cancelFirst := func(r io.Reader, cancel func()) error { cancel(); return drain(r, nil) }
	cancelLast := func(r io.Reader, cancel func()) error { defer cancel(); return drain(r, nil) }
	for name, test := range map[string]struct {
		script string
		read   func(r io.Reader, cancel func()) error
		want   error
	}{
		"cancelled":        {"sleep 999 & echo $$; wait", cancelFirst, context.Canceled},
		"SIGTERM ignored":  {"trap '' TERM; sleep 999 & echo $$; wait", cancelFirst, context.Canceled},
		"stubborn child":   {"(trap '' TERM; echo $$; sleep 999) & wait", cancelFirst, context.Canceled},
		"output closed":    {"echo $$; exec >&-; sleep 999", cancelLast, context.Canceled},
		"too much output":  {"sleep 999 & echo $$; yes", drain, program.ErrOutputLimit},
		"output left open": {"sleep 999 & echo $$", drain, program.ErrOutputLeftOpen},
		"the reader fails": {"sleep 999 & echo $$; wait", func(io.Reader, func()) error { return errRefused }, errRefused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			hold, awaitRelease := lifeline(t)
			var pid int
			o := program.Options{Command: program.Shell(hold + test.script), MaxOutput: 1 << 20, Stderr: func(string) {}}
			err := program.Run(ctx, o, func(stdout io.Reader) error {
				pid = readPID(t, stdout)
				return test.read(stdout, cancel)
			})
			if !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
			if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("the program was not reaped: %v", err)
			}
			awaitRelease()
		})
	}
}

func readPID(t *testing.T, r io.Reader) int {
	t.Helper()
	line, _ := bufio.NewReader(r).ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestProgramMayCleanUpOnSIGTERM(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last string
	o := shell("trap 'echo cleaned >&2; exit' TERM; echo $$; while :; do :; done")
	o.Stderr = func(line string) { last = line }
	err := program.Run(ctx, o, func(stdout io.Reader) error {
		readPID(t, stdout)
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || last != "cleaned" {
		t.Errorf("got %v, and %q on standard error", err, last)
	}
}

func TestBackgroundProcessWithItsOwnOutputIsLeftAlone(t *testing.T) {
	o := shell("sleep 999 >/dev/null & echo $!")
	o.Stderr = func(string) {}
	var pid int
	err := program.Run(t.Context(), o, func(stdout io.Reader) error {
		pid = readPID(t, stdout)
		return nil
	})
	if killErr := syscall.Kill(pid, syscall.SIGKILL); err != nil || killErr != nil {
		t.Errorf("the run gave %v, and ending the background process %v", err, killErr)
	}
}
