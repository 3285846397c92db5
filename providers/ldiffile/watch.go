package ldiffile

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// pollInterval is how often the files are looked at without a notification,
// which NFS does not give and a system may have run out of.
const pollInterval = 5 * time.Second

// Watch calls changed once when the watch is in place, and then whenever the
// files have changed and nobody is known to be writing one. It returns nil when
// ctx ends. A Provider has one Watch at a time.
func (p *Provider) Watch(ctx context.Context, changed func()) error {
	wake := make(chan struct{}, 1)
	n, err := newNotifier(func() {
		select {
		case wake <- struct{}{}:
		default:
		}
	})
	if err == nil {
		p.notifier.Store(n)
		defer n.close()
		defer p.notifier.Store(nil)
	}
	announced := p.look()
	changed()
	for wait := pollInterval; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-wake:
		case <-time.After(wait):
		}
		wait = pollInterval
		switch current := p.look(); {
		case slices.Equal(current, announced) && !p.owed.Load():
		case slices.ContainsFunc(current, p.isBeingWritten):
			// The kernel tells of a close a moment before it would grant a lease.
			wait = recheckInterval
			pause(ctx, settlePeriod) // A busy writer is not looked at after every write.
		default:
			announced = current
			p.owed.Store(false)
			changed()
		}
	}
}

// version is what tells one state of a file from another. Notifications only
// prompt a comparison of versions, so one about something else reloads nothing.
type version struct {
	path string
	// fault is why the file or folder cannot be looked at.
	fault         string
	device, inode uint64
	size          int64
	// changed, unlike the time of modification, cannot be set back by "cp -p".
	changed unix.Timespec
}

// look moves the watches to wherever the path now leads, and only then reads the
// versions, so that no change falls between the two.
func (p *Provider) look() []version {
	if n := p.notifier.Load(); n != nil {
		// A folder made before its parent was watched shows in the next round.
		for watched, rounds := (interest{}), 0; rounds < maxLinks; rounds++ {
			current := interestIn(p.path)
			if current.equal(watched) {
				break
			}
			n.watch(current)
			watched = current
		}
	}
	files, err := Files(p.path)
	if err != nil {
		return []version{{fault: err.Error()}}
	}
	versions := make([]version, len(files))
	for i, file := range files {
		versions[i] = versionOf(file)
	}
	return versions
}

func versionOf(path string) version {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return version{path: path, fault: err.Error()}
	}
	device := uint64(stat.Dev) //nolint:unconvert // Its type differs between systems.
	return version{path: path, device: device, inode: stat.Ino, size: stat.Size, changed: stat.Ctim}
}

func (p *Provider) isBeingWritten(v version) bool {
	file, _, err := openRegular(v.path)
	if err != nil {
		return false
	}
	defer file.Close()
	return p.writeState(file) == writing
}
