package gris

import (
	"cmp"
	"context"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// A Provider produces entries.
type Provider interface {
	// Provide adds all of the provider's entries to out. It must return soon
	// after ctx ends. An error discards the run, and is shown to clients.
	Provide(ctx context.Context, out *directory.Edition) error
}

// ProviderFunc makes a Provider of a function.
type ProviderFunc func(ctx context.Context, out *directory.Edition) error

// Provide implements Provider.
func (f ProviderFunc) Provide(ctx context.Context, out *directory.Edition) error { return f(ctx, out) }

// A Watcher is a Provider that knows when its entries change. It runs then,
// and not on a TTL.
type Watcher interface {
	// Watch calls changed once it is watching and after every change, until ctx
	// ends.
	Watch(ctx context.Context, changed func()) error
}

// A Streamer pushes changes as they happen.
type Streamer interface {
	// Stream commits its whole content and then each change, until ctx ends. When
	// it returns, its entries go stale and it is started again. If it returns
	// errors.ErrUnsupported, the source's Provider runs in its place for one TTL.
	Stream(ctx context.Context, out directory.Feed) error
}

// StreamerFunc makes a Streamer of a function.
type StreamerFunc func(ctx context.Context, out directory.Feed) error

// Stream implements Streamer.
func (f StreamerFunc) Stream(ctx context.Context, out directory.Feed) error { return f(ctx, out) }

// The defaults of SourceOptions.
const (
	DefaultTTL     = time.Minute
	DefaultTimeout = 30 * time.Second
	DefaultGrace   = 10 * time.Minute
)

// SourceOptions says how a provider is run. It needs a Name, and a Provider or a
// Streamer.
type SourceOptions struct {
	Name     string
	Provider Provider
	Streamer Streamer
	// Rank decides between sources that have the same DN: the lowest wins.
	Rank int64
	// Namespace holds the roots of the subtrees that the provider publishes in.
	// Only a search that meets one wakes it. If empty, it is learned from the
	// provider's output.
	Namespace []directory.DN

	// TTL is how long the output of a run holds.
	TTL time.Duration
	// Background runs the provider whenever the TTL ends, instead of when a
	// search finds that it has. Searches then wait for the first run only.
	Background bool
	// Timeout is the time limit of a run.
	Timeout time.Duration
	// Wait is how long after a run's start searches stop waiting for it. The
	// default is the whole Timeout, and a negative Wait means never to wait.
	Wait time.Duration
	// Grace is how long the last good output stays once runs fail.
	Grace time.Duration
	// DeleteDelay is how long an entry stays, with its state Unknown, after the
	// provider has stopped giving it or the source has been removed.
	DeleteDelay time.Duration
	// Warm keeps the last good output in the GRIS's SaveDir. After a restart it is
	// served at once, as stale, until a run succeeds.
	Warm bool
	// MaxBytes and MaxEntries limit the output of a run. Zero is no limit.
	MaxBytes, MaxEntries int

	// Partial says that the output is a chosen part of some data, so that a lacking
	// attribute or parent is no fault.
	Partial bool

	// Sift, if set, chooses which entries are published, of the whole output or of
	// a batch of changes. It must not write to the slice. See also Source.Republish.
	Sift func(entries []directory.Entry, report func(directory.Finding)) []directory.Entry
}

func (o SourceOptions) withDefaults() SourceOptions {
	o.TTL = cmp.Or(o.TTL, DefaultTTL)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.Grace = max(cmp.Or(o.Grace, DefaultGrace), o.DeleteDelay)
	// The extra second lets a search report a time-out instead of racing with it.
	o.Wait = cmp.Or(o.Wait, o.Timeout+time.Second)
	if _, watches := o.Provider.(Watcher); watches || o.Streamer != nil {
		o.Background = true
	}
	return o
}
