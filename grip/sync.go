package grip

import (
	"errors"
	"fmt"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// Content synchronisation, RFC 4533.
const (
	oidSync      = "1.3.6.1.4.1.4203.1.9.1.1"
	oidSyncState = "1.3.6.1.4.1.4203.1.9.1.2"
	oidSyncDone  = "1.3.6.1.4.1.4203.1.9.1.3"
	oidSyncInfo  = "1.3.6.1.4.1.4203.1.9.1.4"

	refreshOnly       = 1
	refreshAndPersist = 3

	stateAdd    = 1
	stateModify = 2
	stateDelete = 3

	infoNewCookie      = ber.Context + 0
	infoRefreshDelete  = ber.Context + ber.Constructed + 1
	infoRefreshPresent = ber.Context + ber.Constructed + 2
)

// errRefreshed ends a refreshOnly at its first checkpoint.
var errRefreshed = errors.New("the content is refreshed")

// A syncReply is the ChangeSink of a synchronisation. A whole answer is a present
// phase in which every entry is sent, and a resumed one is a delete phase.
type syncReply struct {
	*reply
	nothing  directory.Selection
	once     bool
	caughtUp bool
}

func newSyncReply(r *reply, request *control, sub *directory.Subscription) (*syncReply, error) {
	d := request.open()
	mode := d.Int(ber.Enumerated)
	sub.Cookie, _ = d.Optional(ber.OctetString)
	if d.Err() == nil && mode != refreshOnly && mode != refreshAndPersist {
		d.Fail(fmt.Errorf("there is no synchronisation mode %d", mode))
	}
	s, typesOnly := r.op.conn.server.options.Schema, r.selection.TypesOnly
	sub.Attributes = standardAttributes(sub.Attributes)
	r.selection = directory.Select(s, sub.Attributes)
	r.selection.TypesOnly = typesOnly
	return &syncReply{reply: r, nothing: directory.Select(s, []string{"1.1"}), once: mode == refreshOnly}, d.Err()
}

func (s *syncReply) Changes(batch []directory.Change) error {
	for _, change := range batch {
		state, selection := stateAdd, &s.selection
		switch {
		case change.Kind == directory.Removed:
			state, selection = stateDelete, &s.nothing
		case change.Kind == directory.Modified && s.caughtUp:
			state = stateModify
		}
		id := change.Entry.DN().UUID()
		notice := newControl(oidSyncState, func(dst []byte) []byte {
			return ber.AppendString(ber.AppendInt(dst, ber.Enumerated, int64(state)), ber.OctetString, string(id[:]))
		})
		if err := s.send(selection, change.Entry, []control{notice}); err != nil {
			return err
		}
	}
	return nil
}

func (s *syncReply) Checkpoint(c directory.Checkpoint) error {
	if s.once {
		s.gaps = c.Gaps
		s.controls = append(s.controls, newControl(oidSyncDone, func(dst []byte) []byte {
			if dst = ber.AppendString(dst, ber.OctetString, c.Cookie); c.Whole {
				return dst
			}
			return ber.AppendBool(dst, ber.Boolean, true) // refreshDeletes
		}))
		return errRefreshed
	}
	var info []byte
	switch {
	case s.caughtUp:
		info = ber.AppendString(nil, infoNewCookie, c.Cookie)
	case c.Whole:
		info = appendList(nil, infoRefreshPresent, []string{c.Cookie})
	default:
		info = appendList(nil, infoRefreshDelete, []string{c.Cookie})
	}
	var controls []control
	if len(c.Gaps) > 0 {
		controls = append(controls, gapsControl(c.Gaps))
	}
	s.op.out = appendMessage(s.op.out, s.op.request.id, intermediateResponse, controls, func(dst []byte) []byte {
		return ber.AppendString(ber.AppendString(dst, tagRequestName, oidSyncInfo), tagRequestValue, string(info))
	})
	s.caughtUp = true
	return s.settle()
}
