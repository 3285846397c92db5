package ldiffile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

const (
	// quietPeriod is how long a file must be left alone when nothing says
	// whether its writer has finished.
	quietPeriod = 2 * time.Second
	// settlePeriod is the same for a file that is known to be closed. It outlasts
	// a tick of the file clock, so that any later write shows in the file's time,
	// and it bridges the gaps between the appends of a shell script.
	settlePeriod = 50 * time.Millisecond
	// recheckInterval is how often a file that is being written is looked at.
	recheckInterval = 50 * time.Millisecond
	// maxBuffered is the size up to which a file is read whole before any of it
	// is published, so that a change means another try and not a failed run.
	maxBuffered = 4 << 20
)

// writeState is what is known about a file's writers.
type writeState int

const (
	unknown writeState = iota
	writing
	finished
)

var (
	errUnfinished = errors.New("the file is still being written")
	errRewritten  = errors.New("the file was rewritten while it was being read")
)

func (p *Provider) publish(ctx context.Context, out *directory.Edition, path string) error {
	for ctx.Err() == nil {
		err := p.tryPublish(ctx, out, path)
		if errors.Is(err, errRewritten) {
			p.owed.Store(true)
		}
		if !errors.Is(err, errUnfinished) {
			return err
		}
		if !pause(ctx, recheckInterval) {
			p.owed.Store(true)
			return fmt.Errorf("%w: %w", errUnfinished, context.Cause(ctx))
		}
	}
	return context.Cause(ctx)
}

// tryPublish has published nothing when it returns errUnfinished.
func (p *Provider) tryPublish(ctx context.Context, out *directory.Edition, path string) error {
	file, before, err := openRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// It asks about the open file, so a rename over its name does no harm.
	isIntact := func() bool {
		isWriting := p.writeState(file) == writing
		now, err := file.Stat()
		return !isWriting && err == nil && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
	}
	if !p.awaitQuiet(ctx, file, before.ModTime(), isIntact) {
		return errUnfinished
	}
	if before.Size() > maxBuffered {
		err := ldif.Publish(out, contextReader{ctx, file}, path)
		if !isIntact() {
			return errRewritten
		}
		return err
	}
	text := make([]byte, before.Size())
	_, err = io.ReadFull(file, text)
	switch {
	case !isIntact():
		return errUnfinished
	case err != nil:
		return err
	}
	return ldif.Publish(out, bytes.NewReader(text), path)
}

// awaitQuiet reports whether the file stayed intact until it was old enough.
func (p *Provider) awaitQuiet(ctx context.Context, file *os.File, modified time.Time, isIntact func() bool) bool {
	// A file server's clock may be ahead of this one.
	if now := time.Now(); modified.After(now) {
		modified = now
	}
	for isIntact() {
		period := quietPeriod
		if p.writeState(file) == finished {
			period = settlePeriod
		}
		remaining := period - time.Since(modified)
		if remaining <= 0 {
			return true
		}
		if !pause(ctx, min(remaining, recheckInterval)) {
			break
		}
	}
	return false
}

func (p *Provider) writeState(file *os.File) writeState {
	state := p.askKernel(file)
	if n := p.notifier.Load(); state == unknown && n != nil {
		return n.writeState(file)
	}
	return state
}

func openRegular(path string) (*os.File, os.FileInfo, error) {
	// Opening a named pipe would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("this is not a regular file")
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

// contextReader stops a long read when its context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(buffer []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.Reader.Read(buffer)
}
