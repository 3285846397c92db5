package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

const steadyCount = 3 * readBatch

// generation returns steady entries, which match the test's filters in every
// generation, mixed with others that come, go and stop matching.
func generation(t *testing.T, s *schema.Schema, n int) []directory.Entry {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var entries []directory.Entry
	for i := range steadyCount {
		entries = append(entries, searchtest.Entry(t, s, fmt.Sprintf("cn=steady%d,ou=in,o=grid", i),
			"sn=match", fmt.Sprint("uidNumber=", n), fmt.Sprint("gidNumber=", n)))
		if random.IntN(2) == 0 {
			entries = append(entries, searchtest.Entry(t, s,
				fmt.Sprintf("cn=passing%d,ou=%s,o=grid", i, []string{"in", "out"}[random.IntN(2)]),
				[][]string{{"sn=match", "uidNumber=1", "gidNumber=1"}, {"sn=other", "uidNumber=-1"}}[random.IntN(2)]...))
		}
	}
	return entries
}

func TestSteadyEntriesComeBackOnceWhileSourcesChange(t *testing.T) {
	s := New(schema.New())
	var generations [][]directory.Entry
	for n := range 4 {
		generations = append(generations, generation(t, s.schema, n))
	}
	lasting, overriding := s.NewSource("lasting", 1), s.NewSource("overriding", 0)
	lasting.Replace(generations[0])

	ctx, stop := context.WithCancel(t.Context())
	var writers, readers sync.WaitGroup
	for source, contents := range map[*Source][][]directory.Entry{lasting: generations, overriding: {generations[1], nil}} {
		writers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				source.Replace(contents[i%len(contents)])
			}
		})
	}
	for _, filter := range []string{"(sn=match)", "(uidNumber>=0)", "(sn=*atc*)", "(!(sn=other))"} {
		q := searchtest.Query(t, s.schema, "ou=in,o=grid", directory.ScopeOne, filter)
		readers.Go(func() {
			for range 25 {
				out := searchtest.Sink{OnEntries: func([]directory.Entry) error { runtime.Gosched(); return nil }}
				if err := errors.Join(s.Search(ctx, q, &out), checkSteady(q, out.Found)); err != nil {
					t.Errorf("%s: %v", filter, err)
					return
				}
			}
		})
	}
	readers.Wait()
	stop()
	writers.Wait()
}

func checkSteady(q *directory.Query, found []directory.Entry) error {
	steady := 0
	for _, e := range found {
		if !q.Covers(e.DN()) || e.Value("sn") != "match" || e.Value("uidNumber") != e.Value("gidNumber") {
			return fmt.Errorf("found %v", e.Draft())
		}
		if strings.HasPrefix(e.DN().String(), "cn=steady") {
			steady++
		}
	}
	if distinct := len(slices.Compact(searchtest.Names(found))); steady != steadyCount || distinct != len(found) {
		return fmt.Errorf("%d of %d steady entries, and %d repeats", steady, steadyCount, len(found)-distinct)
	}
	return nil
}

func TestStalledSinkBlocksNobody(t *testing.T) {
	s := New(schema.New())
	source, site := s.NewSource("site", 0), searchtest.Site(t, s.schema)
	source.Replace(site)
	stalled, resume, done := make(chan struct{}), make(chan struct{}), make(chan error)
	stall := sync.OnceFunc(func() { close(stalled); <-resume })
	out := searchtest.Sink{OnEntries: func([]directory.Entry) error { stall(); return nil }}
	q := searchtest.Query(t, s.schema, "ou=nodes,"+searchtest.Suffix, directory.ScopeOne, "(objectClass=device)")
	go func() { done <- s.Search(t.Context(), q, &out) }()
	<-stalled

	// The stalled search's last two candidates change class, and go to another DN.
	last := len(site) - 1
	site[last-1] = searchtest.Entry(t, s.schema, site[last-1].DN().String(), "objectClass=person")
	source.Replace(site[:last])
	site[last] = searchtest.Entry(t, s.schema, "cn=intruder,o=grid", "objectClass=device", "cn=intruder")
	source.Replace(site)
	if found := find(t, s, "(cn=intruder)"); len(found) != 1 {
		t.Errorf("a search that needed a new index found %d entries", len(found))
	}
	close(resume)
	if err := <-done; err != nil || len(out.Found) != searchtest.NodeCount-2 {
		t.Errorf("the stalled search found %d entries, want %d; error %v", len(out.Found), searchtest.NodeCount-2, err)
	}
}

func TestCancelStopsALongSearch(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	out := searchtest.Sink{OnEntries: func([]directory.Entry) error { cancel(); return nil }}
	if err := s.Search(ctx, everywhere(t, s, "(objectClass=*)"), &out); !errors.Is(err, context.Canceled) || len(out.Found) != readBatch {
		t.Errorf("got %v after %d entries", err, len(out.Found))
	}
}
