package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
)

const seed = 1

// workload is the data on disk and the searches that go with it.
type workload struct {
	grid   gen.Grid
	shapes []shapes.Shape
	dir    string
	files  []string
	slapd  server.Slapd
}

// prepare writes the LDIF and loads slapd's database, unless an earlier run left them.
func prepare(opts options) (*workload, error) {
	w := &workload{grid: gen.Grid{Seed: seed, Sites: opts.sites}, shapes: shapes.Benchmark()}
	trees := func(grid gen.Grid) []gen.Tree { return []gen.Tree{grid.Glue2()} }
	if opts.clients {
		w.shapes, trees = shapes.Clients(), gen.Grid.Mixed
	}
	indexes, err := w.indexes()
	if err != nil {
		return nil, err
	}
	// A sample of the data names the folder, so that a changed generator never meets stale files.
	version, err := fingerprint(trees(gen.Grid{Seed: seed, Sites: 1}), indexes)
	if err != nil {
		return nil, err
	}
	if w.dir, err = filepath.Abs(filepath.Join(opts.keep, fmt.Sprintf("%d-sites-%s", opts.sites, version))); err != nil {
		return nil, err
	}

	w.slapd = server.Slapd{Dir: filepath.Join(w.dir, "slapd"), Indexes: indexes}
	for _, tree := range trees(w.grid) {
		path, err := w.ldif(strings.TrimPrefix(tree.Suffix, "o="), tree)
		if err != nil {
			return nil, err
		}
		w.files = append(w.files, path)
		w.slapd.Databases = append(w.slapd.Databases, server.Database{Suffix: tree.Suffix, LDIF: path})
	}
	if opts.noSlapd {
		return w, nil
	}
	err = once(w.slapd.Dir, func() error {
		if err := w.slapd.Configure(); err != nil {
			return err
		}
		return w.slapd.Load("-q")
	})
	if err != nil {
		return nil, err
	}
	// The schema may be somewhere else than it was in the run that loaded the database.
	return w, w.slapd.Configure()
}

// ldif returns the path of a file that holds the tree.
func (w *workload) ldif(name string, tree gen.Tree) (string, error) {
	path := filepath.Join(w.dir, name+".ldif")
	return path, once(path, func() error { return tree.WriteFile(path) })
}

// once makes a file or a folder, unless an earlier run made it and was not interrupted.
func once(path string, create func() error) error {
	marker := path + ".done"
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	progress("making %s", path)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if err := create(); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o600)
}

func fingerprint(trees []gen.Tree, indexes []string) (string, error) {
	hash := sha256.New()
	hash.Write([]byte(strings.Join(indexes, "\n")))
	for _, tree := range trees {
		if err := tree.Write(hash); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.4x", hash.Sum(nil)), nil
}

// indexes gives slapd an index of the right kind on every attribute that any shape searches.
func (w *workload) indexes() ([]string, error) {
	kinds := map[string]string{}
	for _, shape := range w.shapes {
		filter, err := ldap.CompileFilter(shape.Draw(w.grid, newRandom()).Filter)
		if err != nil {
			return nil, err
		}
		noteIndexes(filter, kinds)
	}
	kinds["objectclass"] = "eq" // it has no substring rule, whatever a client asks

	var indexes []string
	for _, attr := range slices.Sorted(maps.Keys(kinds)) {
		indexes = append(indexes, attr+" "+kinds[attr])
	}
	return indexes, nil
}

func noteIndexes(filter *ber.Packet, kinds map[string]string) {
	var kind string
	switch filter.Tag {
	case ldap.FilterAnd, ldap.FilterOr, ldap.FilterNot:
		for _, operand := range filter.Children {
			noteIndexes(operand, kinds)
		}
		return
	case ldap.FilterEqualityMatch, ldap.FilterGreaterOrEqual, ldap.FilterLessOrEqual:
		kind = "eq" // on integers it serves ranges too
	case ldap.FilterSubstrings:
		kind = "sub"
	default:
		return
	}
	attr := strings.ToLower(filter.Children[0].Data.String())
	if other := kinds[attr]; other != "" && other != kind {
		kind = "eq,sub"
	}
	kinds[attr] = kind
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
