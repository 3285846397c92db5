package grip

import (
	"bufio"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

const oidNoticeOfDisconnection = "1.3.6.1.4.1.1466.20036"

// Many clients connect for a single search, so read buffers are shared.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}

// A conn is one client. At most one goroutine at a time is its reader.
type conn struct {
	server *Server
	socket net.Conn
	peer   netip.Addr
	in     *bufio.Reader
	// version2 says that the client bound with LDAPv2, which has neither
	// controls nor references.
	version2 atomic.Bool

	writing sync.Mutex

	mu sync.Mutex
	// long holds the operations that have stopped being the reader.
	long map[*operation]struct{}
	// persisting counts those of them that are subscriptions. They never end by
	// themselves, so they do not count against the limit.
	persisting int
	// unread says that there is no reader, because too many operations are long.
	unread bool
	// dropped says that nobody waits for answers, even to requests not yet begun.
	dropped  bool
	finished sync.WaitGroup
	pages    pages
}

func (c *conn) serve() {
	c.in = readers.Get().(*bufio.Reader)
	c.in.Reset(c.socket)
	c.read()
}

// read serves requests for as long as this goroutine is the reader.
func (c *conn) read() {
	for {
		request, err := readMessage(c.in, maxRequestBytes)
		if err != nil || request.tag == unbindRequest {
			c.end(err)
			return
		}
		op := &operation{conn: c, request: request}
		if err := op.perform(); err != nil {
			c.fail(err)
		}
		if wasLong := op.finish(); wasLong && !c.retire(op) {
			return
		}
	}
}

// relieve records that op is long, and finds the connection another reader.
func (c *conn) relieve(op *operation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.long == nil {
		c.long = map[*operation]struct{}{}
	}
	c.long[op] = struct{}{}
	c.finished.Add(1)
	if c.dropped {
		op.cancel(errAbandoned)
	}
	c.findReader()
}

// findReader needs mu, and that no goroutine is the reader.
func (c *conn) findReader() {
	if c.unread = len(c.long)-c.persisting >= maxLongOperations; !c.unread {
		go c.read()
	}
}

// persist records that a long operation is a subscription, until done.
func (c *conn) persist() (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.persisting++; c.unread {
		c.findReader()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.persisting--
	}
}

// retire forgets a long operation, and reports whether its goroutine must
// become the reader.
func (c *conn) retire(op *operation) (mustRead bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.long, op)
	c.finished.Done()
	mustRead, c.unread = c.unread, false
	return mustRead
}

func (c *conn) abandon(id int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for op := range c.long {
		if op.request.id == id {
			op.cancel(errAbandoned)
		}
	}
}

// abandonAll also covers the requests that still wait in the read buffer.
func (c *conn) abandonAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropped = true
	for op := range c.long {
		op.cancel(errAbandoned)
	}
}

// fail cuts the connection, which makes its reader end it.
func (c *conn) fail(err error) {
	if _, notLDAP := errors.AsType[framingError](err); notLDAP {
		c.server.options.Logger.Debug("dropping a client", "client", c.peer, "error", err)
		c.disconnect(&directory.Error{Code: directory.ProtocolError, Message: err.Error()})
		return
	}
	_ = c.socket.Close()
}

// end is the reader's last act.
func (c *conn) end(cause error) {
	if c.server.isClosing() {
		c.finished.Wait()
		c.disconnect(shuttingDown())
	} else {
		c.abandonAll()
		c.fail(cause)
		c.finished.Wait()
	}
	c.in.Reset(nil)
	readers.Put(c.in)
	c.server.forget(c)
}

// disconnect tells the client why, if it is listening, and closes the socket.
func (c *conn) disconnect(reason *directory.Error) {
	notice := appendMessage(nil, 0, extendedResponse, nil, func(dst []byte) []byte {
		return ber.AppendString(appendResult(dst, reason), tagResponseName, oidNoticeOfDisconnection)
	})
	if c.writing.TryLock() {
		_ = c.socket.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = c.socket.Write(notice)
		c.writing.Unlock()
	}
	_ = c.socket.Close()
}

// write sends whole messages. Only a long operation pays for a deadline: a
// short one that stalls is the reader, so its client can ask for nothing more.
func (c *conn) write(messages []byte, long bool) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if long {
		_ = c.socket.SetWriteDeadline(time.Now().Add(stallLimit))
		defer func() { _ = c.socket.SetWriteDeadline(time.Time{}) }()
	}
	_, err := c.socket.Write(messages)
	if err != nil {
		// Part of a message may have gone, so nothing can follow it.
		_ = c.socket.Close()
		c.abandonAll()
	}
	return err
}
