package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const connections = 8

// load is the traffic of one row, to one server.
type load struct {
	server    *server.Process
	requests  [][]byte // encoded beforehand, so that the driver only writes and frames
	reconnect bool
}

// tally adds up rounds.
type tally struct {
	cpu, elapsed time.Duration
	entries      int
	latencies    []time.Duration
}

func (t *tally) add(other tally) {
	t.cpu += other.cpu
	t.elapsed += other.elapsed
	t.entries += other.entries
	t.latencies = append(t.latencies, other.latencies...)
}

func (t *tally) searches() float64 { return float64(len(t.latencies)) }

func (t *tally) cpuMicroseconds() float64 { return t.cpu.Seconds() * 1e6 / t.searches() }

func (t *tally) perSecond() float64 { return t.searches() / t.elapsed.Seconds() }

func (t *tally) p99Milliseconds() float64 {
	slices.Sort(t.latencies)
	return t.latencies[len(t.latencies)*99/100].Seconds() * 1e3
}

// round keeps every connection busy for the duration, and for at least one search.
func (l load) round(duration time.Duration) (tally, error) {
	clients := make([]*client, connections)
	for i := range clients {
		c, err := l.newClient()
		if err != nil {
			return tally{}, err
		}
		defer c.conn.Close()
		clients[i] = c
	}

	cpuBefore, err := cpuTime(l.server.PID())
	if err != nil {
		return tally{}, err
	}
	start := time.Now()
	var group errgroup.Group
	for _, c := range clients {
		group.Go(func() error { return c.searchUntil(start.Add(duration)) })
	}
	if err := group.Wait(); err != nil {
		return tally{}, fmt.Errorf("%v: %w", l.server.Argv, err)
	}
	total := tally{elapsed: time.Since(start)}
	cpuAfter, err := cpuTime(l.server.PID())
	total.cpu = cpuAfter - cpuBefore
	for _, c := range clients {
		total.add(c.tally)
	}
	return total, err
}

// client is one connection, with one search outstanding.
type client struct {
	load
	tally
	conn         *wire.Conn
	bind, unbind []byte
}

func (l load) newClient() (*client, error) {
	c := &client{load: l, conn: wire.NewConn(), bind: wire.AnonymousBind(1), unbind: wire.Unbind(2)}
	if err := c.connect(); err != nil {
		return nil, err
	}
	if l.reconnect {
		return c, c.disconnect()
	}
	return c, nil
}

func (c *client) searchUntil(deadline time.Time) error {
	for start := time.Now(); ; {
		entries, err := c.search(c.requests[rand.IntN(len(c.requests))])
		if err != nil {
			return err
		}
		end := time.Now()
		c.entries += entries
		c.latencies = append(c.latencies, end.Sub(start))
		if end.After(deadline) {
			return nil
		}
		start = end
	}
}

func (c *client) search(request []byte) (int, error) {
	if !c.reconnect {
		return c.conn.Count(request)
	}
	if err := c.connect(); err != nil {
		return 0, err
	}
	entries, err := c.conn.Count(request)
	return entries, errors.Join(err, c.disconnect())
}

func (c *client) connect() error {
	if err := c.conn.Connect(c.server.Addr); err != nil {
		return err
	}
	_, err := c.conn.Count(c.bind)
	return err
}

// disconnect lets the server close first. The side that does is left in TIME_WAIT, and the
// driver would run out of ports.
func (c *client) disconnect() error {
	defer c.conn.Close()
	if err := c.conn.Send(c.unbind); err != nil {
		return err
	}
	if _, err := c.conn.Read(); !errors.Is(err, io.EOF) {
		return errors.Join(errors.New("the server did not just close after an unbind"), err)
	}
	return nil
}
