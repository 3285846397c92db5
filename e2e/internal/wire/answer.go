package wire

import (
	"errors"
	"fmt"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
)

// maxPages ends a paged search whose cookie never runs out.
const maxPages = 10_000

// Result is an LDAPResult.
type Result struct {
	Code      int
	MatchedDN string
	Text      string

	cookie []byte
}

// Answer is all that a server said to one request.
type Answer struct {
	Result
	Entries     []entry.Entry
	LargestPage int
}

// Search runs a search to its last page.
func (c *Conn) Search(s Search) (Answer, error) {
	var answer Answer
	for range maxPages {
		c.lastID++
		request, err := s.Encode(c.lastID, answer.cookie)
		if err != nil {
			return Answer{}, err
		}
		page, err := c.ask(request)
		if err != nil {
			return Answer{}, err
		}
		answer.Result = page.Result
		answer.Entries = append(answer.Entries, page.Entries...)
		answer.LargestPage = max(answer.LargestPage, len(page.Entries))
		if len(page.cookie) == 0 {
			return answer, nil
		}
	}
	return Answer{}, fmt.Errorf("no last page after %d pages", maxPages)
}

// Compare runs a compare.
func (c *Conn) Compare(compare Compare) (Answer, error) {
	c.lastID++
	return c.ask(compare.Encode(c.lastID))
}

func (c *Conn) ask(request []byte) (Answer, error) {
	var answer Answer
	var entryErr error
	done, err := c.Exchange(request, func(m Message) {
		if entryErr == nil {
			var e entry.Entry
			e, entryErr = m.entry()
			answer.Entries = append(answer.Entries, e)
		}
	})
	if err = errors.Join(err, entryErr); err != nil {
		return Answer{}, err
	}
	answer.Result, err = done.result()
	return answer, err
}

func (m Message) entry() (entry.Entry, error) {
	if m.Op != ldap.ApplicationSearchResultEntry {
		return entry.Entry{}, errors.New("a search reference where an entry was expected")
	}
	var err error
	message := cursor{m.fromOp, &err}
	fields := message.next()
	e := entry.Entry{DN: fields.text()}
	for list := fields.next(); list.more(); {
		pair := list.next()
		attr := entry.Attribute{Name: pair.text()}
		for values := pair.next(); values.more(); {
			attr.Values = append(attr.Values, values.text())
		}
		e.Attrs = append(e.Attrs, attr)
	}
	return e, err
}

func (m Message) result() (Result, error) {
	var err error
	message := cursor{m.fromOp, &err}
	fields := message.next()
	result := Result{Code: bigEndian(fields.next().data), MatchedDN: fields.text(), Text: fields.text()}
	if message.more() {
		result.cookie = pagingCookie(message.next())
	}
	return result, err
}

func pagingCookie(controls cursor) []byte {
	for controls.more() {
		control := controls.next()
		if control.text() != ldap.ControlTypePaging {
			continue
		}
		value := control.next()
		if control.more() { // that was the criticality
			value = control.next()
		}
		fields := value.next()
		fields.next() // the estimate of the total
		return []byte(fields.text())
	}
	return nil
}

// Diff returns an *entry.Difference if two servers answered one request differently.
// It reorders the entries, and blanks the timestamps, which tell when each server was loaded.
func Diff(want, got Answer) error {
	switch {
	case got.Code != want.Code:
		kind := fmt.Sprintf("result code %d for %d", got.Code, want.Code)
		return entry.Differ(kind, "got %q, want %q", got.Text, want.Text)
	case got.MatchedDN != want.MatchedDN:
		return entry.Differ("matchedDN", "got %q, want %q", got.MatchedDN, want.MatchedDN)
	case want.Code == ldap.LDAPResultSizeLimitExceeded:
		// Which entries fit under the limit is the server's choice.
		if len(got.Entries) != len(want.Entries) {
			return entry.Differ("count under a size limit", "got %d, want %d", len(got.Entries), len(want.Entries))
		}
		return nil
	}
	blankTimestamps(want.Entries)
	blankTimestamps(got.Entries)
	return entry.Diff(want.Entries, got.Entries)
}

func blankTimestamps(entries []entry.Entry) {
	for _, e := range entries {
		clear(e.Values("modifyTimestamp"))
	}
}
