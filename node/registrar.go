package node

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
)

// A registrar keeps the server registered with the indexes that it is configured
// with, is invited to or finds.
type registrar struct {
	address     *net.TCPAddr
	log         *slog.Logger
	invitations *grrp.Table
	running     sync.WaitGroup

	// mu is taken after the lock of invitations.
	mu          sync.Mutex
	plan        *plan
	closed      bool
	invited     []grip.URL
	found       map[string][]grip.URL
	stopFinders context.CancelFunc
	senders     map[registration]*sender
	// leaving holds the senders that are telling their index goodbye.
	leaving map[*sender]registration
}

type sender struct {
	*grrp.Sender
	stop context.CancelFunc
	left chan struct{}
}

// startRegistrar takes a nil storage, and invitations then end with the process.
func startRegistrar(p *plan, address *net.TCPAddr, storage grrp.Storage, log *slog.Logger) (r *registrar, err error) {
	r = &registrar{
		address: address, log: log, plan: p, stopFinders: func() {},
		found: map[string][]grip.URL{}, senders: map[registration]*sender{}, leaving: map[*sender]registration{},
	}
	r.invitations, err = grrp.NewTable(grrp.TableOptions{
		Schema: p.schema, Invitations: true, Policy: p.joinPolicy, Logger: log, Storage: storage, Changed: r.setInvited,
	})
	if err == nil {
		r.configure(p)
	}
	return r, err
}

func (r *registrar) change(how func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	how()
	r.reconcile()
}

func (r *registrar) configure(p *plan) {
	r.invitations.SetPolicy(p.joinPolicy)
	r.change(func() {
		r.stopFinders()
		var ctx context.Context
		ctx, r.stopFinders = context.WithCancel(context.Background())
		// What a finder that stays had found holds until it has looked again.
		r.plan = p
		maps.DeleteFunc(r.found, func(source string, _ []grip.URL) bool { return !slices.Contains(p.Discover, source) })
		for i, finder := range p.finders {
			r.running.Go(func() {
				finder.Run(ctx, p.RegisterPeriod, r.log, func(indexes []grip.URL) { r.setFound(ctx, p.Discover[i], indexes) })
			})
		}
	})
}

func (r *registrar) setFound(ctx context.Context, source string, indexes []grip.URL) {
	r.change(func() {
		if ctx.Err() == nil {
			// An index may well list this server's own.
			r.found[source] = slices.DeleteFunc(indexes, func(index grip.URL) bool {
				return r.plan.index != nil && strings.EqualFold(index.DN, r.plan.index.Suffix.String()) && index.Port == r.address.Port
			})
		}
	})
}

func (r *registrar) setInvited(invitations []grrp.Registration) {
	r.change(func() {
		r.invited = nil
		for _, invitation := range invitations {
			if invitation.Status == grrp.Valid {
				r.invited = append(r.invited, invitation.Service)
			}
		}
	})
}

// close ends every registration, and waits until the indexes have been told.
func (r *registrar) close() {
	r.invitations.Close()
	r.change(func() {
		r.closed = true
		r.stopFinders()
	})
	r.running.Wait()
}

// wanted returns what should be registered now, with the configured first.
func (r *registrar) wanted() []registration {
	if r.closed {
		return nil
	}
	wanted := slices.Clone(r.plan.registrations)
	for _, indexes := range append(slices.Collect(maps.Values(r.found)), r.invited) {
		for _, index := range indexes {
			wanted = append(wanted, r.plan.joining(index)...)
		}
	}
	return wanted
}

func (r *registrar) reconcile() {
	kept := make(map[registration]*sender, len(r.senders))
	wanted := r.wanted()
	for _, wish := range wanted {
		if kept[wish] = cmp.Or(kept[wish], r.senders[wish]); kept[wish] == nil {
			kept[wish] = r.start(wish)
		}
	}
	for wish, s := range r.senders {
		if kept[wish] != nil {
			continue
		}
		// No goodbye is due if the same registration goes on with other settings.
		if !slices.ContainsFunc(wanted, wish.sameAs) {
			r.leaving[s] = wish
		}
		s.stop()
	}
	r.senders = kept
}

func (r *registrar) start(wish registration) *sender {
	s := &sender{Sender: &grrp.Sender{Index: wish.index, Message: wish.message, Period: wish.period, Logger: r.log}}
	service := &s.Message.Service
	service.Port = cmp.Or(service.Port, r.address.Port)
	// A server that listens on one address can be reached on no other.
	if service.Host == "" && !r.address.IP.IsUnspecified() {
		service.Host = r.address.IP.String()
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.left = make(chan struct{})
	earlier := maps.Clone(r.leaving)
	r.running.Go(func() {
		// A goodbye that is still on its way would undo the new registration.
		for old, ended := range earlier {
			if ended.sameAs(wish) {
				<-old.left
			}
		}
		if s.Run(ctx); r.isLeaving(s) {
			s.Leave(context.WithoutCancel(ctx))
			r.finishLeaving(s)
		}
	})
	return s
}

func (r *registrar) isLeaving(s *sender) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, leaving := r.leaving[s]
	return leaving
}

func (r *registrar) finishLeaving(s *sender) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.leaving, s)
	close(s.left)
}

// trusts reports whether an address is that of an index which the server has
// joined, or may.
func (r *registrar) trusts(address netip.Addr) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.senders {
		if s.Status().Address == address {
			return true
		}
	}
	return r.plan.joinPolicy.Admits(address)
}

func (r *registrar) status() []grrp.SenderStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	statuses := []grrp.SenderStatus{}
	for _, s := range r.senders {
		statuses = append(statuses, s.Status())
	}
	slices.SortFunc(statuses, func(a, b grrp.SenderStatus) int {
		return cmp.Or(strings.Compare(a.Index, b.Index), strings.Compare(a.Suffix, b.Suffix))
	})
	return statuses
}
