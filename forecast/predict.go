package forecast

import (
	"math"
	"slices"
)

// maxSamples bounds a series, so that a link's distant past stops counting.
const maxSamples = 100

// A predictor guesses the next value of a series that is not empty.
type predictor struct {
	name    string
	predict func(past []float64) float64
}

// predictors is in order of preference, which settles ties.
var predictors = []predictor{
	{"last-value", func(past []float64) float64 { return past[len(past)-1] }},
	{"running-mean", mean},
	{"sliding-mean-5", sliding(5, mean)},
	{"sliding-mean-20", sliding(20, mean)},
	{"sliding-median-5", sliding(5, median)},
	{"sliding-median-21", sliding(21, median)},
	{"smoothing-0.2", smoothing(0.2)},
	{"smoothing-0.5", smoothing(0.5)},
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func sliding(window int, summary func([]float64) float64) func([]float64) float64 {
	return func(past []float64) float64 { return summary(latest(past, window)) }
}

func smoothing(gain float64) func([]float64) float64 {
	return func(past []float64) float64 {
		level := past[0]
		for _, value := range past[1:] {
			level += gain * (value - level)
		}
		return level
	}
}

func latest(values []float64, count int) []float64 { return values[max(0, len(values)-count):] }

// meanError returns how far off p was on average, guessing each value from
// those before it. It is zero for a single value.
func (p predictor) meanError(values []float64) float64 {
	total := 0.0
	for i := 1; i < len(values); i++ {
		total += math.Abs(p.predict(values[:i]) - values[i])
	}
	return total / float64(max(1, len(values)-1))
}

// A series holds the latest measurements of one quantity, oldest first.
type series []float64

func (s *series) add(value float64) { *s = latest(append(*s, value), maxSamples) }

type prediction struct {
	predictor        string
	value, meanError float64
}

// forecast asks the predictor that has been the most accurate on this series,
// as the Network Weather Service does.
func (s series) forecast() prediction {
	best := prediction{meanError: math.Inf(1)}
	for _, p := range predictors {
		if missed := p.meanError(s); missed < best.meanError {
			best = prediction{predictor: p.name, value: p.predict(s), meanError: missed}
		}
	}
	return best
}
