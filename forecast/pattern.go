package forecast

import (
	"cmp"
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// MaxLinks is how many links one search may name.
const MaxLinks = 8

// A pattern holds the name keys of a link's ends. An empty one is any server.
type pattern struct{ from, to string }

func (p pattern) isOpen() bool { return p.from == "" || p.to == "" }

// patterns stands for the links that fit any of its members.
type patterns []pattern

func everyLink() patterns { return patterns{{}} }

// patternsOf returns patterns that hold every link that the filter can match,
// and perhaps more.
func patternsOf(s *schema.Schema, f *directory.Filter) patterns {
	switch f.Op {
	case directory.Equal:
		return patternsOfEquality(s, f.Attribute, f.Value)
	case directory.And:
		all := everyLink()
		for i := range f.Terms {
			all = all.intersect(patternsOf(s, &f.Terms[i]))
		}
		return all
	case directory.Or:
		var either patterns
		for i := range f.Terms {
			either = either.with(patternsOf(s, &f.Terms[i])...)
		}
		return either
	}
	return everyLink()
}

func patternsOfEquality(s *schema.Schema, attribute, value string) patterns {
	var p pattern
	switch s.Attribute(attribute) {
	case s.Attribute(fromAttribute):
		p.from = nameKey(value)
	case s.Attribute(toAttribute):
		p.to = nameKey(value)
	default:
		return everyLink()
	}
	if p == (pattern{}) {
		return nil // No server has a blank name.
	}
	return patterns{p}
}

// with returns the union. Past MaxLinks it widens to every link, which bounds
// the work that a filter can cause.
func (ps patterns) with(more ...pattern) patterns {
	for _, p := range more {
		if !slices.Contains(ps, p) {
			ps = append(ps, p)
		}
	}
	if len(ps) > MaxLinks {
		return everyLink()
	}
	return ps
}

func (ps patterns) intersect(others patterns) patterns {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	var both []pattern
	for _, a := range ps {
		for _, b := range others {
			if agree(a.from, b.from) && agree(a.to, b.to) {
				both = append(both, pattern{cmp.Or(a.from, b.from), cmp.Or(a.to, b.to)})
			}
		}
	}
	return patterns(nil).with(both...)
}
