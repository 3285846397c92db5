package harness

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

// Output is what a program left behind. OpenLDAP's tools exit with the LDAP result code.
type Output struct {
	Code           int
	Stdout, Stderr string
}

func (o Output) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", o.Code, o.Stdout, o.Stderr)
}

// Gridinfo runs a gridinfo command to its end.
func Gridinfo(t *testing.T, args ...string) Output {
	t.Helper()
	return Run(t, Binary(t), args...)
}

// Binary returns the path of the built product.
func Binary(t *testing.T) string {
	t.Helper()
	path, err := binary()
	Check(t, err)
	return path
}

// Program returns the path of an outside program that the test needs.
func Program(t *testing.T, name string) string {
	t.Helper()
	path, err := server.FindProgram(name)
	Check(t, err)
	return path
}

// Tool runs one of OpenLDAP's tools against the server, anonymously.
func (s *Server) Tool(t *testing.T, name string, args ...string) Output {
	t.Helper()
	return Run(t, Program(t, name), append([]string{"-x", "-H", s.URL()}, args...)...)
}

// Reply is ldapsearch's output, parsed.
type Reply struct {
	Output
	Entries    []entry.Entry
	References []string // the URLs of search references
	Referrals  []string // the URLs in a result with code 10
	MatchedDN  string
	Diagnostic string
}

// Search runs ldapsearch, which follows no referral, with a base and further arguments.
func (s *Server) Search(t *testing.T, base string, args ...string) Reply {
	t.Helper()
	reply := Reply{Output: s.Tool(t, "ldapsearch", append([]string{"-o", "ldif-wrap=no", "-b", base}, args...)...)}
	records, err := entry.ParseLDIF(reply.Stdout)
	Check(t, err)
	for _, record := range records {
		switch {
		case strings.HasPrefix(record.Text, "dn:"):
			reply.Entries = append(reply.Entries, record.Entry)
		case record.Values("result") != nil:
			reply.Referrals = record.Values("ref")
			reply.MatchedDN = record.Value("matchedDN")
			reply.Diagnostic = strings.Join(record.Values("text"), "\n")
		default:
			reply.References = append(reply.References, record.Values("ref")...)
		}
	}
	return reply
}

// Err returns an error unless the search succeeded.
func (r Reply) Err() error {
	if r.Code != 0 {
		return fmt.Errorf("ldapsearch: result code %d: %s%s", r.Code, r.Diagnostic, r.Stderr)
	}
	return nil
}

// Run runs a program to its end.
func Run(t *testing.T, path string, args ...string) Output {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = server.Environment()

	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) {
		Check(t, err)
	}
	if ctx.Err() != nil {
		t.Fatalf("%v did not end within %v", cmd, patience)
	}
	if hasRaceReport(stderr.String()) {
		t.Errorf("%v reported a data race:\n%s", cmd, &stderr)
	}
	return Output{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}
