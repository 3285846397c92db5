package grip

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// Limits, all far above real use.
const (
	maxRequestBytes       = 8 << 20
	maxConnections        = 10_000
	maxConnectionsPerHost = 1_000
	// maxLongOperations is how many requests of one connection run side by side.
	// Later ones wait unread.
	maxLongOperations = 32
	// stallLimit is how long a client may leave a long answer unread.
	stallLimit = 2 * time.Minute
)

// An Adder takes LDAP add requests.
type Adder interface {
	Add(ctx context.Context, entry *directory.Draft, from netip.Addr) error
}

// An Extension serves one extended operation.
type Extension func(ctx context.Context, request string, from netip.Addr) (response string, err error)

// ServerOptions says what a Server serves. Schema and Searcher are required.
type ServerOptions struct {
	Schema   *schema.Schema
	Searcher directory.Searcher
	// Adder takes adds. Without one they are refused, like every other write.
	Adder Adder
	// Extensions holds extended operations by their OIDs.
	Extensions map[string]Extension
	// Suffixes and Version are what the root DSE shows.
	Suffixes func(context.Context) ([]directory.DN, error)
	Version  string
	Logger   *slog.Logger
}

// A Server answers LDAP clients.
type Server struct {
	options   ServerOptions
	subschema func() directory.Entry
	// stopping ends at Shutdown, and with it the requests that would never finish.
	stopping      context.Context
	stop          context.CancelFunc
	subscriptions atomic.Int32

	mu        sync.Mutex
	closing   bool
	listeners []net.Listener
	conns     map[*conn]struct{}
	perHost   map[netip.Addr]int
	open      sync.WaitGroup
}

// NewServer returns a Server that is not listening yet.
func NewServer(options ServerOptions) *Server {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	if options.Suffixes == nil {
		options.Suffixes = func(context.Context) ([]directory.DN, error) { return nil, nil }
	}
	s := &Server{options: options, conns: map[*conn]struct{}{}, perHost: map[netip.Addr]int{}}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.subschema = sync.OnceValue(s.buildSubschema)
	return s
}

// Serve accepts connections until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	s.mu.Unlock()
	defer func() { _ = listener.Close() }()
	for !s.isClosing() {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.admit(socket)
		case s.isClosing():
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			// Most likely there are no file descriptors, until a client leaves.
			s.options.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(250 * time.Millisecond)
		}
	}
	return nil
}

func (s *Server) isClosing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}

func (s *Server) admit(socket net.Conn) {
	c := &conn{server: s, socket: socket}
	if address, isTCP := socket.RemoteAddr().(*net.TCPAddr); isTCP {
		c.peer = address.AddrPort().Addr().Unmap()
	}
	if refusal := s.track(c); refusal != nil {
		c.disconnect(refusal)
		return
	}
	go c.serve()
}

func (s *Server) track(c *conn) *directory.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return shuttingDown()
	case len(s.conns) >= maxConnections:
		return directory.Errorf(directory.Busy, "the server has its limit of %d connections", maxConnections)
	case s.perHost[c.peer] >= maxConnectionsPerHost:
		return directory.Errorf(directory.Busy, "this address has its limit of %d connections", maxConnectionsPerHost)
	}
	s.conns[c] = struct{}{}
	s.perHost[c.peer]++
	s.open.Add(1)
	return nil
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	if s.perHost[c.peer]--; s.perHost[c.peer] == 0 {
		delete(s.perHost, c.peer)
	}
	s.open.Done()
}

func shuttingDown() *directory.Error {
	return directory.Errorf(directory.Unavailable, "the server is shutting down")
}

// Shutdown stops listening, ends subscriptions and lets other requests
// that have begun finish. When ctx
// ends first, it cuts the connections that are left and says so.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closing = true
	s.stop()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	for c := range s.conns {
		_ = c.socket.SetReadDeadline(time.Unix(1, 0))
	}
	s.mu.Unlock()

	var cutShort atomic.Bool
	defer context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.conns {
			cutShort.Store(true)
			c.abandonAll()
			_ = c.socket.Close()
		}
	})()
	if s.open.Wait(); cutShort.Load() {
		return fmt.Errorf("requests were cut short: %w", ctx.Err())
	}
	return nil
}
