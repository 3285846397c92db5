package forecast

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// oidProbe is an extended operation that no server implements.
const oidProbe = schema.Arc + ".4.2"

const (
	pings = 3
	// The uploads add up to less than 5.6 MB, and the last is well within a
	// server's limit on a request.
	firstUpload  = 16 << 10
	lastUpload   = 4 << 20
	uploadGrowth = 4
	// turnLimit keeps a server that stalls from using up the time of the links
	// that wait behind it.
	turnLimit = 15 * time.Second
)

// A prober returns once a server has read the whole payload and answered.
type prober func(ctx context.Context, to *server, payload string) error

// probeOverLDAP relies on a server reading a request before it refuses it, so
// the far end needs no configuration.
func probeOverLDAP(ctx context.Context, to *server, payload string) error {
	_, err := to.client.Extended(ctx, oidProbe, payload)
	if directory.ResultOf(err).Code == directory.ProtocolError {
		return nil
	}
	return err
}

type measurement struct {
	// latency is a round trip.
	latency       time.Duration
	bitsPerSecond float64
}

// A meter measures links, one at a time and no more often than allowed.
type meter struct {
	probe   prober
	limiter *rate.Limiter
	turn    chan struct{}
	// noise is what uploads are cut from. A tunnel cannot compress it.
	noise func() string
}

func newMeter(probe prober, perMinute int) *meter {
	return &meter{
		probe:   probe,
		limiter: rate.NewLimiter(rate.Limit(perMinute)/60, perMinute),
		turn:    make(chan struct{}, 1),
		noise: sync.OnceValue(func() string {
			noise := make([]byte, lastUpload)
			_, _ = rand.Read(noise) // It never fails.
			return string(noise)
		}),
	}
}

func (m *meter) measure(ctx context.Context, to *server) (measurement, error) {
	if err := m.admit(ctx, to); err != nil {
		return measurement{}, err
	}
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return measurement{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, turnLimit)
	defer cancel()

	var result measurement
	var err error
	if result.latency, err = m.latency(ctx, to); err == nil {
		result.bitsPerSecond, err = m.bandwidth(ctx, to, result.latency)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the measurement did not end within %s", turnLimit)
	}
	return result, err
}

// admit opens the connection and then charges the rate limit. A dead server
// thus costs other links neither their turn nor their share of the limit; the
// GRIS spaces out the attempts to reach it.
func (m *meter) admit(ctx context.Context, to *server) error {
	if m.limiter.Tokens() >= 1 {
		if err := m.probe(ctx, to, ""); err != nil || m.limiter.Allow() {
			return err
		}
	}
	return fmt.Errorf("not measured: the limit of %d measurements a minute is used up", m.limiter.Burst())
}

// latency takes the least of a few round trips, since noise only ever adds.
func (m *meter) latency(ctx context.Context, to *server) (time.Duration, error) {
	least := time.Duration(math.MaxInt64)
	for range pings {
		took, err := m.timeProbe(ctx, to, "")
		if err != nil {
			return 0, err
		}
		least = min(least, took)
	}
	return least, nil
}

// bandwidth times ever larger uploads, until one takes long enough to tell.
func (m *meter) bandwidth(ctx context.Context, to *server, latency time.Duration) (float64, error) {
	// An upload that ends within a few round trips shows only TCP's slow start.
	longEnough := min(max(200*time.Millisecond, 4*latency), time.Second)
	for size := firstUpload; ; size *= uploadGrowth {
		took, err := m.timeProbe(ctx, to, m.noise()[:size])
		if err != nil {
			return 0, err
		}
		// Jitter can leave nothing once the latency is taken off.
		transfer := max(took-latency, took/10, time.Microsecond)
		if transfer >= longEnough || size >= lastUpload {
			return 8 * float64(size) / transfer.Seconds(), nil
		}
	}
}

func (m *meter) timeProbe(ctx context.Context, to *server, payload string) (time.Duration, error) {
	start := time.Now()
	err := m.probe(ctx, to, payload)
	return time.Since(start), err
}
