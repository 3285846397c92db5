package server

import "syscall"

// dieWithParent leaves no server behind when a test times out or the benchmark is interrupted.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
