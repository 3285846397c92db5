package entry

import (
	"fmt"
	"slices"
	"strings"
)

// Difference is the first way in which two answers differ. Kind is a fixed phrase, to group by.
type Difference struct {
	Kind   string
	Detail string
}

func (d *Difference) Error() string { return d.Kind + ": " + d.Detail }

// Differ returns a *Difference.
func Differ(kind, format string, args ...any) error {
	return &Difference{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// Diff compares DNs, attribute names and values byte for byte, and returns a *Difference or nil.
// LDAP promises no order of entries, attributes or values, so Diff sorts all three in place.
func Diff(want, got []Entry) error {
	sortAll(want)
	sortAll(got)
	if err := diffDNs(DNs(want), DNs(got)); err != nil {
		return err
	}
	for i := range want {
		if err := diffAttributes(want[i], got[i]); err != nil {
			return err
		}
	}
	return nil
}

func sortAll(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.DN, b.DN) })
	for _, e := range entries {
		slices.SortFunc(e.Attrs, func(a, b Attribute) int { return strings.Compare(a.Name, b.Name) })
		for _, attr := range e.Attrs {
			slices.Sort(attr.Values)
		}
	}
}

func diffDNs(want, got []string) error {
	if slices.Equal(want, got) {
		return nil
	}
	counts := fmt.Sprintf("got %d entries, want %d", len(got), len(want))
	missing, extra := absentFrom(got, want), absentFrom(want, got)
	switch {
	case len(missing) > 0 && len(missing) == len(extra):
		return Differ("other DNs", "got %q, want %q", extra[0], missing[0])
	case len(missing) > 0:
		return Differ("missing entries", "%s; %q is missing", counts, missing[0])
	case len(extra) > 0:
		return Differ("extra entries", "%s; %q is extra", counts, extra[0])
	default:
		return Differ("repeated entries", "%s", counts)
	}
}

func diffAttributes(want, got Entry) error {
	if wantNames, gotNames := names(want), names(got); !slices.Equal(wantNames, gotNames) {
		return Differ("attributes", "%s: got %d, want %d; missing %q, extra %q", want.DN,
			len(gotNames), len(wantNames), absentFrom(gotNames, wantNames), absentFrom(wantNames, gotNames))
	}
	for i, attr := range want.Attrs {
		if !slices.Equal(attr.Values, got.Attrs[i].Values) {
			return Differ("values", "%s: %s: got %q, want %q", want.DN, attr.Name, got.Attrs[i].Values, attr.Values)
		}
	}
	return nil
}

func names(e Entry) []string {
	list := make([]string, len(e.Attrs))
	for i, attr := range e.Attrs {
		list[i] = attr.Name
	}
	return list
}

// absentFrom returns the candidates that the sorted list lacks.
func absentFrom(sorted, candidates []string) []string {
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		_, found := slices.BinarySearch(sorted, candidate)
		return found
	})
}
