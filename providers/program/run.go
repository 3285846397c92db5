package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// Errors for output that was not read to its end.
var (
	ErrOutputLimit    = errors.New("the program printed more than its limit")
	ErrOutputLeftOpen = errors.New("the program ended but left a background process holding its output, " +
		"which may be incomplete; wait for that process or redirect its output")
)

// lingerLimit is how long the output may stay open and silent once the program
// has exited.
const lingerLimit = 2 * time.Second

// Run runs a program with no input and gives its standard output to read. What
// read leaves unread is discarded. The output is whole only if Run returns nil.
//
// If ctx ends, read fails early or the output cannot be read to its end, the
// program's whole process group gets SIGTERM and, a second later, SIGKILL.
func Run(ctx context.Context, o Options, read func(stdout io.Reader) error) error {
	if ctx.Err() != nil {
		return stopped(ctx)
	}
	p, err := start(o)
	if err != nil {
		return err
	}
	defer p.release()
	defer context.AfterFunc(ctx, func() { _ = p.stdout.Close() })()

	stdout := &output{process: p, limit: cmp.Or(o.MaxOutput, DefaultMaxOutput)}
	readErr := read(stdout)
	if readErr == nil {
		_, _ = io.Copy(io.Discard, stdout) // stdout.err has the outcome.
	}
	if errors.Is(stdout.err, io.EOF) {
		select {
		case <-p.exited:
			// A failure explains empty or broken output better than the reader can.
			return cmp.Or(p.failure(), readErr)
		case <-ctx.Done():
		}
	}
	err = cmp.Or(stdout.err, readErr)
	if ctx.Err() != nil {
		err = stopped(ctx)
	}
	p.stopGroup()
	return err
}

func stopped(ctx context.Context) error {
	return fmt.Errorf("the program was stopped: %w", context.Cause(ctx))
}

// output is a program's standard output, bounded in size and in how long it
// may outlast the program.
type output struct {
	process     *process
	limit, size int64
	// err is what ended the output.
	err error
}

func (o *output) Read(buffer []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	// Only silence counts against the limit, so a slow reader loses nothing.
	if o.process.hasExited() {
		o.process.limitSilence()
	}
	n, err := o.process.stdout.Read(buffer)
	switch o.size += int64(n); {
	case o.size > o.limit:
		n, err = 0, fmt.Errorf("%w of %d bytes", ErrOutputLimit, o.limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = ErrOutputLeftOpen
	}
	o.err = err
	return n, err
}
