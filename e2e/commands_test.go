package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func TestQuickStartShowsThisMachine(t *testing.T) {
	t.Parallel()
	hostname, err := os.Hostname()
	harness.Check(t, err)
	s := harness.Serve(t)

	harness.Eventually(t, "the site index shows this machine", func() error {
		reply := s.Search(t, siteSuffix, "(Mds-Cpu-Total-count>=1)")
		for _, e := range reply.Entries {
			name := e.Value("Mds-Host-hn")
			cpus, _ := strconv.Atoi(e.Value("Mds-Cpu-Total-count"))
			// The published name may be the fully qualified one.
			isThisHost := strings.HasPrefix(strings.ToLower(name), strings.ToLower(hostname))
			if isThisHost && cpus >= 1 && e.DN == "Mds-Host-hn="+name+","+siteSuffix {
				return reply.Err()
			}
		}
		return fmt.Errorf("no entry for %s: %v", hostname, reply.Output)
	})
}

func TestSIGTERMExitsWithZeroDespiteAnIdleClient(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--ldif", arcLDIF)
	dial(t, s)
	mustFind(t, s, localSuffix, queues)
	harness.Check(t, s.Stop())
}

func TestSearchCommand(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--ldif", arcLDIF)
	search := func(args ...string) []string {
		return append([]string{"search", "-H", s.URL(), "-b", localSuffix}, args...)
	}
	busy := []string{"(nordugrid-queue-running>=50)", "nordugrid-queue-running"}

	t.Run("ldif is what ldapsearch gets", func(t *testing.T) {
		records, err := entry.ParseLDIF(succeed(t, search("-o", "ldif", anything)...))
		harness.Check(t, err)
		var got []entry.Entry
		for _, record := range records {
			got = append(got, record.Entry)
		}
		harness.Check(t, entry.Diff(mustFind(t, s, localSuffix, anything), got))
	})
	for _, format := range []string{"table", "json"} {
		t.Run(format, func(t *testing.T) {
			out := succeed(t, search(append([]string{"-o", format}, busy...)...)...)
			if !strings.Contains(out, "short") || !strings.Contains(out, "100") || strings.Contains(out, "gpu") {
				t.Errorf("want only the queue short, with its 100 jobs, in:\n%s", out)
			}
			if format == "json" {
				checkJSON(t, out)
			}
		})
	}
	t.Run("explain shows the plan", func(t *testing.T) {
		mustContain(t, succeed(t, search("--explain", busy[0])...), "nordugrid-queue-running")
	})
	t.Run("explain says when a term can never match", func(t *testing.T) {
		out := succeed(t, search("--explain", "(|"+queues+"(noSuchAttribute=1))")...)
		mustContain(t, strings.ToLower(out), "nosuchattribute", "never")
	})
	t.Run("a missing base fails", func(t *testing.T) {
		fail(t, exitFailure, "search", "-H", s.URL(), "-b", queueDN("absent"), anything)
	})
	t.Run("a malformed filter is wrong usage", func(t *testing.T) { fail(t, exitUsage, search("(&(a=b)")...) })
}

func TestStatusCommandListsSourcesAndChildren(t *testing.T) {
	t.Parallel()
	leaf := harness.Serve(t, "--ldif", foreignLDIF)
	s := harness.Serve(t, "--ldif", arcLDIF, "--giis", siteSuffix, "--child", leaf.URLOf(fixedSuffix))
	mustFind(t, s, localSuffix, queues)

	asJSON := succeed(t, "status", "-H", s.URL(), "-o", "json")
	checkJSON(t, asJSON)
	mustContain(t, asJSON, "arc.ldif", leaf.Port())
	mustContain(t, succeed(t, "status", "-H", s.URL()), "arc.ldif", leaf.Port())
}

func TestVersionCommand(t *testing.T) {
	t.Parallel()
	mustContain(t, succeed(t, "version"), "gridinfo")
}

func TestCommandsFailWithoutAServer(t *testing.T) {
	t.Parallel()
	gone := harness.Serve(t, "--ldif", arcLDIF)
	gone.Kill()
	mustContain(t, fail(t, exitFailure, "search", "-H", gone.URL(), "-b", localSuffix, anything), gone.Addr)
	mustContain(t, fail(t, exitFailure, "status", "-H", gone.URL()), gone.Addr)
}

func TestWrongUsageNamesTheMistake(t *testing.T) {
	t.Parallel()
	addr, err := server.FreeAddr()
	harness.Check(t, err)
	for _, args := range [][]string{
		{"no-such-command"},
		{"version", "--no-such-flag"},
		{"serve", "--listen", addr, "--data", t.TempDir(), "--giis", siteSuffix, "--giis-mode", "no-such-mode"},
	} {
		mustContain(t, fail(t, exitUsage, args...), args[len(args)-1])
	}
}

// succeed runs a gridinfo command that must exit with 0, and returns its results.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	out := harness.Gridinfo(t, args...)
	if out.Code != 0 {
		t.Fatalf("gridinfo %q: %v", args, out)
	}
	return out.Stdout
}

// fail runs a gridinfo command that must exit with the code, and returns its complaint.
func fail(t *testing.T, code int, args ...string) string {
	t.Helper()
	out := harness.Gridinfo(t, args...)
	if out.Code != code || out.Stderr == "" {
		t.Fatalf("gridinfo %q: want exit code %d and a message, got %v", args, code, out)
	}
	return out.Stderr
}

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// checkJSON accepts one JSON value or a stream of them.
func checkJSON(t *testing.T, text string) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	for first := true; first || decoder.More(); first = false {
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
	}
}
