package grip

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// maxUnmarked is how many changes may pass without a checkpoint, once caught up.
const maxUnmarked = 1024

// A syncSession reads the replies to one refreshAndPersist.
//
// It resumes only with servers whose UUIDs come from DNs, as gridinfo's do. With
// others, such as slapd, catching up takes the UUID of every entry held; so their
// checkpoints have no cookie, and each session starts with the whole content.
type syncSession struct {
	out     Receiver
	cookie  string
	resumed bool
	draft   directory.Draft
	// names holds the DNs of entries whose UUID would outlive a rename.
	names map[string]string

	caughtUp bool
	gaps     []directory.Gap
	// unmarked counts the news since the last checkpoint.
	unmarked int
}

func (s *syncSession) receive(m *message) error {
	switch m.tag {
	case searchEntry:
		return s.receiveEntry(m)
	case intermediateResponse:
		return s.receiveInfo(m)
	case searchReference:
		return directory.Errorf(directory.UnwillingToPerform, "the server refers to others, which a subscription does not follow")
	}
	m.body.Enter(searchDone)
	return cmp.Or(decodeResult(&m.body), error(errIgnoredSync))
}

var (
	errIgnoredSync = directory.Errorf(directory.UnavailableCriticalExtension, "the server answered a subscription as a search")
	errByUUID      = directory.Errorf(directory.SyncRefreshRequired, "the server names entries by their UUIDs alone")
	errRenamed     = directory.Errorf(directory.SyncRefreshRequired, "the server renamed an entry, and any below it")
)

func findControl(m *message, oid string) (control, bool) {
	if i := slices.IndexFunc(m.controls, func(c control) bool { return c.oid == oid }); i >= 0 {
		return m.controls[i], true
	}
	return control{}, false
}

func (s *syncSession) receiveEntry(m *message) error {
	notice, found := findControl(m, oidSyncState)
	if !found {
		return errIgnoredSync
	}
	d := notice.open()
	state, id := d.Int(ber.Enumerated), d.String(ber.OctetString)
	if err := errors.Join(d.Err(), decodeDraft(m.body.String(searchEntry), &s.draft)); err != nil {
		return err
	}
	if state < stateAdd || state > stateDelete {
		return errByUUID
	}
	s.unmarked++
	const nameBased = 5
	if len(id) == 16 && id[6]>>4 != nameBased {
		if err := s.noteName(id, state == stateDelete); err != nil {
			return err
		}
	}
	kinds := [...]directory.ChangeKind{stateAdd: directory.Added, stateModify: directory.Modified, stateDelete: directory.Removed}
	return s.out.Record(kinds[state], &s.draft)
}

// noteName ends the session at a rename: the entries below have moved too, and
// the server says nothing of them.
func (s *syncSession) noteName(id string, deleted bool) error {
	old, known := s.names[id]
	if s.names == nil {
		s.names = map[string]string{}
	}
	if deleted {
		delete(s.names, id)
	} else {
		s.names[strings.Clone(id)] = strings.Clone(s.draft.DN)
	}
	if !known || old == s.draft.DN {
		return nil
	}
	return errRenamed
}

func (s *syncSession) receiveInfo(m *message) error {
	m.body.Enter(intermediateResponse)
	name, _ := m.body.Optional(tagRequestName)
	value, _ := m.body.Optional(tagRequestValue)
	if name != oidSyncInfo {
		return m.body.Err()
	}
	d := ber.NewDecoder(value)
	kind, done := d.Peek(), false
	switch kind {
	case infoNewCookie:
		s.cookie = d.String(kind)
	case infoRefreshDelete, infoRefreshPresent:
		d.Enter(kind)
		s.cookie, _ = d.Optional(ber.OctetString)
		done = !d.More() || d.Bool(ber.Boolean)
		s.resumed = s.resumed && kind == infoRefreshDelete
	default:
		return errByUUID
	}
	var err error
	s.gaps = nil
	if notice, found := findControl(m, oidGaps); found {
		s.gaps, err = decodeGaps(notice)
	}
	if err = errors.Join(err, d.Err()); err != nil {
		return err
	}
	if s.unmarked++; done && !s.caughtUp {
		s.caughtUp = true
		return s.checkpoint(!s.resumed)
	}
	return nil
}

// mark gives a checkpoint if there is news. It is called when no more is waiting,
// since servers other than gridinfo send none between changes.
func (s *syncSession) mark() error {
	if !s.caughtUp || s.unmarked == 0 {
		return nil
	}
	return s.checkpoint(false)
}

func (s *syncSession) checkpoint(whole bool) error {
	if s.unmarked = 0; s.names != nil {
		s.cookie = ""
	}
	return s.out.Checkpoint(directory.Checkpoint{Cookie: s.cookie, Whole: whole, Gaps: s.gaps})
}
