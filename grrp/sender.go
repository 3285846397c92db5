package grrp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/internal/lease"
)

// DefaultPeriod is how often a Sender renews, unless told otherwise.
const DefaultPeriod = 30 * time.Second

const (
	sendTimeout  = 10 * time.Second
	leaveTimeout = 2 * time.Second
)

// A Sender keeps one service registered with one index.
type Sender struct {
	// Index is the server to tell, and its index suffix.
	Index grip.URL
	// Message is what to say. Without a Service.Host it has the address that the
	// index is reached from. Without a Valid it holds two periods, and is kept
	// for twice that.
	Message Message
	Period  time.Duration
	Logger  *slog.Logger

	mu     sync.Mutex
	status SenderStatus
}

// SenderStatus says how a registration with an index is going.
type SenderStatus struct {
	Index  string `json:"index"`
	Suffix string `json:"suffix"`
	// Accepted is when the index last took a message.
	Accepted time.Time `json:"accepted,omitzero"`
	Error    string    `json:"error,omitempty"`
	// Address is where the index was then.
	Address netip.Addr `json:"address,omitzero"`
}

// Status returns the outcome of the last message.
func (s *Sender) Status() SenderStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Index, status.Suffix = s.Index.String(), s.Message.Service.DN
	return status
}

// Run sends a message at once and then every period, sooner after a failure,
// until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	m, period := s.Message, cmp.Or(s.Period, DefaultPeriod)
	m.Index, m.Valid = s.Index.DN, cmp.Or(m.Valid, 2*period)
	m.Keep = cmp.Or(m.Keep, 2*m.Valid)
	lease.Renew(ctx, period, func() (bool, error) {
		address, err := transmit(ctx, s.Index, m)
		if ctx.Err() == nil {
			s.record(address, err)
		}
		return false, err
	})
}

// Leave ends the registration at once, after Run. It tries once and briefly, as
// the registration would run out anyway.
func (s *Sender) Leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	m := s.Message
	m.Index, m.Valid, m.Keep = s.Index.DN, 0, 0
	if status := s.Status(); status.Error == "" || !status.Accepted.IsZero() {
		_, _ = transmit(ctx, s.Index, m)
	}
}

// Invite asks a server to register with an index for some time.
func Invite(ctx context.Context, server, index grip.URL, life time.Duration) error {
	_, err := transmit(ctx, server, Message{Invite: true, Service: index, Valid: life, Keep: life})
	if refusal, refused := errors.AsType[*ldap.Error](err); refused && refusal.ResultCode == ldap.LDAPResultUnwillingToPerform {
		return &directory.Error{Code: directory.UnwillingToPerform, Message: refusal.Err.Error()}
	}
	return err
}

// record logs changes only, however long an index stays away.
func (s *Sender) record(address netip.Addr, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := cmp.Or(s.Logger, slog.Default()).With("index", s.Index.String(), "suffix", s.Message.Service.DN)
	if err != nil {
		if s.status.Error != err.Error() {
			log.Warn("cannot register; will keep trying", "error", err)
		}
		s.status.Error = err.Error()
		return
	}
	if s.status.Error != "" || s.status.Accepted.IsZero() {
		log.Info("registered with an index")
	}
	s.status = SenderStatus{Accepted: time.Now(), Address: address}
}

// transmit sends one message, and returns the address that it went to.
func transmit(ctx context.Context, to grip.URL, m Message) (address netip.Addr, err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.Address())
	if err != nil {
		return address, err
	}
	if remote, isTCP := socket.RemoteAddr().(*net.TCPAddr); isTCP {
		address = remote.AddrPort().Addr().Unmap()
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	if local, isTCP := socket.LocalAddr().(*net.TCPAddr); isTCP && m.Service.Host == "" {
		m.Service.Host = local.IP.String()
	}
	conn := ldap.NewConn(socket, false)
	conn.Start()
	defer func() { _ = conn.Close() }()
	// MDS-2's senders bind first, so an index may count on it.
	if err = conn.UnauthenticatedBind(""); err == nil {
		err = conn.Add(addRequest(m.Draft(time.Now())))
	}
	if err != nil && ctx.Err() != nil {
		return address, fmt.Errorf("no answer within %s", sendTimeout)
	}
	return address, err
}

func addRequest(d directory.Draft) *ldap.AddRequest {
	request := ldap.NewAddRequest(d.DN, nil)
	for _, field := range d.Fields {
		if last := len(request.Attributes) - 1; last >= 0 && request.Attributes[last].Type == field.Name {
			request.Attributes[last].Vals = append(request.Attributes[last].Vals, field.Value)
		} else {
			request.Attribute(field.Name, []string{field.Value})
		}
	}
	return request
}
