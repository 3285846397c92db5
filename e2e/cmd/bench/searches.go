package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	// A row draws from this many requests: too many for a processor's cache to hold their entries.
	poolRequests = 40_000
	poolBytes    = 4 << 20
	// Answers are compared, and recorded for replay, until either of these is reached.
	checkedRequests = 50
	checkedEntries  = 5000

	rounds = 6
)

// contestants are the running servers. slapd is nil when it is left out.
type contestants struct {
	gridinfo, slapd *server.Process
}

// memoryUse is in MB.
type memoryUse struct {
	gridinfo, slapd float64
}

// measureSearches prints the table of searches, and returns what memory the servers then hold.
func (b *bench) measureSearches() (memoryUse, error) {
	chosen := slices.DeleteFunc(slices.Clone(b.shapes), func(s shapes.Shape) bool { return !b.rows.MatchString(s.Name) })
	if len(chosen) == 0 && !b.rows.MatchString(memoryRow) {
		return memoryUse{}, nil
	}
	var c contestants
	var err error
	if c.gridinfo, err = b.startPinned(b.gridinfo(b.files...)); err != nil {
		return memoryUse{}, err
	}
	defer c.gridinfo.Kill()
	if !b.noSlapd {
		if c.slapd, err = b.startPinned(b.slapd.Command()); err != nil {
			return memoryUse{}, err
		}
		defer c.slapd.Kill()
	}
	if err := b.cpus.pinDriver(); err != nil {
		return memoryUse{}, err
	}

	if len(chosen) > 0 {
		b.report.searchHeader(b.grid.Sites, b.cpus)
	}
	for _, shape := range b.shapes {
		switch {
		case b.rows.MatchString(shape.Name):
			err = b.measureShape(c, shape)
		case b.rows.MatchString(memoryRow) && !b.clients:
			// Memory is only comparable once every index is built and every page touched.
			_, err = c.check(b.draw(shape))
		}
		if err != nil {
			return memoryUse{}, fmt.Errorf("%s: %w", shape.Name, err)
		}
	}
	if err := b.cpus.unpinDriver(); err != nil {
		return memoryUse{}, err
	}
	return c.memory()
}

func (b *bench) startPinned(command server.Command, err error) (*server.Process, error) {
	if err != nil {
		return nil, err
	}
	return command.Pinned(b.cpus.server).Start()
}

func (c contestants) memory() (use memoryUse, err error) {
	if c.slapd != nil {
		if use.slapd, err = residentMB(c.slapd.PID()); err != nil {
			return use, err
		}
	}
	use.gridinfo, err = residentMB(c.gridinfo.PID())
	return use, err
}

// draw returns a function that gives the same sequence of searches for every call of draw.
func (b *bench) draw(shape shapes.Shape) func() wire.Search {
	random := newRandom()
	return func() wire.Search { return shape.Draw(b.grid, random) }
}

func (b *bench) measureShape(c contestants, shape shapes.Shape) error {
	checked, err := c.check(b.draw(shape))
	if err != nil {
		return err
	}
	requests, err := encodePool(b.draw(shape))
	if err != nil {
		return err
	}
	replay, err := b.startPinned(replayCommand(c.gridinfo.Addr, b.scratch))
	if err != nil {
		return err
	}
	defer replay.Kill()
	recorded := requests[:min(checked, len(requests))]
	if err := sendEach(replay.Addr, recorded); err != nil {
		return err
	}

	var row searchRow
	turns := []turn{
		{load{replay, recorded, shape.Reconnect}, 0.2, &row.socket},
		{load{c.gridinfo, requests, shape.Reconnect}, 0.4, &row.gridinfo},
	}
	if c.slapd != nil {
		turns = append(turns, turn{load{c.slapd, requests, shape.Reconnect}, 0.4, &row.slapd})
	}
	runtime.GC() // of the compared answers, now rather than during a round
	if err := alternate(turns, b.rowTime); err != nil {
		return err
	}
	b.report.search(shape, &row)
	return nil
}

// turn is one server's part in each round.
type turn struct {
	load
	share float64
	total *tally
}

// alternate gives the servers short turns, so that a noisy neighbour hits them all. The first
// round warms them and does not count, unless its searches are so long that it is the only one.
func alternate(turns []turn, rowTime time.Duration) error {
	start := time.Now()
	for round := 0; round == 0 || time.Since(start) < rowTime; round++ {
		for _, t := range turns {
			result, err := t.round(time.Duration(t.share * float64(rowTime) / rounds))
			if err != nil {
				return err
			}
			if round == 1 {
				*t.total = tally{}
			}
			t.total.add(result)
		}
	}
	return nil
}

// check holds gridinfo's first answers against slapd's, which also makes gridinfo build its
// indexes. It returns how many searches it sent.
func (c contestants) check(next func() wire.Search) (int, error) {
	sent := 0
	for entries := 0; sent < checkedRequests && entries < checkedEntries; sent++ {
		search := next()
		got, err := ask(c.gridinfo.Addr, search)
		if err != nil {
			return 0, err
		}
		entries += len(got.Entries)
		if c.slapd == nil {
			continue
		}
		want, err := ask(c.slapd.Addr, search)
		if err != nil {
			return 0, err
		}
		if err := wire.Diff(want, got); err != nil {
			return 0, fmt.Errorf("gridinfo disagrees with slapd: %w\n%.1000s", err, search.Command())
		}
	}
	return sent, nil
}

func ask(addr string, search wire.Search) (wire.Answer, error) {
	conn, err := wire.Dial(addr)
	if err != nil {
		return wire.Answer{}, err
	}
	defer conn.Close()
	return conn.Search(search)
}

func sendEach(addr string, requests [][]byte) error {
	conn, err := wire.Dial(addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, request := range requests {
		if _, err := conn.Count(request); err != nil {
			return err
		}
	}
	return nil
}

// encodePool stops early when a shape has few distinct searches.
func encodePool(next func() wire.Search) ([][]byte, error) {
	const firstID, repeatsInARow = 3, 20 // a bind and an unbind have the IDs before
	var pool [][]byte
	seen := map[string]bool{}
	for size, repeats := 0, 0; len(pool) < poolRequests && size < poolBytes && repeats < repeatsInARow; {
		search := next()
		request, err := search.Encode(firstID+len(pool), nil)
		if err != nil {
			return nil, err
		}
		pool = append(pool, request)
		size += len(request)
		repeats++
		if key := search.Base + search.Filter; !seen[key] {
			seen[key], repeats = true, 0
		}
	}
	return pool, nil
}
