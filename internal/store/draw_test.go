package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// Some words share their first eight bytes, and some integers overflow, because
// an ordered index cannot tell those apart.
var (
	words    = []string{"ab", "abab", "ABABA", "cab", "abcabc", "longprefixa", "longprefixb", "LongPrefixB", "x1", "zebra"}
	integers = []string{"-7", "0", "1", "2", "3", "9", "10", "50", "9223372036854775807", "99999999999999999998", "99999999999999999999"}
	classes  = []string{"person", "inetOrgPerson", "device", "organizationalUnit"}
)

// allDNs lists a tree of four levels.
func allDNs() []string {
	dns := []string{"o=grid"}
	for i := range 1 + 5 + 25 {
		for child := range 5 {
			dns = append(dns, fmt.Sprintf("ou=u%d,%s", child, dns[i]))
		}
	}
	return dns
}

// drawContent changes a source's records. It draws only a seed for the bulk,
// which keeps a failing case short enough to shrink.
func drawContent(t *rapid.T, before map[string]record) map[string]record {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	density := rapid.SampledFrom([]float64{0.6, 0.3, 0.05, 0, 1}).Draw(t, "density")
	churn := rapid.SampledFrom([]float64{1, 0.3, 0.05}).Draw(t, "churn")
	after := map[string]record{}
	maps.Copy(after, before)
	for _, dn := range allDNs() {
		if random.Float64() < churn {
			if delete(after, dn); random.Float64() < density {
				after[dn] = randomRecord(random)
			}
		}
	}
	return after
}

func randomRecord(random *rand.Rand) record {
	r := record{"objectClass": {classes[random.IntN(len(classes))]}}
	add := func(name string, most int, from []string) {
		for range random.IntN(most + 1) {
			r[name] = append(r[name], from[random.IntN(len(from))])
		}
	}
	add("cn", 3, words)
	add("sn", 1, words)
	add("dnQualifier", 1, words)
	add("userPassword", 1, words)
	add("gidNumber", 1, integers[:8])
	add("uidNumber", 2, integers)
	if random.IntN(50) == 0 {
		add("untypedRare", 1, words)
	}
	return r
}

func drawFilter(t *rapid.T, depth int) directory.Filter {
	shape := rapid.IntRange(0, 6).Draw(t, "shape")
	if depth == 0 || shape > 3 {
		return drawTerm(t)
	}
	f := directory.Filter{Op: []directory.Op{directory.And, directory.Or, directory.Not, directory.And}[shape]}
	count := 1
	if f.Op != directory.Not {
		if count = rapid.SampledFrom([]int{2, 3, 1, 0, 6, 2 * maxPasses}).Draw(t, "terms"); count > 3 {
			depth = 1
		}
	}
	for range count {
		f.Terms = append(f.Terms, drawFilter(t, depth-1))
	}
	return f
}

func drawTerm(t *rapid.T) directory.Filter {
	f := directory.Filter{Attribute: rapid.SampledFrom([]string{
		"gidNumber", "cn", "uidNumber", "objectClass", "dnQualifier", "name", "sn",
		"untypedRare", "untypedAbsent", "userPassword", "gridinfoSource", "hasSubordinates",
	}).Draw(t, "attribute")}
	ops := []directory.Op{directory.Equal, directory.GreaterOrEqual, directory.LessOrEqual, directory.Substrings, directory.Present}
	values := slices.Concat(words, []string{"u1"})
	switch f.Attribute {
	case "gidNumber", "uidNumber":
		values = slices.Concat(integers, []string{"ten"})
	case "objectClass":
		ops, values = ops[:2], slices.Concat(classes, []string{"noSuchClass"})
	case "gridinfoSource":
		ops, values = ops[:1], []string{"a", "b", "c"}
	case "hasSubordinates":
		ops, values = ops[:1], []string{"TRUE", "FALSE"}
	}
	switch f.Op = rapid.SampledFrom(ops).Draw(t, "op"); f.Op {
	case directory.Present:
	case directory.Substrings:
		for _, at := range []schema.Position{schema.Initial, schema.Any, schema.Final} {
			if at == schema.Final && f.Parts == nil || rapid.Bool().Draw(t, "has part") {
				text := rapid.SampledFrom([]string{"aba", "ab", "ABC", "a", "prefix", "b", "longp"}).Draw(t, "part")
				f.Parts = append(f.Parts, directory.Part{At: at, Text: text})
			}
		}
	default:
		f.Value = rapid.SampledFrom(values).Draw(t, "value")
	}
	return f
}
