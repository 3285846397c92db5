package main

import (
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	liveRows = "live data"

	latencySamples = 500
	subscribers    = 1000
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
