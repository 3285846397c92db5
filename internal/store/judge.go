package store

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
	"github.com/gridinfo/gridinfo/schema"
)

// A judge decides what each change of the store means to one subscription.
type judge struct {
	query                *directory.Query
	condition            match.Condition
	selection            directory.Selection
	forFilter, forAnswer *describer
	unknown              unknownNames

	// measured is the attribute of the threshold, if there is one. told holds the
	// number that the subscriber has, for each entry whose own has since moved.
	measured *schema.Attribute
	amount   float64
	told     map[string]float64
}

func (s *Store) newJudge(sub *directory.Subscription) (*judge, error) {
	// The unknown names come first, lest one be learned unnoticed in between.
	j := &judge{query: &sub.Query, unknown: unknownIn(s.schema, &sub.Query)}
	j.selection = directory.Select(s.schema, sub.Attributes)
	// No Usage: an untyped attribute that no entry has now may come with a change.
	compiler := match.Compiler{Schema: s.schema}
	j.condition = compiler.Compile(&sub.Filter)
	j.forFilter, j.forAnswer = s.describers(&j.condition, sub.Attributes)
	for _, c := range s.computed {
		if c.volatile && j.condition.Reads(c.kind.ID) {
			return nil, directory.Errorf(directory.UnwillingToPerform, "changes of %s cannot be followed", c.kind.Name)
		}
	}
	if t := sub.Threshold; t.Attribute != "" {
		j.measured, j.amount, j.told = s.schema.Attribute(t.Attribute), t.Amount, map[string]float64{}
		if j.measured == nil || j.measured.Secret || j.measured.Operational {
			return nil, directory.Errorf(directory.UndefinedAttributeType, "there is no attribute %.100q to set a threshold on", t.Attribute)
		}
	}
	return j, nil
}

func (j *judge) inScope(d *delta) bool {
	return j.query.Covers(cmp.Or(d.after.entry, d.before.entry).DN())
}

func (j *judge) matches(v *view) bool {
	return !v.entry.IsZero() && j.condition.Holds(j.forFilter.describe(v))
}

func (j *judge) change(kind directory.ChangeKind, v *view) directory.Change {
	return directory.Change{Kind: kind, Entry: j.forAnswer.describe(v)}
}

// weigh returns what a change in scope does to the answer, if anything.
func (j *judge) weigh(d *delta) (directory.Change, bool) {
	switch was, is := j.matches(&d.before), j.matches(&d.after); {
	case is && !was:
		return j.change(directory.Added, &d.after), true
	case was && !is:
		delete(j.told, d.before.entry.DN().Key())
		return j.change(directory.Removed, &d.before), true
	case is && j.matters(d):
		return j.change(directory.Modified, &d.after), true
	}
	return directory.Change{}, false
}

// matters reports whether the subscriber wants to hear of a modification.
func (j *judge) matters(d *delta) bool {
	if j.measured != nil {
		return j.passesThreshold(d.before.entry, d.after.entry)
	}
	before, after := j.forAnswer.describe(&d.before), j.forAnswer.describe(&d.after)
	if len(j.query.Attributes) == 0 {
		return before != after
	}
	same := 0
	for a := range after.Attributes() {
		if j.selection.Includes(a.ID) {
			if same++; before.Lookup(a.ID) != a {
				return true
			}
		}
	}
	had := 0
	for id := range before.IDs() {
		if j.selection.Includes(id) {
			had++
		}
	}
	// Whoever asks for no attribute at all wants only to know that it changed.
	return had != same || j.selection.IsEmpty()
}

func (j *judge) passesThreshold(before, after directory.Entry) bool {
	key := after.DN().Key()
	told, moved := j.told[key]
	if !moved {
		told = j.number(before)
	}
	// Gaining or losing the number counts as a move.
	if now := j.number(after); math.IsNaN(now) != math.IsNaN(told) || now != told && math.Abs(now-told) >= j.amount {
		delete(j.told, key)
		return true
	}
	if !moved {
		j.told[strings.Clone(key)] = told
	}
	return false
}

func (j *judge) number(e directory.Entry) float64 {
	for value := range e.Lookup(j.measured.ID).Values() {
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return number
		}
	}
	return math.NaN()
}
