package server

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// BuildGridinfo builds the product into dir and returns its path, unless GRIDINFO_BINARY names
// a binary to use instead.
func BuildGridinfo(dir string, race bool) (string, error) {
	if binary := os.Getenv("GRIDINFO_BINARY"); binary != "" {
		return filepath.Abs(binary)
	}
	root, err := productRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "gridinfo")
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-o", binary, "./cmd/gridinfo")
	build.Dir = root
	if !race {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	_, err = Run(build)
	return binary, err
}

// Gridinfo returns a `gridinfo serve` command on a free port, with its state and its log in dir.
func Gridinfo(binary, dir string, flags ...string) (Command, error) {
	addr, err := FreeAddr()
	argv := append([]string{binary, "serve", "--listen", addr, "--data", filepath.Join(dir, "data")}, flags...)
	return Command{Argv: argv, Addr: addr, Log: filepath.Join(dir, "gridinfo.log")}, err
}

// productRoot is the folder above this module.
func productRoot() (string, error) {
	goMod, err := Run(exec.Command("go", "env", "GOMOD"))
	return filepath.Dir(filepath.Dir(strings.TrimSpace(goMod))), err
}

// Run runs a program that must succeed, and returns its standard output.
func Run(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return string(stdout), nil
}
