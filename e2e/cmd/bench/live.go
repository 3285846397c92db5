package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	liveRows = "live data"

	latencySamples = 500
	subscribers    = 1000
	// churnRate is the changes a second under which searches are timed.
	churnRate = 5000
	// settle lets subscriptions begin, and servers finish saving and tidying a load.
	settle = 3 * time.Second
)

// measureLive prints the third table.
func (b *bench) measureLive() error {
	if b.clients || !b.rows.MatchString(liveRows) {
		return nil
	}
	b.report.header("Live data", "gridinfo", "        Target", "Met")
	p, err := b.startPipeline()
	defer p.stop()
	for _, measure := range []func(*pipeline) error{b.measureLatency, b.measureFanOut, b.measureThroughput, b.measureChurn} {
		if err == nil {
			err = measure(p)
		}
	}
	if p.stop(); err != nil {
		return err
	}
	return b.measureChildren()
}

// timeChanges makes single changes, and times each until every subscriber at the top has it.
func timeChanges(p *pipeline, listeners, samples int) (*tally, error) {
	conns := make([]*wire.Conn, listeners)
	for i := range conns {
		var err error
		if conns[i], err = subscribe(p.top.Addr, gen.GlueSuffix+atTop, i); err != nil {
			return nil, err
		}
		defer conns[i].Close()
	}
	time.Sleep(settle)
	var times tally
	for range samples {
		start := time.Now()
		err := p.change(1)
		for i := 0; err == nil && i < len(conns); i++ {
			err = hear(conns[i], p.changes)
		}
		if err != nil {
			return nil, err
		}
		times.latencies = append(times.latencies, time.Since(start))
		time.Sleep(5 * time.Millisecond)
	}
	return &times, nil
}

func (b *bench) measureLatency(p *pipeline) error {
	times, err := timeChanges(p, 1, latencySamples)
	if err == nil {
		b.report.atMost("leaf to third level, p99 ms", times.p99Milliseconds(), 100)
	}
	return err
}

func (b *bench) measureFanOut(p *pipeline) error {
	times, err := timeChanges(p, subscribers, latencySamples/5)
	if err == nil {
		b.report.untargeted("the same to 1,000 subscribers, p99 ms", times.p99Milliseconds())
	}
	return err
}

func (b *bench) measureThroughput(p *pipeline) error {
	const batch = 100
	changes, start := 3*b.grid.Shares()/batch*batch, time.Now()
	var err error
	for made := 0; err == nil && made < changes; made += batch {
		err = p.change(batch)
	}
	if err = p.await(p.top, atTop, err); err == nil {
		b.report.atLeast("changes a second through two mirrors", float64(changes)/time.Since(start).Seconds(), 20_000)
	}
	return err
}

// measureChurn times searches of one mirror, pinned as in the first table, with
// and without changes flowing into it. The leaf shares the driver's CPU
// at a lower priority, so that it holds up the timing as little as it can.
func (b *bench) measureChurn(p *pipeline) error {
	p.top.Kill()
	if err := errors.Join(pin(p.mid.PID(), strconv.Itoa(b.cpus.server)), pin(p.leaf.PID(), strconv.Itoa(b.cpus.driver))); err != nil {
		return err
	}
	if err := errors.Join(yield(p.leaf.PID()), b.cpus.pinDriver()); err != nil {
		return err
	}
	var err error
	for _, name := range []string{"read one entry by DN", "a scheduler's filter"} {
		if err == nil {
			err = b.measureShapeUnderChurn(p, name)
		}
	}
	return errors.Join(err, b.cpus.unpinDriver())
}

func (b *bench) measureShapeUnderChurn(p *pipeline, name string) error {
	next := b.draw(b.shapes[slices.IndexFunc(b.shapes, func(s shapes.Shape) bool { return s.Name == name })])
	requests, err := encodePool(func() wire.Search {
		search := next()
		search.Base += atMid
		return search
	})
	traffic := load{server: p.mid, requests: requests}
	if err == nil {
		_, err = traffic.round(time.Second)
	}
	var idle, busy tally
	changes := 0
	for round := 0; err == nil && round < 3; round++ {
		var quiet, churned tally
		if quiet, err = traffic.round(time.Second); err == nil {
			before := p.changes
			churned, err = roundUnderChurn(p, traffic)
			changes += p.changes - before
		}
		idle.add(quiet)
		busy.add(churned)
	}
	if err == nil {
		b.report.untargeted(name+", idle p99 ms", idle.p99Milliseconds())
		b.report.atLeast("  changes a second meanwhile", float64(changes)/busy.elapsed.Seconds(), 0.99*churnRate)
		b.report.atMost("  p99 ms under those changes", busy.p99Milliseconds(), 2*idle.p99Milliseconds())
	}
	return err
}

func roundUnderChurn(p *pipeline, traffic load) (tally, error) {
	ctx, stop := context.WithCancel(context.Background())
	var writer errgroup.Group
	writer.Go(func() (err error) {
		start, first := time.Now(), p.changes
		for ; err == nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			err = p.change(first + int(time.Since(start).Seconds()*churnRate) - p.changes)
		}
		return err
	})
	times, err := traffic.round(time.Second)
	stop()
	return times, p.await(p.mid, atMid, errors.Join(err, writer.Wait()))
}
