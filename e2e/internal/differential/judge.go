package differential

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	disagreementsShown = 20
	longestLine        = 700
)

// Judge sends each request to both servers and keeps their disagreements.
// Its methods return an error only when a server cannot be asked any more.
type Judge struct {
	Oracle, Subject *wire.Conn
	Vocabulary      *Vocabulary

	// Asked counts requests, and Found those to which the oracle returned entries.
	Asked, Found int
	byKind       map[string][]disagreement
}

type disagreement struct {
	command string
	detail  string
}

// Search judges a search. One on which the servers disagree is cut down before it is kept.
func (j *Judge) Search(s wire.Search) error {
	found, verdict := j.trySearch(s)
	j.Asked++
	if found {
		j.Found++
	}
	var difference *entry.Difference
	if errors.As(verdict, &difference) {
		s, verdict = shrink(s, verdict, func(smaller wire.Search) error {
			_, err := j.trySearch(smaller)
			return err
		})
	}
	return j.keep(s.Command(), verdict)
}

// Compare judges a compare.
func (j *Judge) Compare(c wire.Compare) error {
	j.Asked++
	want, oracleErr := j.Oracle.Compare(c)
	got, subjectErr := j.Subject.Compare(c)
	if err := errors.Join(oracleErr, subjectErr); err != nil {
		return j.keep(c.Command(), err)
	}
	return j.keep(c.Command(), wire.Diff(want, got))
}

func (j *Judge) trySearch(s wire.Search) (found bool, verdict error) {
	ofOracle := s
	if len(s.Sort) > 0 {
		// slapd now and then loses the rest of a sorted search when the next page is asked for quickly.
		ofOracle.PageSize = 0
	}
	want, err := j.Oracle.Search(ofOracle)
	if err != nil {
		return false, fmt.Errorf("the oracle: %w", err)
	}
	got, err := j.Subject.Search(s)
	if err != nil {
		return false, err
	}
	if slices.Contains(s.Attrs, "+") {
		j.dropServerSpecific(want.Entries)
		j.dropServerSpecific(got.Entries)
	}
	found = len(want.Entries) > 0
	wantOrder, gotOrder := sortKeys(want.Entries, s.Sort), sortKeys(got.Entries, s.Sort)
	if err := wire.Diff(want, got); err != nil {
		return found, err
	}
	for i := range wantOrder {
		if gotOrder[i] != wantOrder[i] {
			return found, entry.Differ("sort order", "entry %d has the keys %s, want %s", i, gotOrder[i], wantOrder[i])
		}
	}
	if s.PageSize > 0 && got.LargestPage > int(s.PageSize) {
		return found, entry.Differ("page size", "a page has %d entries", got.LargestPage)
	}
	return found, nil
}

// dropServerSpecific removes operational attributes such as entryUUID.
func (j *Judge) dropServerSpecific(entries []entry.Entry) {
	for i := range entries {
		entries[i].Attrs = slices.DeleteFunc(entries[i].Attrs, func(attr entry.Attribute) bool {
			return j.Vocabulary.values[attr.Name] == nil
		})
	}
}

// sortKeys lists each entry's keys. Entries with equal keys may come in any order, and a rule
// may take two cases of a value as equal.
func sortKeys(entries []entry.Entry, keys []wire.SortKey) []string {
	if len(keys) == 0 {
		return nil
	}
	list := make([]string, len(entries))
	for i, e := range entries {
		for _, key := range keys {
			list[i] += fmt.Sprintf("%q", strings.ToLower(e.Value(key.Attr)))
		}
	}
	return list
}

func (j *Judge) keep(command string, verdict error) error {
	var difference *entry.Difference
	switch {
	case verdict == nil:
		return nil
	case !errors.As(verdict, &difference):
		return fmt.Errorf("%s: %w", clip(command), verdict)
	}
	if j.byKind == nil {
		j.byKind = map[string][]disagreement{}
	}
	j.byKind[difference.Kind] = append(j.byKind[difference.Kind], disagreement{command, difference.Detail})
	return nil
}

// Report describes the shortest few disagreements of each kind, or returns "" if there were none.
func (j *Judge) Report() string {
	var report strings.Builder
	room := disagreementsShown
	for i, kind := range slices.Sorted(maps.Keys(j.byKind)) {
		all := j.byKind[kind]
		fmt.Fprintf(&report, "\n%s (%d of %d requests)\n", kind, len(all), j.Asked)
		slices.SortStableFunc(all, func(a, b disagreement) int { return len(a.command) - len(b.command) })
		shown := min(len(all), room/(len(j.byKind)-i))
		room -= shown
		for _, d := range all[:shown] {
			fmt.Fprintf(&report, "  %s\n      %s\n", clip(d.command), clip(d.detail))
		}
	}
	return report.String()
}

func clip(line string) string {
	if len(line) > longestLine {
		return line[:longestLine] + "..."
	}
	return line
}
