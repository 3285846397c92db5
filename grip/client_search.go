package grip

import (
	"context"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

const clientBatch = 256

// Search implements directory.Searcher. It does not follow referrals.
func (c *Client) Search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	var (
		draft   directory.Draft
		builder directory.Builder
		batch   []directory.Entry
		refused error
	)
	flush := func() error {
		if len(batch) > 0 && refused == nil {
			refused = out.Entries(batch)
		}
		batch = batch[:0]
		return refused
	}
	err := c.search(ctx, q, out, func(encoded string) error {
		if err := decodeDraft(encoded, &draft); err != nil {
			return err
		}
		entry, err := builder.Build(c.schema, &draft)
		if err != nil {
			return out.Missing(directory.Gap{Source: fmt.Sprintf("the entry %.300q", draft.DN), Reason: err.Error()})
		}
		if batch = append(batch, entry); len(batch) < clientBatch {
			return nil
		}
		return flush()
	})
	// Entries that came before a failure are still part of the answer.
	if flush() != nil {
		return refused
	}
	return err
}

// Pull copies an answer into an edition, without decoding the entries that the
// previous edition had. adapt edits each of the others, or returns false to
// leave it out, and must always treat the same entry the same way.
func (c *Client) Pull(ctx context.Context, q *directory.Query, out *directory.Edition, adapt func(*directory.Draft) bool) error {
	var (
		draft   directory.Draft
		notices directory.Answer
	)
	err := c.search(ctx, q, &notices, func(encoded string) error {
		var malformed error
		if err := out.AddFingerprinted(xxhash.Sum64String(encoded), "", 0, func() *directory.Draft {
			if malformed = decodeDraft(encoded, &draft); malformed != nil || !adapt(&draft) {
				return nil
			}
			return &draft
		}); err != nil {
			return err
		}
		return malformed
	})
	for _, gap := range notices.Gaps {
		out.Missing(gap)
	}
	for _, urls := range notices.Referrals {
		out.Missing(directory.Gap{Source: urls[0], Reason: "it is only referred to, and a copy does not follow referrals"})
	}
	return err
}

// search gives entries, still encoded, to entry and everything else to out.
func (c *Client) search(ctx context.Context, q *directory.Query, out directory.Sink, entry func(encoded string) error) error {
	var result error
	x := exchange{tag: searchRequest, body: func(dst []byte) []byte { return appendSearch(dst, q) }}
	if q.Patience > 0 || len(q.Via) > 0 {
		x.controls = append(x.controls, chainControl(q))
	}
	if q.Explain != nil {
		x.controls = append(x.controls, explainControl(nil))
	}
	x.receive = func(m *message) (bool, error) {
		switch m.tag {
		case searchEntry:
			return false, entry(m.body.String(searchEntry))
		case searchReference:
			if urls := decodeList(&m.body, searchReference); len(urls) > 0 && m.body.Err() == nil {
				return false, out.Referral(urls)
			}
			return false, m.body.Err()
		}
		m.body.Enter(searchDone)
		if result = decodeResult(&m.body); m.body.Err() != nil {
			return true, m.body.Err()
		}
		return true, passOnControls(m.controls, q, out)
	}
	if err := c.exchange(ctx, x); err != nil {
		return err
	}
	return result
}

func appendSearch(dst []byte, q *directory.Query) []byte {
	dst = ber.AppendString(dst, ber.OctetString, q.Base.String())
	dst = ber.AppendInt(dst, ber.Enumerated, int64(q.Scope))
	dst = ber.AppendInt(dst, ber.Enumerated, 0) // neverDerefAliases
	dst = ber.AppendInt(dst, ber.Integer, int64(q.SizeLimit))
	dst = ber.AppendInt(dst, ber.Integer, 0)      // The context is the time limit.
	dst = ber.AppendBool(dst, ber.Boolean, false) // typesOnly
	filter := &q.Filter
	if filter.Op == directory.And && len(filter.Terms) == 0 {
		// Not every server knows "(&)".
		filter = &directory.Filter{Op: directory.Present, Attribute: "objectClass"}
	}
	return appendList(filter.AppendBER(dst), ber.Sequence, q.Attributes)
}

func passOnControls(controls []control, q *directory.Query, out directory.Sink) error {
	var notices directory.Answer
	for _, c := range controls {
		var lines []string
		var err error
		switch {
		case c.oid == oidGaps:
			notices.Gaps, err = decodeGaps(c)
		case c.oid == oidExplain && q.Explain != nil:
			lines, err = decodeExplain(c)
		}
		if err != nil {
			return err
		}
		for _, line := range lines {
			q.Explain(line)
		}
	}
	return notices.Replay(out)
}
