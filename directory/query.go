package directory

import (
	"context"
	"fmt"
	"time"
)

// Searcher answers queries about the entries under its suffixes.
type Searcher interface {
	// Search sends every match to out, serially and never under a store lock.
	// An error from out stops the search and is returned. A failure that LDAP
	// has a code for is an *Error.
	Search(ctx context.Context, q *Query, out Sink) error
}

// A Query is an LDAP search.
type Query struct {
	Base  DN
	Scope Scope
	// Filter matches everything when it is the zero Filter.
	Filter Filter
	// Attributes is what the caller needs, as Select reads it. A Searcher may
	// send more, when that is cheaper than leaving it out.
	Attributes []string
	// SizeLimit, unless zero, lets a Searcher stop with SizeLimitExceeded once it
	// has sent this many entries.
	SizeLimit int
	// Patience, unless zero, is the longest that a Searcher should wait for a
	// source before it answers without it.
	Patience time.Duration
	// Via holds the IDs of the indexes that have passed this query on.
	Via []string
	// Explain, if set, is told how the query is answered, a line at a time.
	Explain func(line string)
}

// Covers reports whether the query's scope holds dn.
func (q *Query) Covers(dn DN) bool {
	switch q.Scope {
	case ScopeBase:
		return dn.Equal(q.Base)
	case ScopeOne:
		return !dn.IsRoot() && dn.Parent().Equal(q.Base)
	case ScopeChildren:
		return dn.Within(q.Base) && !dn.Equal(q.Base)
	default:
		return dn.Within(q.Base)
	}
}

// Meets reports whether the query's base or scope touches the subtree at root.
func (q *Query) Meets(root DN) bool { return q.Base.Within(root) || q.Covers(root) }

// Wait returns how long to wait for a source that is usually given limit.
func (q *Query) Wait(limit time.Duration) time.Duration {
	if q.Patience > 0 {
		return min(limit, q.Patience)
	}
	return limit
}

// PatienceWithin returns the Patience for a query whose answer is due within
// deadline. It is shorter, so that at each level of a hierarchy the index above
// a silent source gives up on it before its own parent gives up on the index.
func PatienceWithin(deadline time.Duration) time.Duration { return deadline * 4 / 5 }

// Scope says how far beneath its base a search reaches.
type Scope int

// The scopes, with their numbers in LDAP. ScopeChildren is the subtree without
// its base.
const (
	ScopeBase Scope = iota
	ScopeOne
	ScopeSubtree
	ScopeChildren
)

// String returns the scope's name as ldapsearch spells it.
func (s Scope) String() string {
	switch s {
	case ScopeBase:
		return "base"
	case ScopeOne:
		return "one"
	case ScopeSubtree:
		return "sub"
	case ScopeChildren:
		return "children"
	}
	return fmt.Sprintf("scope %d", int(s))
}

// A Sink receives an answer.
type Sink interface {
	// Entries takes a batch of matches. It may keep the entries but not the slice.
	Entries(batch []Entry) error
	// Referral takes the URLs, any one of which continues the search elsewhere.
	Referral(urls []string) error
	// Missing takes notice of a source that did not answer.
	Missing(gap Gap) error
}

// A Gap names a source that an answer lacks, or has only old data from.
type Gap struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
	// Stale says that the answer has the source's last good data.
	Stale bool `json:"stale,omitempty"`
}

// String describes the gap in one line.
func (g Gap) String() string {
	state := "missing"
	if g.Stale {
		state = "stale"
	}
	return fmt.Sprintf("%s is %s: %s", Printable(g.Source), state, Printable(g.Reason))
}

// An Answer is a Sink that keeps everything.
type Answer struct {
	Found     []Entry
	Referrals [][]string
	Gaps      []Gap
}

// Entries implements Sink.
func (a *Answer) Entries(batch []Entry) error {
	a.Found = append(a.Found, batch...)
	return nil
}

// Referral implements Sink.
func (a *Answer) Referral(urls []string) error {
	a.Referrals = append(a.Referrals, urls)
	return nil
}

// Missing implements Sink.
func (a *Answer) Missing(gap Gap) error {
	a.Gaps = append(a.Gaps, gap)
	return nil
}

// Replay sends the answer on to another Sink.
func (a *Answer) Replay(out Sink) error {
	for _, gap := range a.Gaps {
		if err := out.Missing(gap); err != nil {
			return err
		}
	}
	if len(a.Found) > 0 {
		if err := out.Entries(a.Found); err != nil {
			return err
		}
	}
	for _, urls := range a.Referrals {
		if err := out.Referral(urls); err != nil {
			return err
		}
	}
	return nil
}
