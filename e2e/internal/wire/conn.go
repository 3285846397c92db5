// Package wire is a minimal LDAP client. Requests are encoded with go-ldap. Replies are framed
// and decoded here, because go-ldap takes 60 µs an entry: as a load driver it would measure itself.
package wire

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const (
	bufferSize = 256 << 10
	// patience turns a server that hangs into an error.
	patience = 2 * time.Minute
)

// Conn carries one operation at a time.
type Conn struct {
	socket net.Conn
	reader *bufio.Reader
	lastID int
}

// Message is one LDAP message. Its bytes are valid until the next one is read.
type Message struct {
	Raw []byte
	Op  int // the application tag, such as ldap.ApplicationSearchResultEntry

	fromOp []byte // the operation and the controls after it
}

// Dial connects to HOST:PORT.
func Dial(addr string) (*Conn, error) {
	c := NewConn()
	if err := c.Connect(addr); err != nil {
		return nil, err
	}
	return c, nil
}

// NewConn returns a Conn that has no socket yet.
func NewConn() *Conn { return &Conn{reader: bufio.NewReaderSize(nil, bufferSize)} }

// Attach gives a new or closed Conn a socket, and keeps its buffer.
func (c *Conn) Attach(socket net.Conn) {
	c.socket = socket
	c.reader.Reset(socket)
}

// Connect attaches a new connection to HOST:PORT.
func (c *Conn) Connect(addr string) error {
	dialer := net.Dialer{Timeout: patience, KeepAlive: -1}
	socket, err := dialer.Dial("tcp", addr)
	if err != nil {
		return err
	}
	c.Attach(socket)
	return nil
}

// Close closes the socket.
func (c *Conn) Close() error { return c.socket.Close() }

// Send writes an encoded message.
func (c *Conn) Send(message []byte) error {
	if err := c.socket.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.socket.Write(message)
	return err
}

// Read frames the next message.
func (c *Conn) Read() (Message, error) {
	// No LDAP message is shorter than the longest header.
	start, err := c.reader.Peek(6)
	if err != nil {
		return Message{}, err
	}
	headerSize, contentSize, err := header(start)
	if err != nil {
		return Message{}, err
	}
	raw, err := c.take(headerSize + contentSize)
	if err != nil {
		return Message{}, err
	}
	content := raw[headerSize:]
	idHeaderSize, idSize, err := header(content)
	if err != nil || idHeaderSize+idSize >= len(content) {
		return Message{}, errMalformed
	}
	fromOp := content[idHeaderSize+idSize:]
	return Message{Raw: raw, Op: int(fromOp[0] & 0x1f), fromOp: fromOp}, nil
}

func (c *Conn) take(size int) ([]byte, error) {
	if size > bufferSize {
		raw := make([]byte, size)
		_, err := io.ReadFull(c.reader, raw)
		return raw, err
	}
	raw, err := c.reader.Peek(size)
	if err != nil {
		return nil, err
	}
	_, err = c.reader.Discard(size)
	return raw, err
}

// Exchange sends a request, shows visit each entry and reference, and returns the result.
func (c *Conn) Exchange(request []byte, visit func(Message)) (Message, error) {
	if err := c.Send(request); err != nil {
		return Message{}, err
	}
	for {
		message, err := c.Read()
		if err != nil {
			return Message{}, err
		}
		if message.Op != ldap.ApplicationSearchResultEntry && message.Op != ldap.ApplicationSearchResultReference {
			return message, nil
		}
		visit(message)
	}
}

// Count sends a request that must succeed, and counts its entries without decoding them.
func (c *Conn) Count(request []byte) (int, error) {
	entries := 0
	done, err := c.Exchange(request, func(Message) { entries++ })
	if err != nil {
		return 0, err
	}
	result, err := done.result()
	if err == nil && result.Code != ldap.LDAPResultSuccess {
		err = fmt.Errorf("result code %d: %s", result.Code, result.Text)
	}
	return entries, err
}
