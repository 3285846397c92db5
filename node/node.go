// Package node wires a whole server together from a Config, for the gridinfo
// command and for any program that embeds one.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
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
	options  Options
	started  time.Time
	db       *durable.DB
	address  *net.TCPAddr
	gris     *gris.GRIS
	index    *giis.Index
	searcher directory.Searcher
	server   *grip.Server
	running  sync.WaitGroup

	// mu guards what a reload changes.
	mu      sync.Mutex
	plan    *plan
	sources map[string]*gris.Source
	senders map[registration]*sender
}

// Start starts a server, which answers by the time it returns.
func Start(config Config, options Options) (*Node, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s, err := loadSchema(config.Schema)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(config, s, len(options.Sources) > 0)
	if err != nil {
		return nil, err
	}
	n := &Node{
		options: options, started: time.Now(), plan: p,
		gris:    gris.New(gris.Options{Schema: s, Logger: options.Logger, AfterRun: options.AfterRun}),
		sources: map[string]*gris.Source{}, senders: map[registration]*sender{},
	}
	if err := n.start(); err != nil {
		return nil, errors.Join(err, n.stop())
	}
	return n, nil
}

func (n *Node) start() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.openData(); err != nil {
		return err
	}
	listener, err := grip.Listen(n.plan.Listen)
	if err != nil {
		return fmt.Errorf("%w; --listen chooses another address", err)
	}
	n.address, _ = listener.Addr().(*net.TCPAddr)
	n.searcher = n.gris
	if n.plan.index != nil {
		options := *n.plan.index
		options.Membership, options.Storage = n.membership(n.plan), n.db
		if n.index, err = giis.New(n.gris, options); err != nil {
			return errors.Join(err, listener.Close())
		}
		n.searcher = n.index
	}
	for _, source := range n.options.Sources {
		n.gris.Add(source)
	}
	n.applySources()

	options := grip.ServerOptions{
		Schema: n.Schema(), Searcher: n.searcher, Suffixes: n.gris.Suffixes, Version: n.options.Version,
		Extensions: map[string]grip.Extension{oidStatus: n.serveStatus}, Logger: n.options.Logger,
	}
	if n.index != nil {
		options.Adder = n.index
	}
	n.server = grip.NewServer(options)
	n.running.Go(func() {
		if err := n.server.Serve(listener); err != nil {
			n.options.Logger.Error("no longer listening", "error", err)
		}
	})
	n.options.Logger.Info("serving", "url", "ldap://"+n.address.String(), "version", n.options.Version)
	n.applyRegistrations()
	return nil
}

// openData opens the data file if there is anything to keep in it.
func (n *Node) openData() error {
	if n.plan.index == nil {
		return nil
	}
	dir, err := n.plan.dataDir()
	if err == nil {
		n.db, err = durable.Open(dir)
	}
	return err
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
func (n *Node) Schema() *schema.Schema { return n.gris.Schema() }

// Search implements directory.Searcher, without going through the network.
func (n *Node) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	return n.searcher.Search(ctx, q, out)
}

// Shutdown stops the server. Requests that have begun may finish until ctx ends.
func (n *Node) Shutdown(ctx context.Context) error {
	n.mu.Lock()
	for _, s := range n.senders {
		s.stop()
	}
	n.mu.Unlock()
	return errors.Join(n.server.Shutdown(ctx), n.stop())
}

func (n *Node) stop() error {
	n.gris.Close()
	if n.index != nil {
		n.index.Close()
	}
	n.running.Wait()
	if n.db != nil {
		return n.db.Close()
	}
	return nil
}
