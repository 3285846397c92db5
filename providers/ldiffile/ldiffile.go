// Package ldiffile publishes an LDIF file, or a folder of them, and says when
// it has changed.
//
// Half a file is never published: a file is read only when nobody is writing
// it, and counts only if it did not change meanwhile. Three things tell whether
// a writer has finished, and the first that applies decides:
//
//  1. On Linux, a read lease is refused while a file is open for writing. That
//     needs a local file that the server's user owns, or CAP_LEASE.
//  2. On Linux, while Watch runs, inotify tells of each write and of the close.
//  3. Otherwise the file must have been left alone for a quiet period.
package ldiffile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

// A Provider publishes one file or folder.
type Provider struct {
	path string
	// askKernel is leaseState, except in tests of what happens without leases.
	askKernel func(*os.File) writeState
	// notifier is set while Watch runs.
	notifier atomic.Pointer[notifier]
	// owed says that a writer made a run fail, so another is due when it has
	// finished, even if it changes nothing more.
	owed atomic.Bool
}

// New returns a Provider for a file or folder, which need not exist yet.
func New(path string) *Provider { return &Provider{path: path, askKernel: leaseState} }

// Files returns the files that Provide reads, in order. For a folder they are
// those whose names end in ".ldif", in any case, and do not start with "." or
// "#". Folders within it are not searched.
func Files(path string) ([]string, error) {
	files, _, err := list(path)
	return files, err
}

func list(path string) (files []string, isFolder bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, err
	}
	if !info.IsDir() {
		return []string{path}, false, nil
	}
	members, err := os.ReadDir(path)
	if err != nil {
		return nil, true, err
	}
	for _, member := range members {
		if !isLDIFName(member.Name()) {
			continue
		}
		// A broken link stays in the list, for reading it to fail.
		file := filepath.Join(path, member.Name())
		if target, err := os.Stat(file); err != nil || !target.IsDir() {
			files = append(files, file)
		}
	}
	return files, true, nil
}

func isLDIFName(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".ldif") && name[0] != '.' && name[0] != '#'
}

// Provide publishes every file, waiting for any that is being written. A file
// that cannot be read fails the run, so that its entries are not lost.
func (p *Provider) Provide(ctx context.Context, out *directory.Edition) error {
	files, isFolder, err := list(p.path)
	if err != nil {
		return err
	}
	for _, file := range files {
		switch err := p.publish(ctx, out, file); {
		case isFolder && errors.Is(err, ldif.ErrEmpty):
			out.Report(directory.Finding{File: file, Cause: ldif.ErrEmpty.Error()})
		case isFolder && errors.Is(err, ldif.ErrNotLDIF):
			// Its text has been reported, and must not cost the other files.
		case err != nil:
			return naming(file, err)
		}
	}
	return nil
}

// naming returns an error that names the file once.
func naming(file string, err error) error {
	if _, named := errors.AsType[*os.PathError](err); named {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}
