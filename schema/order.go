package schema

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// Ranks stay inside these, so that an index has 0 and MaxUint64 for open ends.
const (
	lowestRank  = 1
	highestRank = math.MaxUint64 - 1
)

// Compare orders two normal forms, and returns -1, 0 or +1.
func (r *Rule) Compare(a, b string) int {
	switch r.form {
	case integerForm:
		return compareIntegers(a, b)
	case timeForm:
		// With its Z, a whole second would sort after its fractions.
		return strings.Compare(strings.TrimSuffix(a, "Z"), strings.TrimSuffix(b, "Z"))
	}
	return strings.Compare(a, b)
}

func compareIntegers(a, b string) int {
	aNegative, bNegative := strings.HasPrefix(a, "-"), strings.HasPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return +1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Rank summarises a normal form for an ordered index: if a <= b, then
// Rank(a) <= Rank(b). A value with an exact rank shares it with no other value.
// Integers that fit and whole-second times are exact; strings, ranked by their
// first eight bytes, are not. A rank is never 0 or MaxUint64.
func (r *Rule) Rank(normal string) (rank uint64, exact bool) {
	switch {
	case r.form == integerForm:
		n, _ := strconv.ParseInt(normal, 10, 64) // saturates when out of range
		rank = uint64(n) + 1<<63
		exact = lowestRank < rank && rank < highestRank
	case r.form == timeForm && len(normal) > wholeSeconds:
		// Even ranks are whole seconds, and odd ones the fractions between them.
		const dateDigits = 8
		date, clock := decimal(normal[:dateDigits]), decimal(normal[dateDigits:wholeSeconds])
		rank = 2 * (uint64(date)*1e6 + uint64(clock))
		if exact = normal[wholeSeconds] == 'Z'; !exact {
			rank++
		}
	default:
		var prefix [8]byte
		copy(prefix[:], normal)
		rank = binary.BigEndian.Uint64(prefix[:])
	}
	return min(max(rank, lowestRank), highestRank), exact
}
