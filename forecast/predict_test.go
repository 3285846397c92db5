package forecast

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheMostAccuratePredictorWins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() float64 { return 1000 + 10*random.NormFloat64() }
	for _, c := range []struct {
		name, winner                string
		sample                      func(i int) float64
		value, meanError, tolerance float64
	}{
		{"constant", "last-value", func(int) float64 { return 1000 }, 1000, 0, 0},
		{"trend", "last-value", func(i int) float64 { return float64(7 * i) }, 7 * (maxSamples - 1), 7, 0},
		// The mean absolute deviation of normal noise is 0.8 of its sigma.
		{"noise", "mean", func(int) float64 { return noise() }, 1000, 8, 3},
		// Nothing foresees the ten spikes, but a median is not misled by them.
		{"noise with spikes", "median", func(i int) float64 {
			if i%10 == 7 {
				return 6000
			}
			return noise()
		}, 1000, 10*5000/99.0 + 8, 10},
	} {
		var samples series
		for i := range maxSamples {
			samples.add(c.sample(i))
		}
		got := samples.forecast()
		if !strings.Contains(got.predictor, c.winner) ||
			math.Abs(got.value-c.value) > c.tolerance || math.Abs(got.meanError-c.meanError) > c.tolerance {
			t.Errorf("%s: got %+v, want %s with %v and an error of %v", c.name, got, c.winner, c.value, c.meanError)
		}
	}
}

func TestEachPredictor(t *testing.T) {
	want := map[string]float64{
		"last-value": 20, "running-mean": 25, "sliding-mean-5": 28, "sliding-mean-20": 25,
		"sliding-median-5": 20, "sliding-median-21": 15, "smoothing-0.2": 22.88, "smoothing-0.5": 27.5,
	}
	for _, p := range predictors {
		if got := p.predict([]float64{10, 10, 10, 70, 30, 20}); math.Abs(got-want[p.name]) > 1e-9 {
			t.Errorf("%s = %v, want %v", p.name, got, want[p.name])
		}
	}
}

func TestTheDistantPastIsForgotten(t *testing.T) {
	samples := series{1e9}
	for range maxSamples {
		samples.add(5)
	}
	if got := samples.forecast(); len(samples) != maxSamples || got.value != 5 || got.meanError != 0 {
		t.Errorf("%d samples give %+v", len(samples), got)
	}
}
