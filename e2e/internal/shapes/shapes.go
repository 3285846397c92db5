// Package shapes lists the searches that are measured and compared. A shape is a search with
// holes, which each request fills at random with names that the generated grid holds.
package shapes

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// Shape is a family of searches.
type Shape struct {
	Name string
	// Target is the least acceptable ratio of slapd's CPU time a search to gridinfo's.
	Target float64
	// Reconnect makes a new connection and a bind part of every search.
	Reconnect bool

	// The base and the filter hold {holes}. A filter's {terms} repeats term, with fresh values.
	base, filter string
	scope        wire.Scope
	attrs        []string
	term         string
	terms        int
}

// Draw returns one search of the shape.
func (s Shape) Draw(grid gen.Grid, random *rand.Rand) wire.Search {
	var terms strings.Builder
	for range s.terms {
		terms.WriteString(newDraw(grid, random).fill(s.term))
	}
	d := newDraw(grid, random)
	d.terms = terms.String()
	return wire.Search{Base: d.fill(s.base), Scope: s.scope, Filter: d.fill(s.filter), Attrs: s.attrs}
}

func subtree(name, base, filter string, attrs ...string) Shape {
	return Shape{Name: name, base: base, scope: wire.Sub, filter: filter, attrs: attrs}
}

func read(name, base, filter string) Shape {
	return Shape{Name: name, base: base, scope: wire.Base, filter: filter}
}

func (s Shape) repeating(terms int, term string) Shape {
	s.terms, s.term = terms, term
	return s
}

func (s Shape) target(ratio float64) Shape {
	s.Target = ratio
	return s
}

func (s Shape) reconnecting(name string) Shape {
	s.Name, s.Reconnect = name, true
	return s
}

// draw keeps the choices that several holes of one search must agree on.
type draw struct {
	grid    gen.Grid
	random  *rand.Rand
	service gen.Service
	vo      string
	terms   string
}

func newDraw(grid gen.Grid, random *rand.Rand) *draw {
	service := gen.Service{Site: gen.Site(random.IntN(grid.Sites)), Number: random.IntN(gen.ServicesPerSite)}
	return &draw{grid: grid, random: random, service: service, vo: service.Site.VO(random.IntN(gen.VOsPerSite))}
}

func (d *draw) fill(template string) string {
	before, rest, found := strings.Cut(template, "{")
	if !found {
		return template
	}
	hole, after, _ := strings.Cut(rest, "}")
	return before + d.value(hole) + d.fill(after)
}

func (d *draw) value(hole string) string {
	site := d.service.Site
	switch hole {
	case "terms":
		return d.terms
	case "vo":
		return d.vo
	case "site":
		return site.Name()
	case "site DN":
		return site.Glue2DN()
	case "site-level site":
		return d.grid.SiteLevel().Name()
	case "domain":
		return site.Domain()
	case "se":
		return site.StorageHost()
	case "ce":
		return d.service.Host()
	case "cluster DN":
		return site.ClusterDN()
	case "service":
		return d.service.ID()
	case "share":
		return d.service.ShareID(d.random.IntN(gen.SharesPerService))
	case "share DN":
		return d.service.ShareDN(d.random.IntN(gen.SharesPerService))
	case "environment":
		return d.service.EnvironmentID(d.random.IntN(gen.EnvironmentsPerService))
	case "job":
		return site.JobID(d.random.IntN(gen.JobsPerCluster))
	case "user":
		return gen.User(d.random.IntN(gen.Users))
	case "interface":
		return pick(d.random, gen.ComputingInterfaces())
	case "service type":
		return pick(d.random, gen.Glue1ServiceTypes())
	case "many slots": // a tenth of the shares have more
		return strconv.Itoa(gen.FreeSlotsLimit*88/100 + d.random.IntN(41))
	case "few jobs": // a fifteenth have fewer
		return strconv.Itoa(gen.WaitingJobsLimit/20 + d.random.IntN(15))
	case "wall time": // half allow it
		return strconv.Itoa(pick(d.random, gen.WallTimes()[2:5]))
	default:
		panic("shapes: no such hole: " + hole)
	}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
