package slurm

import (
	"fmt"
	"strings"
)

// maxHosts is far above any cluster, and bounds what a faulty list can cost.
const maxHosts = 1 << 20

// hosts expands a list such as "login,rack[1-2]n[01-16,20]" into names.
func (v *values) hosts(field, text string) []string {
	var names []string
	// stems are the beginnings of the names that the current item stands for.
	stems := []string{""}
	for rest := text + ","; rest != ""; {
		end := strings.IndexAny(rest, ",[")
		literal, separator := rest[:end], rest[end]
		rest = rest[end+1:]
		for i := range stems {
			stems[i] += literal
		}
		if separator == ',' {
			names, stems = append(names, stems...), []string{""}
			continue
		}
		ranges, after, isClosed := strings.Cut(rest, "]")
		stems, rest = appendNumbers(stems, ranges, maxHosts-len(names)), after
		if !isClosed || stems == nil {
			v.refuse(field, text, "a list of nodes")
			return nil
		}
	}
	return names
}

// appendNumbers returns each stem with each number of ranges, or nil if ranges
// is malformed or that would make more than most names.
func appendNumbers(stems []string, ranges string, most int) (names []string) {
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		var v values
		first, last := v.count("", from), v.count("", to)
		if v.err != nil || last < first || (last-first+1)*int64(len(stems)) > int64(most-len(names)) {
			return nil
		}
		for _, stem := range stems {
			for n := first; n <= last; n++ {
				names = append(names, fmt.Sprintf("%s%0*d", stem, len(from), n))
			}
		}
	}
	return names
}
