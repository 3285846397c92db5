package grip

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	// maxReplyBytes limits one message from a server, which is one entry.
	maxReplyBytes = 64 << 20
	maxIdle       = 8
)

// A Client asks one LDAP server, anonymously. It is safe for concurrent use:
// each request has a connection to itself, which is kept for the next.
type Client struct {
	schema  *schema.Schema
	address string

	mu     sync.Mutex
	idle   []*link
	closed bool
}

type link struct {
	socket net.Conn
	lastID int
}

var replyReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 128<<10) }}

// NewClient returns a client for "host:port". It connects when first used.
func NewClient(s *schema.Schema, address string) *Client {
	return &Client{schema: s, address: address}
}

// Close lets go of the client's connections, each when its request ends.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.idle {
		_ = l.socket.Close()
	}
	c.idle, c.closed = nil, true
}

// Extended performs an extended operation and returns the response's value.
func (c *Client) Extended(ctx context.Context, oid, request string) (value string, err error) {
	var result error
	err = c.exchange(ctx, exchange{
		tag: extendedRequest,
		body: func(dst []byte) []byte {
			return ber.AppendString(ber.AppendString(dst, tagRequestName, oid), tagRequestValue, request)
		},
		receive: func(m *message) (bool, error) {
			m.body.Enter(extendedResponse)
			result = decodeResult(&m.body)
			m.body.Optional(tagResponseName)
			value, _ = m.body.Optional(tagResponseValue)
			return true, m.body.Err()
		},
	})
	return value, errors.Join(err, result)
}

// An exchange is a request, and what to do with each reply until the last.
type exchange struct {
	tag      byte
	controls []control
	body     func([]byte) []byte
	receive  func(*message) (last bool, err error)
}

func (c *Client) exchange(ctx context.Context, x exchange) error {
	for {
		l, reused, err := c.take(ctx)
		if err != nil {
			return err
		}
		intact := context.AfterFunc(ctx, func() { _ = l.socket.Close() })
		answered, err := l.run(x)
		if intact() && err == nil {
			c.release(l)
			return nil
		}
		_ = l.socket.Close()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case err == nil || answered || !reused:
			return err
		}
		// The server had closed the idle connection, so try another.
	}
}

// run reports whether any reply came, as well as the error.
func (l *link) run(x exchange) (answered bool, err error) {
	l.lastID = l.lastID%(1<<30) + 1
	if _, err := l.socket.Write(appendMessage(nil, l.lastID, x.tag, x.controls, x.body)); err != nil {
		return false, err
	}
	// An index may have a thousand extended requests waiting, so they get no large buffer.
	var in *bufio.Reader
	if x.tag == searchRequest {
		in = replyReaders.Get().(*bufio.Reader)
		in.Reset(l.socket)
		defer replyReaders.Put(in)
	} else {
		in = bufio.NewReaderSize(l.socket, 512)
	}
	var m message
	for last := false; !last; answered = true {
		switch m, err = readReply(in); {
		case err != nil:
			return answered, err
		case m.id != l.lastID:
			return answered, fmt.Errorf("the server answered request %d, which is not open", m.id)
		}
		if last, err = x.receive(&m); err != nil {
			return true, err
		}
	}
	return true, nil
}

// readReply turns both ways in which a server hangs up into an error.
func readReply(in *bufio.Reader) (message, error) {
	m, err := readMessage(in, maxReplyBytes)
	switch {
	case errors.Is(err, io.EOF):
		return m, errors.New("the server closed the connection")
	case err == nil && m.id == 0 && m.tag == extendedResponse:
		m.body.Enter(extendedResponse)
		reason := directory.ResultOf(decodeResult(&m.body))
		return m, fmt.Errorf("the server closed the connection: %s", reason.Error())
	}
	return m, err
}

func (c *Client) take(ctx context.Context) (l *link, reused bool, err error) {
	c.mu.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		l, c.idle = c.idle[last], c.idle[:last]
	}
	c.mu.Unlock()
	if l != nil {
		return l, true, nil
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	return &link{socket: socket}, false, err
}

func (c *Client) release(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(c.idle) == maxIdle {
		_ = l.socket.Close()
		return
	}
	c.idle = append(c.idle, l)
}
