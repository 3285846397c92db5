// Package bdii makes a GRIS stand in for a BDII, on the BDII's own
// configuration: at resource level from its three folders, and at site and top
// level from its lists of children.
//
// Every file, provider, plugin and child is a source of its own, so none waits
// for another, and no search waits for a program.
package bdii

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/providers/ldiffile"
	"github.com/gridinfo/gridinfo/schema"
)

// The ranks of the sources. Within one, the first by name wins.
const (
	staticRank = giis.ChildRank - 8 + iota
	providerRank
	pluginRank
	childRank = giis.ChildRank
	// rootRank lets any source give its own version of a root entry.
	rootRank = math.MaxInt64 - 2
)

// reviewInterval is how often the folders and the lists are looked at.
const reviewInterval = time.Second

// Options says which parts of a BDII to stand in for.
type Options struct {
	// Conf is the zero Conf when there is no bdii.conf.
	Conf Conf
	// SiteURLs and TopURLs are the paths of the lists of children, if any.
	SiteURLs, TopURLs string
	SiteName          string
	// Poll is how often a child is copied, Deadline how long a search waits for its
	// first copy, and Timeout the time limit of a copy.
	Poll, Deadline, Timeout time.Duration
	Grace, DeleteDelay      time.Duration
}

// A BDII is the running stand-in.
type BDII struct {
	options  Options
	gris     *gris.GRIS
	children *giis.Children
	plugins  plugins
	stats    stats

	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// sources holds those of the folders, by path.
	sources map[string]*gris.Source
}

// Start adds the BDII's sources to g.
func Start(g *gris.GRIS, options Options) *BDII {
	options.DeleteDelay = cmp.Or(options.DeleteDelay, options.Conf.DeleteDelay)
	options.Poll = cmp.Or(options.Poll, options.Conf.BreatheTime, giis.DefaultPoll)
	options.Deadline = cmp.Or(options.Deadline, giis.DefaultDeadline)
	b := &BDII{options: options, gris: g, sources: map[string]*gris.Source{}}
	b.plugins.schema = g.Schema()
	b.stats.publish = g.Publisher("statistics", staticRank)

	copying := b.sourceOptions()
	copying.Timeout, copying.Warm = options.Timeout, true
	b.children = giis.NewChildren(g, giis.Mirror, copying)
	b.publishRoots()
	b.followLists()

	if conf := options.Conf; conf.Path != "" {
		static := b.sourceOptions()
		static.Name, static.Rank, static.Provider = conf.LDIFDir, staticRank, ldiffile.New(conf.LDIFDir)
		b.sources[conf.LDIFDir] = g.Add(static)
		b.scanFolders()
	}
	b.updateStats()
	var ctx context.Context
	ctx, b.stop = context.WithCancel(context.Background())
	b.running.Go(func() { b.review(ctx) })
	return b
}

// Close stops the BDII. Close the GRIS first, to keep what its sources saved.
func (b *BDII) Close() {
	b.stop()
	b.running.Wait()
	b.children.Set(nil)
}

// Children describes the children from the lists.
func (b *BDII) Children() []giis.ChildStatus { return b.children.Status() }

func (b *BDII) review(ctx context.Context) {
	ticks := time.NewTicker(min(reviewInterval, b.cycle()))
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
		if b.options.Conf.Path != "" {
			b.scanFolders()
		}
		b.updateStats()
	}
}

// cycle is what stands for one round of BDII's updater.
func (b *BDII) cycle() time.Duration { return cmp.Or(b.options.Conf.BreatheTime, b.options.Poll) }

// sourceOptions returns what all sources of entries have in common.
func (b *BDII) sourceOptions() gris.SourceOptions {
	return gris.SourceOptions{
		TTL: b.cycle(), Timeout: b.options.Conf.ReadTimeout, Grace: b.options.Grace, DeleteDelay: b.options.DeleteDelay,
		Background: true, Sift: b.plugins.apply,
	}
}

// republish shows every entry as the plugins now have it.
func (b *BDII) republish() {
	b.children.Republish()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, source := range b.sources {
		source.Republish()
	}
}

// publishRoots makes sure of the entries that clients start from.
func (b *BDII) publishRoots() {
	names := []string{"o=grid", "o=glue"}
	if b.options.SiteURLs != "" {
		names = append(names, siteLevel(b.gris.Schema(), b.options.SiteName).glue1.String())
	}
	if b.options.TopURLs != "" {
		top := topLevel(b.gris.Schema())
		names = append(names, top.glue1.String(), top.glue2.String())
	}
	var roots []directory.Entry
	var builder directory.Builder
	for _, name := range names {
		roots = append(roots, builder.Container(b.gris.Schema(), mustDN(b.gris.Schema(), name)))
	}
	b.gris.Publisher("roots", rootRank)(roots)
}

// mustDN parses a DN that this package put together.
func mustDN(s *schema.Schema, text string) directory.DN {
	dn, err := directory.ParseDN(s, text)
	if err != nil {
		panic(err)
	}
	return dn
}
