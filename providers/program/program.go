// Package program publishes the LDIF that a program prints.
//
// A run counts only if the program's output was read to its end and the
// program succeeded. Errors may be shown to anonymous clients, so they never
// hold the command line or anything that the program wrote to standard error.
package program

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"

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

// Stream runs a program that goes on printing LDIF entries and changes, and
// applies each to out. Its ending is an error, whatever its status.
func (p *Provider) Stream(ctx context.Context, out directory.Feed) error {
	options := p.options
	options.MaxOutput = math.MaxInt64 / 2
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var refused error
	err := Run(ctx, options, func(stdout io.Reader) error {
		refused = ldif.Follow(stdout, out, interrupt)
		return refused
	})
	return cmp.Or(refused, err, errEnded)
}

var errEnded = errors.New("the program ended, and should run for as long as the server")
