package host

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
)

// probeLimit is how long a mount has to say how large it is.
const probeLimit = 2 * time.Second

// mountProber measures mounts side by side. A call on a dead network mount
// cannot be interrupted, so a mount is not asked again until it has answered.
type mountProber struct {
	measure func(mount string) (space, error)

	mu      sync.Mutex
	pending map[string]*probe
}

type probe struct {
	deadline time.Time
	// done is closed once the fields after it are set.
	done     chan struct{}
	measured space
	err      error
}

func newMountProber(measure func(mount string) (space, error)) *mountProber {
	return &mountProber{measure: measure, pending: map[string]*probe{}}
}

func (m *mountProber) start(mount string) *probe {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.pending[mount]; p != nil {
		return p
	}
	p := &probe{deadline: time.Now().Add(probeLimit), done: make(chan struct{})}
	m.pending[mount] = p
	go func() {
		p.measured, p.err = m.measure(mount)
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.pending, mount)
		close(p.done)
	}()
	return p
}

func (p *probe) wait(ctx context.Context) (space, error) {
	select {
	case <-p.done:
	case <-ctx.Done():
	case <-time.After(time.Until(p.deadline)):
	}
	// An answer counts even if waiting for other mounts has used up the time.
	select {
	case <-p.done:
		return p.measured, p.err
	default:
		return space{}, fmt.Errorf("no answer within %v", probeLimit)
	}
}

// measureMount gives no space for a single file, as containers mount /etc/hosts.
func measureMount(mount string) (space, error) {
	if info, err := os.Stat(mount); err != nil || !info.IsDir() {
		return space{}, err
	}
	usage, err := disk.Usage(mount)
	if err != nil {
		return space{}, err
	}
	return space{size: usage.Total, free: usage.Free}, nil
}
