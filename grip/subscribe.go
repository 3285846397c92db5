package grip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

const (
	maxSubscriptions = 10_000
	// idleBuffer is the most reply buffer that a waiting subscription keeps.
	idleBuffer = 32 << 10
)

// subscribe serves a search that has the sync or the persistent search control.
func (op *operation) subscribe(s *search) error {
	server := op.conn.server
	sub := directory.Subscription{Query: s.query}
	out, err := s.changeSink(&sub)
	if err != nil {
		return malformed(err).err
	}
	defer server.subscriptions.Add(-1)
	if server.subscriptions.Add(1) > maxSubscriptions {
		return directory.Errorf(directory.Busy, "the server has its limit of %d subscriptions", maxSubscriptions)
	}
	ctx, cancel := op.untilShutdown()
	defer cancel()
	defer op.conn.persist()()

	switch err := directory.Watch(ctx, server.options.Searcher, &sub, out); {
	case errors.Is(err, errRefreshed):
		return nil
	case errors.Is(err, context.Canceled):
		return shuttingDown()
	default:
		return err
	}
}

// changeSink completes the subscription from the search's controls.
func (s *search) changeSink(sub *directory.Subscription) (directory.ChangeSink, error) {
	if s.sort != nil || s.paging != nil || s.sync != nil && s.persistent != nil {
		return nil, errors.New("a subscription cannot be sorted, paged or of both kinds")
	}
	if s.threshold != nil {
		var err error
		if sub.Threshold, err = ParseThreshold(s.threshold.value); err != nil {
			return nil, err
		}
	}
	if s.sync != nil {
		return newSyncReply(&s.reply, s.sync, sub)
	}
	d := s.persistent.open()
	out := &persistentReply{reply: &s.reply, kinds: d.Int(ber.Integer)}
	sub.ChangesOnly, out.notices = d.Bool(ber.Boolean), d.Bool(ber.Boolean)
	return out, d.Err()
}

// ParseThreshold reads "ATTRIBUTE:AMOUNT".
func ParseThreshold(text string) (directory.Threshold, error) {
	name, number, _ := strings.Cut(text, ":")
	amount, err := strconv.ParseFloat(number, 64)
	if positive := amount > 0; err != nil || !positive || name == "" {
		return directory.Threshold{}, fmt.Errorf("the threshold %.100q is not ATTRIBUTE:AMOUNT, with an amount above zero", text)
	}
	return directory.Threshold{Attribute: name, Amount: amount}, nil
}

// settle writes what a subscription has so far, before it waits. The size limit
// applies only until then.
func (r *reply) settle() error {
	err := r.op.flush()
	if r.sizeLimit = 0; cap(r.op.out) > idleBuffer {
		r.op.out = nil
	}
	return err
}

// A persistentReply is the ChangeSink of a persistent search
// (draft-ietf-ldapext-psearch-03).
type persistentReply struct {
	*reply
	kinds    int
	notices  bool
	caughtUp bool
}

func (p *persistentReply) Changes(batch []directory.Change) error {
	for _, change := range batch {
		kind := [...]int{directory.Added: 1, directory.Removed: 2, directory.Modified: 4}[change.Kind]
		if p.caughtUp && p.kinds&kind == 0 {
			continue
		}
		var notice []control
		if p.caughtUp && p.notices {
			notice = append(notice, newControl(oidEntryChange, func(dst []byte) []byte {
				return ber.AppendInt(dst, ber.Enumerated, int64(kind))
			}))
		}
		if err := p.send(&p.selection, change.Entry, notice); err != nil {
			return err
		}
	}
	return nil
}

func (p *persistentReply) Checkpoint(directory.Checkpoint) error {
	p.caughtUp = true
	return p.settle()
}

// standardAttributes replaces "+" with the operational attributes that every
// server knows and stores. slapd, as a consumer, refuses an entry with any other.
func standardAttributes(names []string) []string {
	i := slices.Index(names, "+")
	if i < 0 {
		return names
	}
	return slices.Concat(names[:i], names[i+1:], []string{"structuralObjectClass", "entryUUID", "createTimestamp", "modifyTimestamp"})
}
