package grip

import (
	"cmp"
	"context"
	"fmt"
	"math"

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
	)
	batches := &batcher{out: out}
	err := c.search(ctx, q, batches, func(encoded string) error {
		if err := decodeDraft(encoded, &draft); err != nil {
			return err
		}
		entry, err := builder.Build(c.schema, &draft)
		if err != nil {
			return batches.Missing(directory.Gap{Source: fmt.Sprintf("the entry %.300q", draft.DN), Reason: err.Error()})
		}
		return batches.Entries([]directory.Entry{entry})
	})
	// Entries that came before a failure are still part of the answer.
	return cmp.Or(batches.flush(), err)
}

// A batcher is a Sink that gathers entries for another, and leaves that one
// alone after its first error.
type batcher struct {
	out     directory.Sink
	batch   []directory.Entry
	refused error
}

func (b *batcher) Entries(entries []directory.Entry) error {
	if b.batch = append(b.batch, entries...); len(b.batch) < clientBatch {
		return nil
	}
	return b.flush()
}

func (b *batcher) Referral(urls []string) error {
	b.refused = b.out.Referral(urls)
	return b.refused
}

func (b *batcher) Missing(gap directory.Gap) error {
	b.refused = b.out.Missing(gap)
	return b.refused
}

func (b *batcher) flush() error {
	if len(b.batch) > 0 && b.refused == nil {
		b.refused = b.out.Entries(b.batch)
	}
	b.batch = b.batch[:0]
	return b.refused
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
	dst = ber.AppendInt(dst, ber.Integer, int64(min(q.SizeLimit, math.MaxInt32)))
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
