package store

import (
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// unknownNames are those in a subscription that the schema lacked at its start.
// The subscription is blind to them, so it ends when an entry brings one.
type unknownNames struct {
	attributes, classes []string
}

var errLearned = directory.Errorf(directory.SyncRefreshRequired,
	"an attribute or class that the subscription names has come into use, so it must start again")

func unknownIn(s *schema.Schema, q *directory.Query) (u unknownNames) {
	for _, name := range q.Attributes {
		u.noteAttribute(s, name)
	}
	u.noteFilter(s, &q.Filter)
	return u
}

func (u *unknownNames) noteAttribute(s *schema.Schema, name string) {
	if name != "" && s.Attribute(name) == nil {
		u.attributes = append(u.attributes, name)
	}
}

func (u *unknownNames) noteFilter(s *schema.Schema, f *directory.Filter) {
	u.noteAttribute(s, f.Attribute)
	if f.Value != "" && s.Attribute(f.Attribute) == s.ObjectClass && s.Class(f.Value) == nil {
		u.classes = append(u.classes, f.Value)
	}
	for i := range f.Terms {
		u.noteFilter(s, &f.Terms[i])
	}
}

func (u *unknownNames) anyLearned(s *schema.Schema) bool {
	return slices.ContainsFunc(u.attributes, func(name string) bool { return s.Attribute(name) != nil }) ||
		slices.ContainsFunc(u.classes, func(name string) bool { return s.Class(name) != nil })
}
