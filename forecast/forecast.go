// Package forecast provides the latency and bandwidth of the links between
// gridinfo servers, with forecasts. Its namespace cannot be listed: a link is
// measured only when a search names both of its ends.
//
// Invariants:
//
//   - Only configured servers are dialled. A search supplies names, never
//     addresses.
//   - A link is measured by the server that it starts from. A question about
//     another server's link is chained to that server, and no further.
//   - Measurements never overlap, and share one rate limit.
//   - Each link from this server is a lazy source of a private GRIS, which does
//     all caching, expiry and marking of stale data.
package forecast

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/schema"
)

const suffix = "o=network"

// A Service answers searches under o=network.
type Service struct {
	schema *schema.Schema
	gris   *gris.GRIS
	suffix directory.DN
	self   *server
	// servers holds self and the others, by nameKey.
	servers map[string]*server
}

// New returns a Service. It dials nothing until a search needs it to.
func New(s *schema.Schema, log *slog.Logger, options Options) (*Service, error) {
	return newService(s, log, options, probeOverLDAP)
}

func newService(s *schema.Schema, log *slog.Logger, options Options, probe prober) (*Service, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	servers, err := options.servers(s)
	if err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	service := &Service{
		schema: s, gris: gris.New(gris.Options{Schema: s, Logger: log}),
		self: servers[nameKey(options.Name)], servers: servers,
	}
	service.suffix = service.dn(nil, nil)
	service.publishContainers()

	meter := newMeter(probe, options.MeasurementsPerMinute)
	for _, to := range service.sortedServers() {
		if l, exists := service.link(service.self, to); exists {
			service.gris.Add(gris.SourceOptions{
				Name: l.String(), Namespace: []directory.DN{l.dn}, TTL: options.TTL, Wait: searchWait,
				Provider: &linkProvider{link: l, meter: meter, ttl: options.TTL},
			})
		}
	}
	return service, nil
}

// Suffix returns o=network.
func (s *Service) Suffix() directory.DN { return s.suffix }

// Status describes each link from this server, without measuring any.
func (s *Service) Status() []gris.Status { return s.gris.Status() }

// Close stops the measurements and lets go of all connections.
func (s *Service) Close() {
	s.gris.Close()
	for _, other := range s.servers {
		if other != s.self {
			other.client.Close()
		}
	}
}

func (s *Service) sortedServers() []*server {
	var sorted []*server
	for _, key := range slices.Sorted(maps.Keys(s.servers)) {
		sorted = append(sorted, s.servers[key])
	}
	return sorted
}

// publishContainers publishes the entries above the links: one for each server,
// and the suffix, which lists their names.
func (s *Service) publishContainers() {
	var builder directory.Builder
	builder.Add(s.schema.ObjectClass, "gridinfoNetwork")
	servers := s.sortedServers()
	for _, known := range servers {
		builder.Add(s.schema.Attribute("gridinfoServerName"), known.name)
	}
	entries := []directory.Entry{builder.Container(s.schema, s.suffix)}
	for _, from := range servers {
		entries = append(entries, builder.Container(s.schema, s.dn(from, nil)))
	}
	s.gris.Publisher("network", 0)(entries)
}

// link returns the link between two servers, if both are known and they differ.
func (s *Service) link(from, to *server) (l link, exists bool) {
	if from == nil || to == nil || from == to {
		return link{}, false
	}
	return link{from: from, to: to, dn: s.dn(from, to)}, true
}

// dn returns the name of a link or, if there is no such link, of the nearest
// entry above where it would be. An unknown end is nil.
func (s *Service) dn(from, to *server) directory.DN {
	text := suffix
	if from != nil {
		text = fromAttribute + "=" + from.name + "," + text
		if to != nil && to != from {
			text = toAttribute + "=" + to.name + "," + text
		}
	}
	dn, _ := directory.ParseDN(s.schema, text) // checkName has ruled out a failure.
	return dn
}
