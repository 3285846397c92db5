package searchtest

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// A Feed is a directory.Feed that describes each commit, as in "whole cn=a -cn=b".
type Feed struct {
	// Committed is given each description, and returns the outcome of Commit.
	Committed func(description string) error
	Held      map[string]directory.Entry
	Findings  []directory.Finding

	schema  *schema.Schema
	edition *directory.Edition
}

// NewFeed returns an empty Feed.
func NewFeed(s *schema.Schema, committed func(description string) error) *Feed {
	return &Feed{Committed: committed, Held: map[string]directory.Entry{}, schema: s}
}

// Edition implements directory.Feed.
func (f *Feed) Edition() *directory.Edition {
	if f.edition == nil {
		f.edition = directory.NewEdition(f.schema, nil)
		f.edition.Serving = len(f.Held)
	}
	return f.edition
}

// Lookup implements directory.Feed.
func (f *Feed) Lookup(dn directory.DN) directory.Entry {
	if entry, mentioned := f.Edition().Lookup(dn); mentioned {
		return entry
	}
	return f.Held[dn.Key()]
}

// Discard implements directory.Feed.
func (f *Feed) Discard() { f.edition = nil }

// Commit implements directory.Feed.
func (f *Feed) Commit(whole bool) error {
	edition := f.Edition()
	f.Discard()
	var words []string
	if whole {
		words = append(words, "whole")
		clear(f.Held)
	}
	for _, entry := range edition.Entries() {
		f.Held[entry.DN().Key()], words = entry, append(words, entry.DN().RDN().String())
	}
	for _, dn := range slices.SortedFunc(slices.Values(edition.Removed()), byKey) {
		delete(f.Held, dn.Key())
		words = append(words, "-"+dn.RDN().String())
	}
	findings, _ := edition.Findings()
	f.Findings = append(f.Findings, findings...)
	return f.Committed(strings.Join(words, " "))
}

func byKey(a, b directory.DN) int { return strings.Compare(a.Key(), b.Key()) }
