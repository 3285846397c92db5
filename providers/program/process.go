package program

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// stopGrace is how long a process group has to obey each signal.
	stopGrace    = time.Second
	stopInterval = 10 * time.Millisecond
	// stderrDelay bounds the wait for a standard error that a background process
	// has inherited.
	stderrDelay = 250 * time.Millisecond
)

// process is a running program, the leader of its own process group.
type process struct {
	command *exec.Cmd
	// stdout is not exec's pipe, which Wait closes with output still unread.
	stdout *os.File
	stderr *lineWriter
	// exited is closed once the program is reaped and waitErr is set.
	exited  chan struct{}
	waitErr error
}

func start(o Options) (*process, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("there is no program to run")
	}
	stdout, programEnd, err := os.Pipe()
	if err != nil {
		return nil, cannotStart(err)
	}
	defer programEnd.Close()

	command := exec.Command(o.Command[0], o.Command[1:]...)
	p := &process{command: command, stdout: stdout, stderr: &lineWriter{emit: o.Stderr}, exited: make(chan struct{})}
	command.Env = append(os.Environ(), o.Env...)
	command.Stdout = programEnd
	if o.Stderr != nil {
		command.Stderr = p.stderr
	}
	command.WaitDelay = stderrDelay
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		_ = stdout.Close()
		return nil, cannotStart(err)
	}
	go func() {
		p.waitErr = command.Wait()
		p.limitSilence()
		close(p.exited)
	}()
	return p, nil
}

// cannotStart leaves out the program's name, which holds the arguments too when
// a whole command line was given by mistake.
func cannotStart(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("the program cannot be started: %w", err)
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) limitSilence() { _ = p.stdout.SetReadDeadline(time.Now().Add(lingerLimit)) }

// failure says what was wrong with the way that the program ended.
func (p *process) failure() error {
	state := p.command.ProcessState
	if state != nil && state.Success() {
		return nil
	}
	return fmt.Errorf("the program failed: %w", p.waitErr)
}

// stopGroup ends the program and its descendants. It gives up on a program that
// not even SIGKILL ends, as on a dead mount; that is reaped whenever it does end.
func (p *process) stopGroup() {
	group := -p.command.Process.Pid
	_ = syscall.Kill(group, syscall.SIGTERM)
	isAlive := func() bool { return syscall.Kill(group, 0) == nil }
	for deadline := time.Now().Add(stopGrace); isAlive(); time.Sleep(stopInterval) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(group, syscall.SIGKILL)
			break
		}
	}
	_ = p.command.Process.Kill() // It may have left its group.
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
	}
}

func (p *process) release() {
	_ = p.stdout.Close()
	p.stderr.finish()
}
