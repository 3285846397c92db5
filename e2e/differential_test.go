package e2e

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/differential"
	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	drawsPerShape      = 8
	searchesPerCompare = 5
)

// TestDifferential holds gridinfo against slapd. These variables steer it:
//
//	GRIDINFO_SEED        the seed of the data and the requests
//	GRIDINFO_SEARCHES    the number of random searches
//	GRIDINFO_EXTRA_LDIF  more files to load, separated as in PATH
//	GRIDINFO_KEEP_DATA   a folder in which to leave the LDIF, to replay a disagreement by hand
func TestDifferential(t *testing.T) {
	t.Parallel()
	grid := gen.Grid{Seed: numberFromEnv(t, "GRIDINFO_SEED", 1), Sites: 2}
	searches := numberFromEnv(t, "GRIDINFO_SEARCHES", 5000)
	both := serveBoth(t, grid)

	both.run(t, "client shapes", func(judge *differential.Judge, random *rand.Rand) error {
		for _, shape := range slices.Concat(shapes.Benchmark(), shapes.Clients()) {
			for range drawsPerShape {
				if err := judge.Search(shape.Draw(grid, random)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	both.run(t, "random requests", func(judge *differential.Judge, random *rand.Rand) error {
		draw := differential.NewDrawer(judge.Vocabulary, random)
		for i := range searches {
			err := judge.Search(draw.Search())
			if err == nil && i%searchesPerCompare == 0 {
				err = judge.Compare(draw.Compare())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// twins is slapd and gridinfo with the same data.
type twins struct {
	slapd, gridinfo *harness.Server
	vocabulary      *differential.Vocabulary
	seed            uint64
}

func serveBoth(t *testing.T, grid gen.Grid) twins {
	t.Helper()
	dir := cmp.Or(os.Getenv("GRIDINFO_KEEP_DATA"), t.TempDir())
	harness.Check(t, os.MkdirAll(dir, 0o750))
	extra := filepath.SplitList(os.Getenv("GRIDINFO_EXTRA_LDIF"))
	databases, left, err := server.SplitBySuffix(dir, append(grid.Mixed(), grid.People()), extra)
	harness.Check(t, err)
	if len(left) > 0 {
		t.Logf("left out %d records that slapd would refuse, such as %q", len(left), left[len(left)-1])
		if len(extra) == 0 {
			t.Fatal("the generators must write only what slapd accepts")
		}
	}

	var flags, suffixes []string
	for _, database := range databases {
		flags = append(flags, "--ldif", database.LDIF)
		suffixes = append(suffixes, database.Suffix)
	}
	both := twins{slapd: harness.Slapd(t, databases...), gridinfo: harness.Serve(t, flags...), seed: grid.Seed}
	both.vocabulary, err = differential.Learn(dial(t, both.slapd), suffixes)
	harness.Check(t, err)
	return both
}

func (both twins) run(t *testing.T, name string, ask func(*differential.Judge, *rand.Rand) error) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		judge := &differential.Judge{
			Oracle: dial(t, both.slapd), Subject: dial(t, both.gridinfo), Vocabulary: both.vocabulary,
		}
		err := ask(judge, rand.New(rand.NewPCG(both.seed, 0)))
		if report := judge.Report(); report != "" {
			t.Errorf("with GRIDINFO_SEED=%d, gridinfo (got) disagrees with slapd (want):\n%s", both.seed, report)
		}
		t.Logf("%d requests, of which %d found entries", judge.Asked, judge.Found)
		if err == nil && judge.Found < judge.Asked/5 {
			err = errors.New("too few requests found entries for agreement to mean much")
		}
		harness.Check(t, err)
	})
}

func dial(t *testing.T, s *harness.Server) *wire.Conn {
	t.Helper()
	conn, err := wire.Dial(s.Addr)
	harness.Check(t, err)
	t.Cleanup(func() { harness.Check(t, conn.Close()) })
	return conn
}

func numberFromEnv(t *testing.T, name string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
