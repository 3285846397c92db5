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
	// churnRate is the changes a second under which searches are timed.
	churnRate = 5000
	// churnRounds span several collections of the mirror's heap.
	churnRounds = 6
)

// measureChurn times searches of one mirror, pinned as in the first table, with
// and without changes flowing into it.
func (b *bench) measureChurn(p *pipeline) error {
	p.top.Kill()
	p.mid.Kill()
	v, err := newValve(p.leaf.Addr)
	if err != nil {
		return err
	}
	defer v.listener.Close()
	if p.mid, err = b.start("--giis", midIndex, "--child", "ldap://"+v.listener.Addr().String()+"/"+gen.GlueSuffix); err != nil {
		return err
	}
	if err := p.await(p.mid, atMid, nil); err != nil {
		return err
	}
	time.Sleep(settle)
	err = errors.Join(pin(p.mid.PID(), strconv.Itoa(b.cpus.server)), b.cpus.pinDriver())
	for _, name := range []string{"read one entry by DN", "a scheduler's filter"} {
		if err == nil {
			err = b.measureShapeUnderChurn(p, v, name)
		}
	}
	return errors.Join(err, b.cpus.unpinDriver())
}

func (b *bench) measureShapeUnderChurn(p *pipeline, v *valve, name string) error {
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
	for round := 0; err == nil && round < churnRounds; round++ {
		var quiet, churned tally
		if quiet, err = traffic.round(time.Second); err == nil {
			var released int
			churned, released, err = roundUnderChurn(p, v, traffic)
			changes += released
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

func roundUnderChurn(p *pipeline, v *valve, traffic load) (times tally, released int, err error) {
	if err := stockChanges(p, v, churnRate*6/5); err != nil {
		return times, 0, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for start := time.Now(); err == nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			due := int(time.Since(start).Seconds() * churnRate)
			err, released = v.release(due-released), due
		}
		return err
	})
	times, err = traffic.round(time.Second)
	stop()
	err = errors.Join(err, writer.Wait(), v.open())
	return times, released, p.await(p.mid, atMid, err)
}

// stockChanges returns when the leaf has made and sent n changes, which the valve holds.
func stockChanges(p *pipeline, v *valve, n int) error {
	v.hold()
	err := p.change(n)
	for deadline := time.Now().Add(time.Minute); err == nil && v.hold() < n; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			err = errors.New("the leaf did not send its changes")
		}
	}
	return err
}
