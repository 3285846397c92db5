package ldiffile

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB |
	unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_EXCL_UNLINK

// notifier uses inotify directly, because fsnotify does not export the event
// for a close after writing.
type notifier struct {
	wake func()
	// queue owns fd, and lets a goroutine wait for it.
	queue   *os.File
	reading sync.WaitGroup

	mu sync.Mutex
	// fd is -1 once the notifier is closed.
	fd       int
	interest interest
	// paths holds what each watch descriptor watches.
	paths  map[int]string
	latest map[string]sighting
	buffer [16 << 10]byte
}

// sighting is the last event that told of a file's writer.
type sighting struct {
	state writeState
	at    time.Time
}

// newNotifier returns a notifier that calls wake after any event of interest.
func newNotifier(wake func()) (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	n := &notifier{wake: wake, queue: os.NewFile(uintptr(fd), "inotify"), fd: fd, latest: map[string]sighting{}}
	readable, err := n.queue.SyscallConn()
	if err != nil {
		n.close()
		return nil, err
	}
	n.reading.Go(func() {
		// Read calls this whenever there are events, until the queue is closed.
		_ = readable.Read(func(uintptr) (done bool) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.drain()
			return false
		})
	})
	return n, nil
}

func (n *notifier) close() {
	n.mu.Lock()
	n.fd = -1
	n.mu.Unlock()
	_ = n.queue.Close()
	n.reading.Wait()
}

// watch replaces what is watched. What cannot be is left to the periodic look.
func (n *notifier) watch(i interest) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.drain()
	paths := make(map[int]string, len(i.watched))
	for path := range i.watched {
		if descriptor, err := unix.InotifyAddWatch(n.fd, path, watchedEvents); err == nil {
			paths[descriptor] = path
		}
	}
	for descriptor, path := range n.paths {
		if paths[descriptor] == "" {
			_, _ = unix.InotifyRmWatch(n.fd, uint32(descriptor))
		}
		if paths[descriptor] != path {
			// What was known of a folder's files is not true of its replacement's.
			maps.DeleteFunc(n.latest, func(file string, _ sighting) bool { return filepath.Dir(file) == path })
		}
	}
	n.interest, n.paths = i, paths
}

// writeState returns what the events so far say about a file.
func (n *notifier) writeState(file *os.File) writeState {
	info, err := file.Stat()
	if err != nil {
		return unknown
	}
	r := routeTo(file.Name())
	n.mu.Lock()
	defer n.mu.Unlock()
	n.drain()
	// A later write, from another machine, gave no event.
	isFinished := func(path string) bool {
		return n.latest[path].state == finished && !info.ModTime().After(n.latest[path].at)
	}
	switch {
	case n.latest[r.end].state == writing:
		return writing
	case isFinished(r.end), slices.ContainsFunc(r.links, isFinished):
		// Whoever swaps a link, as Kubernetes does, has finished what it leads to.
		return finished
	}
	return unknown
}

// drain takes in every queued event. The caller holds mu.
func (n *notifier) drain() {
	for {
		size, err := unix.Read(n.fd, n.buffer[:])
		if err != nil || size == 0 {
			return
		}
		for events := n.buffer[:size]; len(events) > 0; {
			var event unix.InotifyEvent
			header, err := binary.Decode(events, binary.NativeEndian, &event)
			if err != nil {
				break
			}
			end := header + int(event.Len)
			n.record(event, unix.ByteSliceToString(events[header:end]))
			events = events[end:]
		}
	}
}

func (n *notifier) record(event unix.InotifyEvent, name string) {
	folder, isWatched := n.paths[int(event.Wd)]
	path := filepath.Join(folder, name)
	switch {
	case event.Mask&unix.IN_Q_OVERFLOW != 0:
		clear(n.latest)
	case !isWatched || !n.interest.covers(path):
		return
	case name == "" || event.Mask&unix.IN_ATTRIB != 0:
	case event.Mask&unix.IN_MODIFY != 0:
		n.latest[path] = sighting{writing, time.Now()}
	case event.Mask&(unix.IN_CLOSE_WRITE|unix.IN_MOVED_TO) != 0:
		n.latest[path] = sighting{finished, time.Now()}
	default:
		delete(n.latest, path)
	}
	n.wake()
}
