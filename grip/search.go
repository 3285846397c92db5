package grip

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// A search is a decoded SearchRequest.
type search struct {
	query     directory.Query
	timeLimit time.Duration
	typesOnly bool

	sort    *control
	paging  *control
	explain bool

	sync, persistent, threshold *control

	reply reply
}

func (op *operation) search(content string) response {
	server := op.conn.server
	s := new(search)
	if err := s.decode(server.options.Schema, content, op.request.controls); err != nil {
		return response{err: err}
	}
	op.timeLimit = s.timeLimit
	s.reply.start(op, s)
	switch {
	case s.sync != nil || s.persistent != nil:
		return s.reply.finish(op.subscribe(s))
	case s.sort == nil && s.paging == nil:
		return s.reply.finish(server.search(op, &s.query, &s.reply))
	}
	return s.reply.finish(op.searchInOrder(s, content))
}

func (s *search) decode(sch *schema.Schema, content string, controls []control) error {
	d, q := ber.NewDecoder(content), &s.query
	base := d.String(ber.OctetString)
	q.Scope = directory.Scope(d.Int(ber.Enumerated))
	d.Int(ber.Enumerated) // No entry is an alias, so dereferencing means nothing.
	q.SizeLimit = d.Int(ber.Integer)
	s.timeLimit = time.Duration(d.Int(ber.Integer)) * time.Second
	q.Patience = directory.PatienceWithin(s.timeLimit)
	s.typesOnly = d.Bool(ber.Boolean)
	filter := d.Element()
	q.Attributes = decodeList(&d, ber.Sequence)

	err := d.Err()
	if err == nil {
		q.Filter, err = directory.DecodeFilter(filter)
	}
	if err == nil && q.Scope > directory.ScopeChildren {
		err = fmt.Errorf("there is no %s", q.Scope)
	}
	if err == nil {
		err = s.decodeControls(controls)
	}
	if err != nil {
		return malformed(err).err
	}
	q.Base, err = parseDN(sch, base)
	return err
}

func (s *search) decodeControls(controls []control) error {
	for i := range controls {
		switch c := &controls[i]; c.oid {
		case oidSort:
			s.sort = c
		case oidPaging:
			s.paging = c
		case oidSync:
			s.sync = c
		case oidPersistent:
			s.persistent = c
		case oidThreshold:
			s.threshold = c
		case oidExplain:
			s.explain = true
		case oidChain:
			if err := decodeChain(*c, &s.query); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseDN(s *schema.Schema, text string) (directory.DN, error) {
	dn, err := directory.ParseDN(s, text)
	if err != nil {
		return dn, &directory.Error{Code: directory.InvalidDNSyntax, Message: err.Error()}
	}
	return dn, nil
}

// searchInOrder serves a search whose whole answer is needed before any of it
// is sent: a sorted one, or the first page of a paged one.
func (op *operation) searchInOrder(s *search, content string) error {
	if s.paging != nil {
		return op.searchPage(s, content)
	}
	answer, err := op.gather(s)
	return errors.Join(err, answer.Replay(&s.reply))
}

// gather returns the whole answer, sorted if the client asked for that.
func (op *operation) gather(s *search) (*directory.Answer, error) {
	server, answer, q := op.conn.server, new(directory.Answer), s.query
	var keys sortKeys
	if s.sort != nil {
		var err error
		if keys, err = s.decodeSort(server.options.Schema); err != nil {
			return answer, err
		}
	}
	if len(keys) > 0 {
		q.SizeLimit, q.Attributes = 0, slices.Clone(q.Attributes)
		if len(q.Attributes) == 0 {
			q.Attributes = []string{"*"}
		}
		for _, key := range keys {
			q.Attributes = append(q.Attributes, key.attribute.Name)
		}
	}
	err := server.search(op, &q, answer)
	if keys.sort(answer.Found); len(answer.Found) == 0 {
		// With nothing to sort there is no sort result (RFC 2891, section 2).
		s.reply.controls = nil
	}
	return answer, err
}
