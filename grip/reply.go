package grip

import (
	"fmt"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// gapsInText is how many gaps the diagnostic message names. The control has all.
const gapsInText = 20

// A reply is the directory.Sink that encodes an answer for the client.
type reply struct {
	op        *operation
	selection directory.Selection
	// messageID is the encoded ID, the same in front of every entry.
	messageID []byte
	idRoom    [6]byte
	// tail is the encoded controls of the entry being sent.
	tail []byte

	sent, sizeLimit int
	gaps            []directory.Gap
	// referrals are held back from an LDAPv2 client until the result.
	referrals   []string
	explanation []string
	controls    []control
}

func (r *reply) start(op *operation, s *search) {
	r.op, r.sizeLimit = op, s.query.SizeLimit
	r.selection = directory.Select(op.conn.server.options.Schema, s.query.Attributes)
	r.selection.TypesOnly = s.typesOnly
	r.messageID = ber.AppendInt(r.idRoom[:0], ber.Integer, int64(op.request.id))
	if s.explain {
		s.query.Explain = func(line string) {
			if len(r.explanation) < maxListItems {
				r.explanation = append(r.explanation, line)
			}
		}
	}
}

// Entries implements directory.Sink.
func (r *reply) Entries(batch []directory.Entry) error {
	for _, entry := range batch {
		if err := r.send(&r.selection, entry, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) send(selection *directory.Selection, entry directory.Entry, controls []control) error {
	if r.sent == r.sizeLimit && r.sizeLimit > 0 {
		return &directory.Error{Code: directory.SizeLimitExceeded}
	}
	r.sent, r.tail = r.sent+1, appendControls(r.tail[:0], controls)
	op := r.op
	if op.out = append(selection.AppendEntry(op.out, entry, r.frame), r.tail...); len(op.out) < flushSize {
		return nil
	}
	if err := op.Err(); err != nil {
		return err
	}
	return op.flush()
}

func (r *reply) frame(dst []byte, length int) []byte {
	dst = ber.AppendHeader(dst, ber.Sequence, len(r.messageID)+ber.Size(length)+len(r.tail))
	return ber.AppendHeader(append(dst, r.messageID...), searchEntry, length)
}

// Referral implements directory.Sink.
func (r *reply) Referral(urls []string) error {
	if r.op.conn.version2.Load() {
		r.referrals = append(r.referrals, urls...)
		return nil
	}
	r.op.out = appendMessage(r.op.out, r.op.request.id, searchReference, nil, func(dst []byte) []byte {
		return appendStrings(dst, urls)
	})
	return nil
}

// Missing implements directory.Sink.
func (r *reply) Missing(gap directory.Gap) error {
	r.gaps = append(r.gaps, gap)
	return nil
}

// finish returns the result. An answer with gaps is a success that says what it
// lacks, because old clients throw away everything on any other code.
func (r *reply) finish(err error) response {
	result := response{err: err, controls: r.controls}
	if err == nil && len(r.referrals) > 0 {
		result.err = &directory.Error{Code: directory.Referral, Referrals: r.referrals}
	}
	if len(r.gaps) > 0 {
		result.note = describeGaps(r.gaps)
		result.controls = append(result.controls, gapsControl(r.gaps))
	}
	if len(r.explanation) > 0 {
		result.controls = append(result.controls, explainControl(r.explanation))
	}
	return result
}

func describeGaps(gaps []directory.Gap) string {
	var parts []string
	for _, gap := range gaps[:min(len(gaps), gapsInText)] {
		parts = append(parts, gap.String())
	}
	if more := len(gaps) - gapsInText; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return "incomplete answer: " + strings.Join(parts, "; ")
}
