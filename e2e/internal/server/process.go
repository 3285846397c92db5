// Package server builds and runs the programs under test, gridinfo and slapd, on loopback.
// It serves both the tests and the benchmark, so it does not import package testing.
package server

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const (
	startLimit = time.Minute
	stopLimit  = 20 * time.Second
)

// Command says how to start a server. It can be started again after the process has ended.
type Command struct {
	Argv []string
	Addr string // HOST:PORT, where it will listen
	Log  string // the file to which its output is appended
}

// URL is the server's LDAP URL.
func (c Command) URL() string { return "ldap://" + c.Addr }

// Pinned returns the same command, confined to one CPU.
func (c Command) Pinned(cpu int) Command {
	c.Argv = append([]string{"taskset", "-c", strconv.Itoa(cpu)}, c.Argv...)
	return c
}

// Output returns what the server has logged.
func (c Command) Output() string {
	text, err := os.ReadFile(c.Log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Process is a started server.
type Process struct {
	Command
	cmd   *exec.Cmd
	ended chan struct{}
}

// Start starts the server and waits until its port is open.
func (c Command) Start() (*Process, error) {
	log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = Environment()
	cmd.SysProcAttr = dieWithParent()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Command: c, cmd: cmd, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // cmd.ProcessState keeps the outcome
		close(p.ended)
	}()
	if err := p.awaitPort(); err != nil {
		p.Kill()
		return nil, fmt.Errorf("%v: %w; it wrote:\n%s", c.Argv, err, c.Output())
	}
	return p, nil
}

func (p *Process) awaitPort() error {
	for deadline := time.Now().Add(startLimit); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if !p.Running() {
			return fmt.Errorf("ended before it listened (%v)", p.cmd.ProcessState)
		}
		if socket, err := net.Dial("tcp", p.Addr); err == nil {
			return socket.Close()
		}
	}
	return fmt.Errorf("did not listen within %v", startLimit)
}

// PID is the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Kill ends the process as a crash would. It does nothing to one that has ended.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// Stop sends SIGTERM, and returns an error unless the process then exits with 0.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.ended:
	case <-time.After(stopLimit):
		p.Kill()
		return fmt.Errorf("still running %v after SIGTERM", stopLimit)
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("after SIGTERM: %v", p.cmd.ProcessState)
	}
	return nil
}

// Environment keeps OpenLDAP's tools from reading the machine's ldap.conf, and a binary with
// the race detector from sleeping for a second as it exits.
func Environment() []string {
	return append(os.Environ(), "LDAPNOINIT=1", "GORACE=atexit_sleep_ms=0")
}

// FreeAddr returns an unused loopback address. Its port is below the range from which the kernel
// serves outgoing connections, so that none of those takes it while a server restarts.
func FreeAddr() (string, error) {
	for range 100 {
		addr := "127.0.0.1:" + strconv.Itoa(10_000+rand.IntN(22_000))
		if listener, err := net.Listen("tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", errors.New("no free port on 127.0.0.1")
}
