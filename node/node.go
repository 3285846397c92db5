// Package node wires a whole server together from a Config, for the gridinfo
// command and for any program that embeds one.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/forecast"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/bdii"
	"github.com/gridinfo/gridinfo/internal/durable"
	"github.com/gridinfo/gridinfo/providers/host"
	"github.com/gridinfo/gridinfo/schema"
)

// Options holds what a Config file cannot.
type Options struct {
	Logger  *slog.Logger
	Version string
	// Sources are served beside those of the Config.
	Sources []gris.SourceOptions
	// AfterRun, if set, is told of every run of a source.
	AfterRun func(gris.Status)
}

// A Node is a running server.
type Node struct {
	options Options
	started time.Time
	schema  *schema.Schema
	db      *durable.DB
	// storage is db, or nil when there is none.
	storage   grrp.Storage
	address   *net.TCPAddr
	gris      *gris.GRIS
	index     *giis.Index
	bdii      *bdii.BDII
	links     *forecast.Service
	registrar *registrar
	searcher  directory.Searcher
	server    *grip.Server
	pidFile   string
	running   sync.WaitGroup

	// mu guards what a reload changes.
	mu      sync.Mutex
	stopped bool
	plan    *plan
	sources map[string]*gris.Source
}

// Start starts a server, which answers by the time it returns.
func Start(config Config, options Options) (*Node, error) {
	n, err := newNode(config, options)
	if err != nil {
		return nil, err
	}
	if err := n.start(); err != nil {
		return nil, errors.Join(err, n.stop())
	}
	return n, nil
}

// Inspect runs each of a server's sources once, until ctx ends, without
// listening, registering or storing anything. The Node keeps every finding, and
// is good for Search, Status and Shutdown.
func Inspect(ctx context.Context, config Config, options Options) (*Node, error) {
	n, err := newNode(config, options)
	if err != nil {
		return nil, err
	}
	if n.plan.indexesItself {
		n.plan.index = nil
	}
	if err = n.startSources(gris.Options{MaxFindings: math.MaxInt}); err == nil {
		err = n.gris.Settle(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, n.stop())
	}
	return n, nil
}

func newNode(config Config, options Options) (*Node, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s, err := loadSchema(config.Schema)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(config, s, len(options.Sources) > 0)
	return &Node{
		options: options, started: time.Now(), schema: s, plan: p,
		sources: map[string]*gris.Source{},
	}, err
}

func (n *Node) start() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	options := gris.Options{AfterRun: n.options.AfterRun}
	if n.plan.index != nil || n.plan.bdii != nil {
		dir, err := n.plan.dataDir()
		if err == nil {
			n.db, err = durable.Open(dir)
		}
		if err != nil {
			return err
		}
		n.storage, options.SaveDir = n.db, filepath.Join(dir, "sources")
	}
	listener, err := grip.Listen(n.plan.Listen)
	if err != nil {
		return fmt.Errorf("%w; --listen chooses another address", err)
	}
	n.address, _ = listener.Addr().(*net.TCPAddr)
	if n.plan.BDIIConf != "" {
		// ARC's providers do nothing until it is there.
		n.writePIDFile(n.plan.bdii.Conf.PIDFile)
	}
	if err = n.startSources(options); err == nil {
		n.registrar, err = startRegistrar(n.plan, n.address, n.storage, n.options.Logger)
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	n.serve(listener)
	return nil
}

// writePIDFile only warns of a failure, since the file has a default that a
// server run by hand cannot write.
func (n *Node) writePIDFile(path string) {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644)
	}
	if n.pidFile = path; err != nil {
		n.pidFile = ""
		n.options.Logger.Warn("cannot write the pid file", "error", err)
	}
}

func (n *Node) startSources(options gris.Options) (err error) {
	options.Schema, options.Logger = n.schema, n.options.Logger
	n.gris = gris.New(options)
	n.searcher = n.gris
	for _, source := range n.options.Sources {
		n.gris.Add(source)
	}
	n.applySources()
	if n.plan.index != nil {
		index := *n.plan.index
		index.Membership, index.Storage = n.membership(n.plan), n.storage
		if n.index, err = giis.New(n.gris, index); err != nil {
			return err
		}
		n.searcher = n.index
	}
	if n.plan.bdii != nil {
		n.bdii, n.searcher = bdii.Start(n.gris, *n.plan.bdii), bdii.WithAliases(n.schema, n.searcher)
	}
	if network := n.plan.Network; network.Name != "" || len(network.Servers) > 0 {
		if n.links, err = forecast.New(n.schema, n.options.Logger, network); err != nil {
			return err
		}
	}
	if err := n.gris.DiscardOrphans(); err != nil {
		n.options.Logger.Warn("cannot tidy the data folder", "error", err)
	}
	return nil
}

func (n *Node) membership(p *plan) giis.Membership {
	m := p.index.Membership
	if p.indexesItself {
		self := grip.URL{Host: n.address.IP.String(), Port: n.address.Port, DN: host.DefaultSuffix}
		if n.address.IP.IsUnspecified() {
			self.Host = "127.0.0.1"
		}
		m.Fixed = append(slices.Clip(m.Fixed), self)
	}
	return m
}

// Address returns the "host:port" that the server listens on.
func (n *Node) Address() string { return n.address.String() }

// Schema returns the server's schema, which DNs in queries must come from.
func (n *Node) Schema() *schema.Schema { return n.schema }

// Suffixes returns the entries at the top of the tree.
func (n *Node) Suffixes(ctx context.Context) ([]directory.DN, error) { return n.gris.Suffixes(ctx) }

// Shutdown stops the server. Requests that have begun may finish until ctx ends.
// A second call does nothing.
func (n *Node) Shutdown(ctx context.Context) error {
	n.mu.Lock()
	if n.stopped {
		n.mu.Unlock()
		return nil
	}
	n.stopped = true
	n.mu.Unlock()
	var err error
	if n.server != nil {
		// Indexes are told first, so that they drop the entries and do not keep them as stale.
		n.registrar.close()
		err = n.server.Shutdown(ctx)
	}
	return errors.Join(err, n.stop())
}

// stop undoes as much of a start as has happened.
func (n *Node) stop() (err error) {
	if n.gris != nil {
		n.gris.Close()
	}
	if n.index != nil {
		n.index.Close()
	}
	if n.bdii != nil {
		n.bdii.Close()
	}
	if n.links != nil {
		n.links.Close()
	}
	n.running.Wait()
	if n.db != nil {
		err = n.db.Close()
	}
	if n.pidFile != "" {
		_ = os.Remove(n.pidFile)
	}
	return err
}
