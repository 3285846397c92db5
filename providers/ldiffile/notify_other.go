//go:build !linux

package ldiffile

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// leaseState knows nothing, as only Linux has leases.
func leaseState(*os.File) writeState { return unknown }

// notifier tells of changes, but not of when a writer has finished.
type notifier struct {
	watcher  *fsnotify.Watcher
	reading  sync.WaitGroup
	interest atomic.Pointer[interest]
}

// newNotifier returns a notifier that calls wake after any event of interest.
func newNotifier(wake func()) (*notifier, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	n := &notifier{watcher: watcher}
	n.interest.Store(&interest{})
	n.reading.Go(func() {
		for event := range watcher.Events {
			if n.interest.Load().covers(event.Name) {
				wake()
			}
		}
	})
	n.reading.Go(func() {
		for range watcher.Errors {
			wake() // Events may have been lost.
		}
	})
	return n, nil
}

func (n *notifier) close() {
	_ = n.watcher.Close()
	n.reading.Wait()
}

// watch replaces what is watched. What cannot be is left to the periodic look.
func (n *notifier) watch(i interest) {
	n.interest.Store(&i)
	for _, path := range n.watcher.WatchList() {
		if !i.watched[path] {
			_ = n.watcher.Remove(path)
		}
	}
	for path := range i.watched {
		_ = n.watcher.Add(path)
	}
}

func (*notifier) writeState(*os.File) writeState { return unknown }
