package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

// cpus is where the servers and the driver run.
type cpus struct {
	server, driver int
	all            string // as a list such as 0-3,8
}

// chooseCPUs takes the first and the last CPU that this process may use.
func chooseCPUs() (cpus, error) {
	all, err := statusField(os.Getpid(), "Cpus_allowed_list")
	if err != nil {
		return cpus{}, err
	}
	numbers := strings.FieldsFunc(all, func(r rune) bool { return r == '-' || r == ',' })
	if len(numbers) < 2 {
		return cpus{}, errors.New("two CPUs are needed: one for the server and one for the driver")
	}
	first, firstErr := strconv.Atoi(numbers[0])
	last, lastErr := strconv.Atoi(numbers[len(numbers)-1])
	return cpus{server: first, driver: last, all: all}, errors.Join(firstErr, lastErr)
}

// pinDriver confines this process, and what it starts without taskset, to the driver's CPU.
func (c cpus) pinDriver() error {
	runtime.GOMAXPROCS(1)
	return pin(os.Getpid(), strconv.Itoa(c.driver))
}

func (c cpus) unpinDriver() error {
	defer runtime.SetDefaultGOMAXPROCS()
	return pin(os.Getpid(), c.all)
}

func pin(pid int, list string) error {
	_, err := server.Run(exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", list, strconv.Itoa(pid)))
	return err
}

// cpuTime sums the user and system time of a process's threads. The scheduler counts it in
// nanoseconds, where /proc/PID/stat has ticks of 10 ms.
func cpuTime(pid int) (time.Duration, error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || len(threads) == 0 {
		return 0, fmt.Errorf("process %d has no schedstat in /proc", pid)
	}
	var total time.Duration
	for _, path := range threads {
		text, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		var running time.Duration
		if _, err := fmt.Sscan(string(text), &running); err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		total += running
	}
	return total, nil
}

func residentMB(pid int) (float64, error) {
	field, err := statusField(pid, "VmRSS")
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(field, " kB"), 64)
	return kibibytes * 1024 / 1e6, err
}

func statusField(pid int, name string) (string, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(status)) {
		if value, found := strings.CutPrefix(line, name+":"); found {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("/proc/%d/status has no %s", pid, name)
}
