package grip

import (
	"slices"
	"strconv"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// maxPagedSearches is how many unfinished paged searches a connection keeps.
// Starting another forgets the one left longest.
const maxPagedSearches = 8

// A pagedSearch is the rest of an answer (RFC 2696). All of it is found for the
// first page, so changes between pages neither repeat an entry nor skip one.
type pagedSearch struct {
	cookie  string
	request string
	answer  *directory.Answer
	// outcome is the search's result, which the last page carries.
	outcome  error
	controls []control
	sent     int
}

type pages struct {
	open   []*pagedSearch
	issued int
}

func (op *operation) searchPage(s *search, request string) error {
	d := s.paging.open()
	size, cookie := d.Int(ber.Integer), d.String(ber.OctetString)
	if d.Err() != nil {
		return malformed(d.Err()).err
	}
	paged := op.conn.takePage(cookie)
	switch {
	case cookie == "":
		paged = &pagedSearch{request: request}
		paged.answer, paged.outcome = op.gather(s)
		paged.controls = slices.Clip(s.reply.controls)
	case paged == nil || paged.request != request:
		return directory.Errorf(directory.UnwillingToPerform, "the paging cookie is unknown, too old or from another search")
	}

	found := paged.answer.Found
	page := directory.Answer{Found: found[paged.sent:][:min(size, len(found)-paged.sent)], Gaps: paged.answer.Gaps}
	if cookie == "" {
		page.Referrals = paged.answer.Referrals
	}
	s.reply.sent, s.reply.controls = paged.sent, paged.controls
	err, next := page.Replay(&s.reply), ""
	switch paged.sent += len(page.Found); {
	case err != nil:
	case paged.sent == len(found):
		err = paged.outcome
	case size == 0:
	case paged.sent == s.query.SizeLimit:
		err = &directory.Error{Code: directory.SizeLimitExceeded}
	default:
		next = op.conn.keepPage(paged)
	}
	s.reply.controls = append(s.reply.controls, newControl(oidPaging, func(dst []byte) []byte {
		return ber.AppendString(ber.AppendInt(dst, ber.Integer, int64(len(found))), ber.OctetString, next)
	}))
	return err
}

func (c *conn) takePage(cookie string) *pagedSearch {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.pages.open, func(p *pagedSearch) bool { return p.cookie == cookie })
	if i < 0 {
		return nil
	}
	paged := c.pages.open[i]
	c.pages.open = slices.Delete(c.pages.open, i, i+1)
	return paged
}

func (c *conn) keepPage(paged *pagedSearch) (cookie string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pages.open) == maxPagedSearches {
		c.pages.open = slices.Delete(c.pages.open, 0, 1)
	}
	c.pages.issued++
	paged.cookie = strconv.Itoa(c.pages.issued)
	c.pages.open = append(c.pages.open, paged)
	return paged.cookie
}
