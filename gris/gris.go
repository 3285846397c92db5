// Package gris is the Grid Resource Information Service: it runs information
// providers behind caches and answers searches from what they last said.
//
// Each source has one goroutine, so its runs never overlap and no source waits
// for another. A run's output is published whole or not at all. After a failure
// the last good output stays for a grace period, marked stale, and every answer
// that could have drawn on the source says so.
package gris

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

// Options configures a GRIS. Only Schema is required.
type Options struct {
	Schema *schema.Schema
	Logger *slog.Logger
	// Storage, if set, holds the output of warm sources.
	Storage Storage
	// MaxFindings is how many findings of a run are kept. The default is 1,000.
	MaxFindings int
	// AfterRun, if set, is told of each run once its output is published.
	AfterRun func(Status)
}

// A GRIS is a set of sources and the entries that they publish.
type GRIS struct {
	options Options
	store   *store.Store
	closed  atomic.Bool

	mu      sync.Mutex
	sources []*Source
	// scaffold publishes the parents of declared namespaces, so that a client can
	// walk down to a provider that has not run yet.
	scaffold func([]directory.Entry)
	// unsettled holds the sources that a search must look at before it reads the
	// store. A healthy source that refreshes itself is not among them.
	unsettled atomic.Pointer[[]*Source]
}

// New returns a GRIS with no sources.
func New(options Options) *GRIS {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	options.MaxFindings = cmp.Or(options.MaxFindings, 1000)
	g := &GRIS{options: options, store: store.New(options.Schema)}
	g.unsettled.Store(new([]*Source))
	g.scaffold = g.Publisher("namespace", math.MaxInt64)
	return g
}

// Schema returns the schema of the entries.
func (g *GRIS) Schema() *schema.Schema { return g.options.Schema }

// Logger returns the logger that the GRIS and what builds on it write to.
func (g *GRIS) Logger() *slog.Logger { return g.options.Logger }

// Len returns the number of entries, without running any provider.
func (g *GRIS) Len() int { return g.store.Len() }

// Suffixes returns the entries at the top of the tree. It runs the providers
// that have never run, since any of them could add one.
func (g *GRIS) Suffixes(ctx context.Context) ([]directory.DN, error) {
	unheard := func(s *Source) bool { return s.Status().Runs == 0 }
	_, err := refresh(ctx, new(directory.Query), *g.unsettled.Load(), unheard, new(directory.Answer))
	return g.store.Suffixes(), err
}

// Settle runs every provider that has never run, and waits for them all.
func (g *GRIS) Settle(ctx context.Context) error {
	// One source's run may add others.
	for waited := true; waited; {
		waited = false
		sources := slices.DeleteFunc(g.list(), func(s *Source) bool { return s.Status().Runs > 0 })
		for _, source := range sources {
			source.wakeIfDue(time.Now())
		}
		for _, source := range sources {
			if pending := source.state.Load().pending; pending != nil {
				select {
				case <-pending.done:
					waited = true
				case <-ctx.Done():
					return fmt.Errorf("%s has not answered: %w", source.options.Name, ctx.Err())
				}
			}
		}
	}
	return nil
}

// Publisher returns a function that replaces a set of entries at once, for data
// that needs no provider. Its calls must not overlap.
func (g *GRIS) Publisher(name string, rank int64) func([]directory.Entry) {
	source := g.store.NewSource(name, rank)
	return func(entries []directory.Entry) {
		source.SetFreshness(time.Now(), time.Time{})
		source.Replace(entries)
	}
}

// Close stops every source and waits for its provider to return.
func (g *GRIS) Close() {
	g.closed.Store(true)
	sources := g.list()
	for _, source := range sources {
		source.cancel()
	}
	for _, source := range sources {
		source.stopped.Wait()
	}
}

func (g *GRIS) list() []*Source {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.sources)
}

// review updates the lists after a source has joined, changed or left.
func (g *GRIS) review(source *Source, present bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := len(g.sources)
	if g.sources = withMember(g.sources, source, present); len(g.sources) != before {
		g.scaffold(parentsOfNamespaces(g.Schema(), g.sources))
	}
	unsettled := withMember(*g.unsettled.Load(), source, present && !source.settled())
	g.unsettled.Store(&unsettled)
}

// withMember returns sources with or without one of them. It never writes to
// the slice that it is given, which searches may be reading.
func withMember(sources []*Source, source *Source, wanted bool) []*Source {
	switch i := slices.Index(sources, source); {
	case wanted && i < 0:
		return append(slices.Clip(sources), source)
	case !wanted && i >= 0:
		return slices.Concat(sources[:i], sources[i+1:])
	}
	return sources
}

// Search implements directory.Searcher. It first refreshes the expired sources
// whose namespace meets the query.
func (g *GRIS) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	unsettled := *g.unsettled.Load()
	if len(unsettled) == 0 {
		return g.store.Search(ctx, q, out)
	}
	inScope := func(s *Source) bool { return s.state.Load().meets(q) }
	lacking, err := refresh(ctx, q, unsettled, inScope, out)
	if err != nil {
		return err
	}
	if err := g.store.Search(ctx, q, out); directory.ResultOf(err).Code != directory.NoSuchObject {
		return err
	}
	if lacking {
		// The base may well exist, at a source that the answer names as missing.
		return nil
	}
	// A provider with no declared namespace may have started on a new one.
	elsewhere := func(s *Source) bool { return len(s.options.Namespace) == 0 && !s.options.Background && !inScope(s) }
	if _, err := refresh(ctx, q, unsettled, elsewhere, out); err != nil {
		return err
	}
	return g.store.Search(ctx, q, out)
}

// refresh runs the chosen sources that are due, all at once, waits for them,
// and tells out of their gaps. It reports whether one is known to lack entries
// in the query's scope.
func refresh(
	ctx context.Context, q *directory.Query, sources []*Source, chosen func(*Source) bool, out directory.Sink,
) (lacking bool, err error) {
	var room [8]*Source
	relevant, now := room[:0], time.Now()
	for _, source := range sources {
		if chosen(source) {
			source.wakeIfDue(now)
			relevant = append(relevant, source)
		}
	}
	for _, source := range relevant {
		gaps, err := source.await(ctx, q, now)
		for i := 0; err == nil && i < len(gaps); i++ {
			lacking = lacking || !gaps[i].Stale && source.state.Load().namespace != nil
			err = out.Missing(gaps[i])
		}
		if err != nil {
			return false, err
		}
	}
	return lacking, nil
}
