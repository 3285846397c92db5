package gris

import (
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// maxRoots keeps the test of a namespace cheap.
const maxRoots = 8

// withRootsOf returns a few DNs whose subtrees hold the entries and the old roots.
func withRootsOf(old []directory.DN, entries []directory.Entry) []directory.DN {
	roots := slices.Clone(old)
	for _, entry := range entries {
		for roots = withRoot(roots, entry.DN()); len(roots) > maxRoots; {
			deepest := slices.MaxFunc(roots, func(a, b directory.DN) int { return a.Depth() - b.Depth() })
			roots = withRoot(roots, deepest.Parent())
		}
	}
	return roots
}

func withRoot(roots []directory.DN, dn directory.DN) []directory.DN {
	if slices.ContainsFunc(roots, dn.Within) {
		return roots
	}
	return append(slices.DeleteFunc(roots, func(root directory.DN) bool { return root.Within(dn) }), dn)
}

func parentsOfNamespaces(s *schema.Schema, sources []*Source) []directory.Entry {
	var (
		parents []directory.Entry
		builder directory.Builder
	)
	made := map[string]bool{"": true}
	for _, source := range sources {
		for _, root := range source.options.Namespace {
			if parent := root.Parent(); !made[parent.Key()] {
				parents, made[parent.Key()] = append(parents, builder.Container(s, parent)), true
			}
		}
	}
	return parents
}
