package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	refreshLimit = time.Minute
	// pause keeps the watching from taking a core away from the refresh.
	pause = 2 * time.Millisecond
)

// timeRefresh renames the next revision over the served file, and waits until all of it shows.
func (b *bench) timeRefresh(addr, served string, traffic *tally) (time.Duration, error) {
	revised := b.grid
	revised.Revision++
	revisedFile, err := b.ldif("revised", revised.Glue2())
	if err != nil {
		return 0, err
	}
	staged := filepath.Dir(served) + ".next"
	if err := os.Link(revisedFile, staged); err != nil {
		return 0, err
	}
	if err := os.Chtimes(staged, time.Time{}, time.Now()); err != nil {
		return 0, err
	}
	// The indexes that the searches need exist beforehand, so the refresh has to maintain them.
	for _, shape := range b.shapes {
		search := shape.Draw(b.grid, newRandom())
		search.SizeLimit = checkedEntries
		if _, err := ask(addr, search); err != nil {
			return 0, err
		}
	}
	if err := awaitShares(addr, b.grid); err != nil {
		return 0, err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	trafficErr := make(chan error, 1)
	go func() { trafficErr <- b.searchMeanwhile(ctx, addr, traffic) }()

	start := time.Now()
	if err = os.Rename(staged, served); err == nil {
		err = awaitShares(addr, revised)
	}
	took := time.Since(start)
	stop()
	return took, errors.Join(err, <-trafficErr)
}

// awaitShares returns when every share is at the grid's revision. Counting them all is too
// dear to poll, so it first waits for the last one in the file.
func awaitShares(addr string, grid gen.Grid) error {
	conn, err := wire.Dial(addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	last := gen.Service{Site: gen.Site(grid.Sites - 1), Number: gen.ServicesPerSite - 1}
	search := wire.Search{
		Base:   last.ShareDN(gen.SharesPerService - 1),
		Filter: "(GLUE2EntityCreationTime=" + grid.ShareTime() + ")",
		Attrs:  []string{"1.1"},
	}
	if err := awaitCount(conn, search, 1); err != nil {
		return err
	}
	search.Base, search.Scope = gen.GlueSuffix, wire.Sub
	return awaitCount(conn, search, grid.Shares())
}

// awaitCount polls a search, whose base need not exist yet, until it finds want entries.
func awaitCount(conn *wire.Conn, search wire.Search, want int) error {
	request, err := search.Encode(1, nil)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(refreshLimit); time.Now().Before(deadline); time.Sleep(pause) {
		got := 0
		if _, err := conn.Exchange(request, func(wire.Message) { got++ }); err != nil || got == want {
			return err
		}
	}
	return fmt.Errorf("after %v this still did not find %d entries: %s", refreshLimit, want, search.Command())
}

// searchMeanwhile looks up shares until ctx ends. Each must be there once, whatever its revision.
func (b *bench) searchMeanwhile(ctx context.Context, addr string, traffic *tally) error {
	conn, err := wire.Dial(addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	for next := b.draw(shapes.ShareByID()); ctx.Err() == nil; time.Sleep(pause) {
		search, start := next(), time.Now()
		answer, err := conn.Search(search)
		if err != nil {
			return err
		}
		if len(answer.Entries) != 1 {
			return fmt.Errorf("during a refresh this found %d entries: %s", len(answer.Entries), search.Command())
		}
		traffic.latencies = append(traffic.latencies, time.Since(start))
	}
	return nil
}
