package gridinfo_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/gridinfo/gridinfo/"
	// testsOnly is the package that stands on no floor.
	testsOnly = "internal/searchtest"
)

// floors lists the packages from the ground up, as patterns of path.Match.
var floors = [][]string{
	{"schema", "schema/internal/*", "internal/ber", "internal/lease", "internal/keymap"},
	{"directory", "directory/ldif", "internal/match"},
	{"grip", "providers/*", "topology", "contract", "internal/store", "internal/durable", "internal/access", "internal/fanout", "internal/summary"},
	{"gris", "grrp", "internal/mdsconf", "internal/gluecheck"},
	{"giis", "broker", "forecast", "internal/cluster", "internal/bdii"},
	{"node", "internal/console"},
	{"cmd/gridinfo"},
}

// floorOf returns -1 for a package that is not listed.
func floorOf(pkg string) int {
	return slices.IndexFunc(floors, func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, pkg)
			return matches
		})
	})
}

func TestNoPackageImportsFromAHigherFloor(t *testing.T) {
	files := productFiles(t)
	if len(files) == 0 {
		t.Fatal("found no source files")
	}
	for _, file := range files {
		pkg := path.Dir(file)
		if pkg == testsOnly {
			continue
		}
		if floorOf(pkg) < 0 {
			t.Errorf("%s: %s is on no floor; add it to the table", file, pkg)
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range parsed.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			switch imported, ours := strings.CutPrefix(name, module); {
			case !ours:
			case imported == testsOnly:
				t.Errorf("%s imports %s, which is for tests only", file, imported)
			case floorOf(imported) > floorOf(pkg):
				t.Errorf("%s, on floor %d, imports %s from floor %d", file, floorOf(pkg), imported, floorOf(imported))
			}
		}
	}
}

// productFiles returns the module's Go files for every system, without tests.
func productFiles(t *testing.T) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			_, noModule := os.Stat(filepath.Join(name, "go.mod"))
			if noModule == nil || entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._") {
				return fs.SkipDir
			}
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
