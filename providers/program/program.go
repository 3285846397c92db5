// Package program publishes the LDIF that a program prints.
//
// A run counts only if the program's output was read to its end and the
// program succeeded. Errors may be shown to anonymous clients, so they never
// hold the command line or anything that the program wrote to standard error.
package program

import (
	"context"
	"io"
	"log/slog"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

// DefaultMaxOutput is the limit on standard output when Options gives none.
const DefaultMaxOutput = 1 << 30

// Options says what to run and how.
type Options struct {
	// Command is the program and its arguments. No shell reads it; see Shell.
	Command []string
	// Env holds NAME=VALUE settings to add to the server's environment.
	Env []string
	// MaxOutput limits standard output, in bytes. Zero is DefaultMaxOutput.
	MaxOutput int64
	// IgnoreExitStatus accepts the output whatever status the program exits
	// with. Death by a signal still fails the run, as the output is cut short.
	IgnoreExitStatus bool
	// Stderr, if set, is given the first lines of a run's standard error, each
	// cut to a bounded length. Calls are serial, and end before the run does.
	Stderr func(line string)
}

// LogTo returns a Stderr that writes each line to a log.
func LogTo(log *slog.Logger) func(line string) {
	return func(line string) { log.Warn("the program wrote to standard error", "line", line) }
}

// Shell returns the Command that has the shell run a command line.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }

// A Provider runs one program.
type Provider struct {
	options Options
}

// New returns a Provider for the program that o describes.
func New(o Options) *Provider { return &Provider{options: o} }

// Provide runs the program once and publishes its output as it arrives.
func (p *Provider) Provide(ctx context.Context, out *directory.Edition) error {
	return Run(ctx, p.options, func(stdout io.Reader) error { return ldif.Publish(out, stdout, "") })
}
