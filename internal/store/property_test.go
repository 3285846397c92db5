package store

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// A trial is a store and the model that it must agree with.
type trial struct {
	store   *Store
	sources []*Source
	model   model
	tree    map[string]record
}

func newTrial(s *schema.Schema) *trial {
	x := &trial{store: New(s), model: make(model, 3)}
	for rank := range x.model {
		// The last two have one rank, and go by their names.
		x.sources = append(x.sources, x.store.NewSource(sourceCalled(rank), int64(min(rank, 1))))
	}
	return x
}

func TestStoreAgreesWithANaiveScan(t *testing.T) {
	searchtest.FixSeed()
	s, exercised := schema.New(), map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		x := newTrial(s)
		x.store.indexes.minBudget = rapid.SampledFrom([]int{minIndexBudget, 0}).Draw(t, "budget")
		for range 6 {
			free := x.store.free.GetCardinality()
			x.change(t)
			if x.store.free.GetCardinality() < free {
				exercised["slot reuse"] = true
			}
			for _, built := range x.store.indexes.built {
				exercised[built.purpose.String()] = true
			}
			x.checkStructure(t)
			x.search(t, "o=grid", directory.ScopeSubtree, directory.Filter{})
			for range 6 {
				before := slices.Clone(x.store.indexes.built)
				base := allDNs()[rapid.SampledFrom([]int{0, 0, 0, 1, 2, 8, 100}).Draw(t, "base")]
				x.search(t, base, rapid.SampledFrom([]directory.Scope{2, 3, 1, 0}).Draw(t, "scope"), drawFilter(t, 3))
				if slices.ContainsFunc(before, func(old *namedIndex) bool { return !slices.Contains(x.store.indexes.built, old) }) {
					exercised["eviction"] = true
				}
			}
		}
	})
	for _, feature := range []string{"presence", "equality", "substring", "range", "eviction", "slot reuse"} {
		if !exercised[feature] {
			t.Errorf("no case exercised %s", feature)
		}
	}
}

// change gives a source new content, whole or as the differences.
func (x *trial) change(t *rapid.T) {
	rank := rapid.IntRange(0, len(x.model)-1).Draw(t, "source")
	before := x.model[rank]
	after := drawContent(t, before)
	whole := rapid.Bool().Draw(t, "whole")
	var entries []directory.Entry
	want := Changes{Removed: len(before)}
	for _, dn := range slices.Sorted(maps.Keys(after)) {
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(after[dn])) {
			for _, value := range after[dn][name] {
				fields = append(fields, name+"="+value)
			}
		}
		if whole || !reflect.DeepEqual(before[dn], after[dn]) {
			entries = append(entries, searchtest.Entry(t, x.store.schema, dn, fields...))
		}
		if before[dn] == nil {
			want.Added++
		} else if want.Removed--; !reflect.DeepEqual(before[dn], after[dn]) {
			want.Modified++
		}
	}
	rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0)).Shuffle(len(entries), reflect.Swapper(entries))
	var got Changes
	if whole {
		got = x.sources[rank].Replace(entries)
	} else {
		// Removing what the source never had must leave the others' entries alone.
		var absent []directory.DN
		for _, dn := range allDNs() {
			if after[dn] == nil {
				absent = append(absent, searchtest.DN(t, x.store.schema, dn))
			}
		}
		got = x.sources[rank].Update(entries, absent)
	}
	if got != want {
		t.Fatalf("the source reported %+v, want %+v", got, want)
	}
	x.model[rank] = after
	x.tree = x.model.visible()
}

func (x *trial) checkStructure(t *rapid.T) {
	s := x.store
	if used := len(s.versions) - 1 - int(s.free.GetCardinality()); s.Len() != len(x.tree) || used != len(x.tree) {
		t.Fatalf("%d entries in %d slots, want %d", s.Len(), used, len(x.tree))
	}
	if got := len(s.Suffixes()); got != min(1, len(x.tree)) {
		t.Fatalf("%d suffixes over %d entries", got, len(x.tree))
	}
	collisions := s.Findings()
	for rank, source := range x.model {
		hidden := 0
		for dn, r := range source {
			winner := slices.IndexFunc(x.model, func(other map[string]record) bool { return other[dn] != nil })
			if winner != rank && !reflect.DeepEqual(x.model[winner][dn], r) {
				hidden++
			}
		}
		if got := len(collisions[x.sources[rank]]); got != hidden {
			t.Fatalf("source %d has %d collisions, want %d", rank, got, hidden)
		}
	}
}

func (x *trial) search(t *rapid.T, base string, scope directory.Scope, filter directory.Filter) {
	q := directory.Query{Base: searchtest.DN(t, x.store.schema, base), Scope: scope, Filter: filter}
	var answer directory.Answer
	err := x.store.Search(t.Context(), &q, &answer)
	if x.tree[base] == nil {
		matched := base
		for matched != "" && x.tree[matched] == nil {
			matched = parentOf(matched)
		}
		if got := directory.ResultOf(err); got.Code != directory.NoSuchObject || got.MatchedDN != matched {
			t.Fatalf("%s: got %v beneath %q, want no such object beneath %q", base, err, got.MatchedDN, matched)
		}
		return
	}
	var want []string
	value := naiveJudge(filter, x.tree)
	for dn, r := range x.tree {
		if inScope(dn, base, scope) && value(r) == isTrue {
			want = append(want, dn)
		}
	}
	if slices.Sort(want); err != nil || !slices.Equal(searchtest.Names(answer.Found), want) {
		t.Fatalf("%s in scope %s of %s: error %v\n got %q\nwant %q", filter, scope, base, err, searchtest.Names(answer.Found), want)
	}
	parentsSeen := map[string]bool{}
	for _, entry := range answer.Found {
		dn := entry.DN().String()
		if parentsSeen[parentOf(dn)] = true; parentsSeen[dn] {
			t.Fatalf("%s came after its child", dn)
		}
		for _, name := range []string{"objectClass", "cn", "uidNumber"} {
			if got := entry.Values(name); !slices.Equal(got, x.tree[dn][name]) {
				t.Fatalf("%s has %s %q, want %q", dn, name, got, x.tree[dn][name])
			}
		}
	}
}
