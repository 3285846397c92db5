package harness

import (
	"net"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

const logLinesShown = 40

// Server is a gridinfo or a slapd that belongs to one test.
type Server struct {
	server.Command
	t       *testing.T
	process *server.Process // nil while the test has it down
}

// Serve starts `gridinfo serve` with the flags, on a port and a data folder of its own.
func Serve(t *testing.T, flags ...string) *Server {
	t.Helper()
	command, err := server.Gridinfo(Binary(t), shortTempDir(t), flags...)
	Check(t, err)
	return start(t, command)
}

// Slapd loads the databases, with every value checked against its syntax, and starts slapd.
func Slapd(t *testing.T, databases ...server.Database) *Server {
	t.Helper()
	slapd := server.Slapd{Dir: shortTempDir(t), Databases: databases, Sorting: true}
	Check(t, slapd.Configure())
	Check(t, slapd.Load("-o", "value-check=yes"))
	command, err := slapd.Command()
	Check(t, err)
	return start(t, command)
}

func start(t *testing.T, command server.Command) *Server {
	t.Helper()
	s := &Server{Command: command, t: t}
	s.Restart()
	t.Cleanup(s.finish)
	return s
}

// URLOf returns ldap://host:port/DN.
func (s *Server) URLOf(dn string) string { return s.URL() + "/" + dn }

// Port returns the server's port.
func (s *Server) Port() string { return s.Addr[strings.LastIndexByte(s.Addr, ':')+1:] }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}

// Stop ends the server with SIGTERM, and returns an error unless it exits with 0.
func (s *Server) Stop() error {
	defer s.Kill()
	return s.process.Stop()
}

// Restart kills the server if it runs, and starts it on the same port and data with any more flags.
func (s *Server) Restart(moreFlags ...string) {
	s.t.Helper()
	s.Kill()
	s.Argv = append(s.Argv, moreFlags...)
	var err error
	s.process, err = s.Start()
	Check(s.t, err)
}

func (s *Server) finish() {
	crashed := s.process != nil && !s.process.Running()
	s.Kill()
	log := s.Output()
	switch {
	case crashed:
		s.t.Errorf("%v ended by itself:\n%s", s.Argv, log)
	case hasRaceReport(log):
		s.t.Errorf("%v reported a data race:\n%s", s.Argv, log)
	case s.t.Failed() && log != "":
		lines := strings.Split(log, "\n")
		s.t.Logf("%v logged:\n%s", s.Argv, strings.Join(lines[max(0, len(lines)-logLinesShown):], "\n"))
	}
}

func hasRaceReport(output string) bool { return strings.Contains(output, "WARNING: DATA RACE") }

// Hanging returns the address of a server that takes connections and never answers.
func Hanging(t *testing.T) string {
	t.Helper()
	// The kernel completes the handshakes by itself, so there is nothing to accept.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { Check(t, listener.Close()) })
	return listener.Addr().String()
}
