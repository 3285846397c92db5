package store

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// A record is an entry's values by attribute name.
type record map[string][]string

// A model is each source's records by DN, in the order of precedence. It shares
// no logic with the store, the matcher or the schema.
type model []map[string]record

func sourceCalled(rank int) string { return string(rune('a' + rank)) }

func parentOf(dn string) string {
	_, parent, _ := strings.Cut(dn, ",")
	return parent
}

// visible returns what a client should see, with two computed attributes.
func (m model) visible() map[string]record {
	tree := map[string]record{}
	for rank, source := range slices.Backward(m) {
		for dn, r := range source {
			tree[dn] = maps.Clone(r)
			tree[dn]["gridinfoSource"] = []string{sourceCalled(rank)}
		}
	}
	for _, dn := range slices.Collect(maps.Keys(tree)) {
		for dn = parentOf(dn); dn != "" && tree[dn] == nil; dn = parentOf(dn) {
			name, value, _ := strings.Cut(strings.Split(dn, ",")[0], "=")
			class := map[string]string{"o": "organization", "ou": "organizationalUnit"}[name]
			tree[dn] = record{name: {value}, "objectClass": {class}}
		}
	}
	for _, r := range tree {
		r["hasSubordinates"] = []string{"FALSE"}
	}
	for dn := range tree {
		if parent := tree[parentOf(dn)]; parent != nil {
			parent["hasSubordinates"] = []string{"TRUE"}
		}
	}
	return tree
}

func inScope(dn, base string, scope directory.Scope) bool {
	beneath := strings.HasSuffix(dn, ","+base)
	return [...]bool{dn == base, parentOf(dn) == base, dn == base || beneath, beneath}[scope]
}

// A truth is ordered so that AND is the minimum, OR the maximum and NOT the
// negative.
type truth int

const (
	isFalse truth = iota - 1
	isUndefined
	isTrue
)

// naiveJudge returns the value of a filter for any record of the tree.
func naiveJudge(f directory.Filter, tree map[string]record) func(record) truth {
	var terms []func(record) truth
	for _, term := range f.Terms {
		terms = append(terms, naiveJudge(term, tree))
	}
	switch f.Op {
	case directory.Not:
		return func(r record) truth { return -terms[0](r) }
	case directory.And, directory.Or:
		return func(r record) truth {
			all, some := isTrue, isFalse
			for _, term := range terms {
				value := term(r)
				all, some = min(all, value), max(some, value)
			}
			if f.Op == directory.And {
				return all
			}
			return some
		}
	default:
	}
	accepts := valueTest(f)
	inUse := slices.ContainsFunc(slices.Collect(maps.Values(tree)), func(r record) bool { return r[f.Attribute] != nil })
	if accepts == nil || f.Attribute == "userPassword" || strings.HasPrefix(f.Attribute, "untyped") && !inUse {
		return func(record) truth { return isUndefined }
	}
	return func(r record) truth {
		values := r[f.Attribute]
		if f.Attribute == "name" {
			values = slices.Concat(r["cn"], r["sn"], r["ou"], r["o"])
		}
		if slices.ContainsFunc(values, accepts) {
			return isTrue
		}
		return isFalse
	}
}

// valueTest returns what a term asks of one value, or nil if it is Undefined.
func valueTest(f directory.Filter) func(string) bool {
	integer := strings.HasSuffix(f.Attribute, "Number")
	ordered := integer || f.Attribute == "dnQualifier" || strings.HasPrefix(f.Attribute, "untyped")
	compare := func(value string) int { return cmp.Compare(strings.ToLower(value), strings.ToLower(f.Value)) }
	asserted, valid := new(big.Int).SetString(f.Value, 10)
	if integer {
		compare = func(value string) int {
			n, _ := new(big.Int).SetString(value, 10)
			return n.Cmp(asserted)
		}
	}
	switch {
	case f.Op == directory.Present:
		return func(string) bool { return true }
	case integer && (!valid || f.Op == directory.Substrings):
	case f.Op == directory.Substrings:
		return pattern(f.Parts).MatchString
	case f.Op == directory.Equal && f.Attribute == "objectClass" && f.Value == "person":
		return func(value string) bool { return value == "person" || value == "inetOrgPerson" }
	case f.Op == directory.Equal && f.Value != "noSuchClass":
		return func(value string) bool { return compare(value) == 0 }
	case f.Op == directory.GreaterOrEqual && ordered:
		return func(value string) bool { return compare(value) >= 0 }
	case f.Op == directory.LessOrEqual && ordered:
		return func(value string) bool { return compare(value) <= 0 }
	}
	return nil
}

func pattern(parts []directory.Part) *regexp.Regexp {
	var pieces []string
	for _, part := range parts {
		pieces = append(pieces, map[schema.Position]string{schema.Initial: "^"}[part.At]+
			part.Text+map[schema.Position]string{schema.Final: "$"}[part.At])
	}
	return regexp.MustCompile("(?i)" + strings.Join(pieces, ".*"))
}
