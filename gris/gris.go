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
	"github.com/gridinfo/gridinfo/internal/summary"
	"github.com/gridinfo/gridinfo/schema"
)

// Options configures a GRIS. Only Schema is required.
type Options struct {
	Schema *schema.Schema
	Logger *slog.Logger
	// SaveDir, if set, is a folder of the GRIS's own for the output of warm sources.
	SaveDir string
	// MaxFindings is how many findings of a run are kept. The default is 1,000.
	MaxFindings int
	// AfterRun, if set, is told of each run once its output is published.
	AfterRun func(Status)
}

// A GRIS is a set of sources and the entries that they publish.
type GRIS struct {
	options Options
	store   *store.Store
	// life ends at Close, and running counts the goroutines that Close waits for,
	// those of removed sources too.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// published asks for the collisions to be looked at.
	published   chan struct{}
	startReview sync.Once

	mu      sync.Mutex
	sources []*Source
	// restorable names the files that were saved before the start, and are unused.
	restorable map[string]bool
	// scaffold publishes the parents of declared namespaces, so that a client can
	// walk down to a provider that has not run yet.
	scaffold func([]directory.Entry)
	// unsettled holds the sources that a search must look at before it reads the
	// store. A healthy source that refreshes itself is not among them.
	unsettled atomic.Pointer[[]*Source]

	subscribers subscribers
	summaries   *summary.Keeper
}

// New returns a GRIS with no sources.
func New(options Options) *GRIS {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	options.MaxFindings = cmp.Or(options.MaxFindings, 1000)
	g := &GRIS{options: options, store: store.New(options.Schema), published: make(chan struct{}, 1)}
	g.life, g.end = context.WithCancel(context.Background())
	g.summaries = summary.NewKeeper(options.Schema, g.store.Entries)
	g.store.Gate = g.summaries.Admit
	g.findSaved()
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
	for {
		heard := func(s *Source) bool { return s.Status().Runs > 0 || s.state.Load().stopped }
		sources := slices.DeleteFunc(g.list(), heard)
		if len(sources) == 0 {
			return nil
		}
		for _, source := range sources {
			source.wakeIfDue(time.Now())
		}
		for _, source := range sources {
			if pending := source.state.Load().pending; pending != nil {
				select {
				case <-pending.done:
				case <-ctx.Done():
					return fmt.Errorf("%s has not answered: %w", source.options.Name, ctx.Err())
				}
			}
		}
	}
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
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.running.Wait()
}

func (g *GRIS) closed() bool { return g.life.Err() != nil }

// spawn starts a goroutine that ends with the GRIS, if not before.
func (g *GRIS) spawn(work func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed() {
		go work()
	} else {
		g.running.Go(work)
	}
}

// signal leaves a request on a channel, unless one is there already.
func signal(requests chan<- struct{}) {
	select {
	case requests <- struct{}{}:
	default:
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
	wasUnsettled := len(*g.unsettled.Load())
	unsettled := withMember(*g.unsettled.Load(), source, present && !source.settled())
	g.unsettled.Store(&unsettled)
	if gaps := source.lasting(); len(unsettled) < wasUnsettled || !slices.Equal(gaps, source.announced) {
		source.announced = gaps
		g.store.Nudge()
	}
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
