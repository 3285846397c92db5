package summary

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/schema"
)

// OID names the extended operation that asks for a summary. The request is the
// asker's name and the version that it has. The answer is a newer summary as soon
// as there is one, or else nothing after holdTime.
const OID = schema.Arc + ".4.3"

const (
	// leaseTime is how long after asking an index may trust the answer. It is the
	// longest that an index which has been cut off can hold back a change.
	leaseTime = 5 * time.Second
	holdTime  = 2 * time.Second
	// rebuildInterval is how often a summary of changing data is made anew. An
	// attribute that has had no new value for half of that is stable again.
	rebuildInterval = time.Minute
	maxHolders      = 64
)

// A Keeper hands out summaries of a server's entries, and keeps them true.
type Keeper struct {
	schema  *schema.Schema
	entries func() []directory.Entry

	// publishing is shared by writers, and held alone to build a summary.
	publishing sync.RWMutex

	mu sync.Mutex
	// current is nil while nobody holds a summary.
	current *Summary
	built   time.Time
	// outdated says that something has been published since then.
	outdated bool
	// violated holds when each attribute last had a value that a summary denied.
	violated map[string]time.Time
	holders  map[string]holder
	// news is closed and replaced when current or holders change.
	news chan struct{}
}

type holder struct {
	version uint64
	lease   lease.Lease
}

// NewKeeper returns a Keeper for the entries that a function lists.
func NewKeeper(s *schema.Schema, entries func() []directory.Entry) *Keeper {
	return &Keeper{
		schema: s, entries: entries, news: make(chan struct{}),
		violated: map[string]time.Time{}, holders: map[string]holder{},
	}
}

func (k *Keeper) announce() {
	close(k.news)
	k.news = make(chan struct{})
}

// Admit returns once no summary in use denies the entries. Call done when they
// are published.
func (k *Keeper) Admit(entries []directory.Entry) (done func()) {
	k.publishing.RLock()
	if current := k.inUse(); current != nil {
		denied := map[string]bool{}
		eachKey(k.schema, entries, func(attribute string, key uint64) {
			if !current.has(key) {
				denied[attribute] = true
			}
		})
		k.awaitHolders(k.withdraw(denied))
	}
	return k.publishing.RUnlock
}

func (k *Keeper) inUse() *Summary {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.forgetLapsed()
	if k.outdated = true; len(k.holders) == 0 {
		k.current = nil
	}
	return k.current
}

func (k *Keeper) forgetLapsed() {
	maps.DeleteFunc(k.holders, func(_ string, h holder) bool { return h.lease.State(time.Now()) == lease.Ended })
}

// withdraw makes the summary say nothing of some attributes, and returns the
// version that holders must have.
func (k *Keeper) withdraw(attributes map[string]bool) (version uint64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == nil {
		return 0
	}
	next := *k.current
	for attribute := range attributes {
		if k.violated[attribute] = time.Now(); !slices.Contains(next.Unstable, attribute) {
			next.Unstable = append(slices.Clip(next.Unstable), attribute)
		}
	}
	if len(next.Unstable) > len(k.current.Unstable) {
		next.Version++
		k.current = &next
		k.announce()
	}
	return next.Version
}

// awaitHolders waits no longer than one lease: whoever asks from now on is
// answered with the new version.
func (k *Keeper) awaitHolders(version uint64) {
	limit := time.Now().Add(leaseTime)
	for {
		var last time.Time
		k.mu.Lock()
		news := k.news
		for _, h := range k.holders {
			if h.version < version && h.lease.ValidTo.After(last) {
				last = h.lease.ValidTo
			}
		}
		k.mu.Unlock()
		wait := min(time.Until(last), time.Until(limit))
		if wait <= 0 {
			return
		}
		select {
		case <-news:
		case <-time.After(wait):
		}
	}
}

// Answer serves the extended operation. load is called before a summary is built,
// to wait for the first run of each source.
func (k *Keeper) Answer(ctx context.Context, request string, load func() error) (string, error) {
	var name string
	var version uint64
	if _, err := fmt.Sscanf(request, "%64s %d", &name, &version); err != nil {
		return "", directory.Errorf(directory.ProtocolError, "a request for a summary is a name and a version")
	}
	timeout := time.After(holdTime)
	for {
		k.renewIfOld()
		current, news, err := k.enrol(name, version)
		switch {
		case err != nil:
			return "", err
		case current == nil:
			if err := load(); err != nil {
				return "", err
			}
			k.publishing.Lock()
			k.rebuild()
			k.publishing.Unlock()
			continue
		case current.Version != version:
			return current.encode(), nil
		}
		if renewed, err := k.hold(ctx, name, version, news, timeout); renewed || err != nil {
			return "", err
		}
	}
}

// enrol records which version a holder has. It returns no summary if one must be
// built first.
func (k *Keeper) enrol(name string, version uint64) (*Summary, <-chan struct{}, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == nil && version != 0 {
		// Building one may take long, and the asker would trust its own meanwhile.
		return nil, nil, directory.Errorf(directory.UnwillingToPerform, "that summary is no longer kept true")
	}
	k.forgetLapsed()
	if _, known := k.holders[name]; !known && len(k.holders) >= maxHolders {
		return nil, nil, directory.Errorf(directory.Busy, "%d indexes hold a summary already", maxHolders)
	}
	if k.current != nil && version > k.current.Version {
		version = 0 // It is from before a restart.
	}
	k.holders[name] = holder{version, lease.Grant(leaseTime, 0)}
	k.announce()
	return k.current, k.news, nil
}

// hold waits until a version is no longer current, or reports that it still is
// at the timeout.
func (k *Keeper) hold(ctx context.Context, name string, version uint64, news <-chan struct{}, timeout <-chan time.Time) (bool, error) {
	for timedOut := false; ; {
		select {
		case <-news:
		case <-timeout:
			timedOut = true
		case <-ctx.Done():
			// The holder has closed its connection, and with that given up its summary.
			k.mu.Lock()
			defer k.mu.Unlock()
			delete(k.holders, name)
			k.announce()
			return false, ctx.Err()
		}
		k.mu.Lock()
		same := k.current != nil && k.current.Version == version
		news = k.news
		k.mu.Unlock()
		if !same || timedOut {
			return same, nil
		}
	}
}

// renewIfOld does not wait for writers, which may be waiting for the caller.
func (k *Keeper) renewIfOld() {
	k.mu.Lock()
	old := k.current != nil && k.outdated && time.Since(k.built) > rebuildInterval
	k.mu.Unlock()
	if old && k.publishing.TryLock() {
		defer k.publishing.Unlock()
		k.rebuild()
	}
}

// rebuild needs the publishing lock.
func (k *Keeper) rebuild() {
	next := build(k.schema, k.entries())
	next.Schema = Fingerprint(k.schema)
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.violated, func(_ string, at time.Time) bool { return time.Since(at) > rebuildInterval/2 })
	// Starting at random keeps versions from before a restart from looking current.
	next.Unstable, next.Version = slices.Sorted(maps.Keys(k.violated)), rand.Uint64N(1<<62)+1
	if k.current != nil {
		next.Version = k.current.Version + 1
	}
	k.current, k.built, k.outdated = next, time.Now(), len(next.Unstable) > 0
	k.announce()
}
