package forecast

import (
	"context"
	"strconv"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// The attributes that name a link's ends.
const (
	fromAttribute = "gridinfoLinkFrom"
	toAttribute   = "gridinfoLinkTo"
)

// A link is the way from one known server to another.
type link struct {
	from, to *server
	dn       directory.DN
}

func (l link) String() string { return "the link from " + l.from.name + " to " + l.to.name }

// A linkProvider measures a link from this server whenever it is run. A GRIS
// never overlaps a provider's runs, so the series need no lock.
type linkProvider struct {
	link  link
	meter *meter
	ttl   time.Duration

	microseconds, bitsPerSecond series
}

// Provide implements gris.Provider.
func (p *linkProvider) Provide(ctx context.Context, out *directory.Edition) error {
	measured, err := p.meter.measure(ctx, p.link.to)
	if err != nil {
		return err
	}
	p.microseconds.add(float64(measured.latency.Microseconds()))
	p.bitsPerSecond.add(measured.bitsPerSecond)

	now := time.Now()
	entry := &directory.Draft{DN: p.link.dn.String()}
	entry.Add("objectClass", "gridinfoLink")
	entry.Add(fromAttribute, p.link.from.name)
	entry.Add(toAttribute, p.link.to.name)
	describe(entry, "gridinfoLatency", p.microseconds)
	describe(entry, "gridinfoBandwidth", p.bitsPerSecond)
	entry.Add("gridinfoSamples", strconv.Itoa(len(p.microseconds)))
	entry.Add("Mds-validfrom", directory.FormatTime(now))
	entry.Add("Mds-validto", directory.FormatTime(now.Add(p.ttl)))
	return out.Add(entry)
}

// describe adds the attributes of one quantity, whose names all start alike.
func describe(entry *directory.Draft, quantity string, samples series) {
	next := samples.forecast()
	entry.Add(quantity, integer(samples[len(samples)-1]))
	entry.Add(quantity+"Forecast", integer(next.value))
	// No prediction has been put to the test before the second sample, and an
	// error of zero would claim a perfect one.
	if len(samples) > 1 {
		entry.Add(quantity+"Error", integer(next.meanError))
	}
	entry.Add(quantity+"Predictor", next.predictor)
}

func integer(value float64) string { return strconv.FormatFloat(value, 'f', 0, 64) }
