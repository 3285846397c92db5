package grrp

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/internal/lease"
)

// DefaultPeriod is how often a Sender renews, unless told otherwise.
const DefaultPeriod = 30 * time.Second

const sendTimeout = 10 * time.Second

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
		err := s.transmit(ctx, m)
		if ctx.Err() == nil {
			s.record(err)
		}
		return false, err
	})
}

// record logs changes only, however long an index stays away.
func (s *Sender) record(err error) {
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
	s.status = SenderStatus{Accepted: time.Now()}
}

func (s *Sender) transmit(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.Index.Address())
	if err != nil {
		return err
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
		return fmt.Errorf("no answer within %s", sendTimeout)
	}
	return err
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
