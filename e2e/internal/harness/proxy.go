package harness

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"sync"
	"testing"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"
)

// Traffic is what has passed through a Proxy, in both directions.
type Traffic struct {
	Bytes, Connections, Searches, Entries int
	// Extended counts extended requests, which heartbeats are.
	Extended int
}

// A Proxy is a network link to an LDAP server that a test can measure and break.
type Proxy struct {
	Addr   string
	target string

	mu      sync.Mutex
	state   linkState
	links   map[*link]bool
	traffic Traffic
}

type linkState int

const (
	passing linkState = iota
	resetting
	swallowing
)

// A link is one client's connection. Once lost it stays silent, as when a firewall forgets it.
type link struct {
	client *net.TCPConn
	lost   bool
}

// NewProxy listens on loopback and passes connections on to the server.
func NewProxy(t *testing.T, to *Server) *Proxy {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(t, err)
	p := &Proxy{Addr: listener.Addr().String(), target: to.Addr, links: map[*link]bool{}}
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go p.serve(&link{client: client})
		}
	}()
	t.Cleanup(func() {
		Check(t, listener.Close())
		p.Cut()
	})
	return p
}

// URLOf returns ldap://host:port/DN.
func (p *Proxy) URLOf(dn string) string { return "ldap://" + p.Addr + "/" + dn }

// Cut resets every connection, and new ones until Heal.
func (p *Proxy) Cut() { p.become(resetting) }

// BlackHole silences every connection for good, and new ones until Heal.
func (p *Proxy) BlackHole() { p.become(swallowing) }

// Heal lets new connections through.
func (p *Proxy) Heal() { p.become(passing) }

// Take returns the traffic since it was last called.
func (p *Proxy) Take() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.traffic
	p.traffic = Traffic{}
	return taken
}

func (p *Proxy) become(state linkState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = state
	for l := range p.links {
		l.suffer(state)
	}
}

func (l *link) suffer(state linkState) {
	l.lost = l.lost || state != passing
	if state == resetting {
		_ = l.client.SetLinger(0)
		_ = l.client.Close()
	}
}

func (p *Proxy) serve(l *link) {
	p.mu.Lock()
	p.links[l] = true
	p.traffic.Connections++
	l.suffer(p.state)
	p.mu.Unlock()
	defer func() {
		_ = l.client.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
	}()

	upstream, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	defer upstream.Close()
	go func() {
		p.relay(l, upstream, l.client)
		p.mu.Lock()
		defer p.mu.Unlock()
		if !l.lost {
			_ = l.client.Close()
		}
	}()
	p.relay(l, l.client, upstream)
}

// relay copies whole messages until either end fails.
func (p *Proxy) relay(l *link, from io.Reader, to io.Writer) {
	var raw bytes.Buffer
	for in := io.TeeReader(bufio.NewReader(from), &raw); ; raw.Reset() {
		message, err := ber.ReadPacket(in)
		if err != nil || len(message.Children) < 2 {
			return
		}
		if !p.admit(l, message.Children[1].Tag, raw.Len()) {
			continue
		}
		if _, err := to.Write(raw.Bytes()); err != nil {
			return
		}
	}
}

// admit counts a message, unless its link is lost.
func (p *Proxy) admit(l *link, operation ber.Tag, size int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.lost {
		return false
	}
	p.traffic.Bytes += size
	switch operation {
	case ldap.ApplicationSearchRequest:
		p.traffic.Searches++
	case ldap.ApplicationSearchResultEntry:
		p.traffic.Entries++
	case ldap.ApplicationExtendedRequest:
		p.traffic.Extended++
	}
	return true
}
