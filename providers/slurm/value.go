package slurm

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// unlimited stands for a limit that is not set. Being the largest number, it
// drops out of a min.
const unlimited = math.MaxInt64

// mebibytes is Slurm's unit of memory, which its manuals call megabytes.
type mebibytes int64

// megabytes converts to GLUE 2's unit, a million bytes, rounding down.
func (m mebibytes) megabytes() int64 { return int64(m) << 20 / 1e6 }

// fieldsOf splits scontrol's "Key=value Key=value".
func fieldsOf(line string) map[string]string {
	fields := make(map[string]string, strings.Count(line, "="))
	for field := range strings.FieldsSeq(line) {
		key, text, _ := strings.Cut(field, "=")
		fields[key] = text
	}
	return fields
}

// values parses the fields of one line and keeps the first error, so that a
// parser checks once.
type values struct {
	err error
}

func (v *values) refuse(field, text, want string) {
	v.err = cmp.Or(v.err, fmt.Errorf("%s: %.80q is not %s", field, text, want))
}

// count parses a number. Its 32 bits keep sums and products from overflowing.
func (v *values) count(field, text string) int64 {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		v.refuse(field, text, "a number")
		return 0
	}
	return int64(n)
}

func isUnlimited(text string) bool {
	return strings.EqualFold(text, "UNLIMITED") || strings.EqualFold(text, "INFINITE")
}

func (v *values) limit(field, text string) int64 {
	if isUnlimited(text) {
		return unlimited
	}
	return v.count(field, text)
}

// seconds parses a time limit in any of Slurm's forms: M, M:S, H:M:S, D-H,
// D-H:M and D-H:M:S.
func (v *values) seconds(field, text string) int64 {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	if isUnlimited(text) {
		return unlimited
	}
	days, clock, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, clock = "0", text
	}
	parts, units := strings.Split(clock, ":"), []int64{hour, minute, 1}
	if !hasDays && len(parts) < len(units) {
		units = units[1:]
	}
	var numbers values
	total := numbers.count(field, days) * day
	for i := range min(len(parts), len(units)) {
		total += numbers.count(field, parts[i]) * units[i]
	}
	if numbers.err != nil || len(parts) > len(units) {
		v.refuse(field, text, "a time limit")
	}
	return total
}

// A memoryLimit bounds what a job may take on one node. A zero part is not set.
type memoryLimit struct {
	perNode, perCPU mebibytes
}

// memoryCap parses one part of a memoryLimit, which may be absent.
func (v *values) memoryCap(field, text string) mebibytes {
	if text == "" || isUnlimited(text) {
		return 0
	}
	return mebibytes(v.count(field, text))
}

// of returns how much of a node's memory a job with this many CPUs may have.
func (m memoryLimit) of(memory mebibytes, cpus int64) mebibytes {
	if m.perCPU > 0 && mebibytes(cpus) <= memory/m.perCPU {
		memory = m.perCPU * mebibytes(cpus)
	}
	return min(memory, cmp.Or(m.perNode, unlimited))
}
