package grip

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// Server-side sorting, RFC 2891.
const (
	tagSortRule    = ber.Context + 0
	tagSortReverse = ber.Context + 1

	maxSortKeys = 8
)

type sortKey struct {
	attribute *schema.Attribute
	rule      *schema.Rule
	reverse   bool
}

type sortKeys []sortKey

// decodeSort reads the sort control and adds its outcome to the reply. Keys
// that cannot be used fail the search only if the control is critical.
func (s *search) decodeSort(sch *schema.Schema) (sortKeys, error) {
	var keys sortKeys
	var problem error
	d := s.sort.open()
	for d.More() && problem == nil {
		after := d.Enter(ber.Sequence)
		name := d.String(ber.OctetString)
		rule, _ := d.Optional(tagSortRule)
		key := sortKey{reverse: d.Peek() == tagSortReverse && d.Bool(tagSortReverse)}
		d.Leave(after)
		problem = key.resolve(sch, name, rule)
		if len(keys) == maxSortKeys || slices.ContainsFunc(keys, func(k sortKey) bool { return k.attribute == key.attribute }) {
			problem = directory.Errorf(directory.UnwillingToPerform, "a sort may have %d keys at most, each on another attribute", maxSortKeys)
		}
		keys = append(keys, key)
	}
	if d.Err() != nil {
		return nil, malformed(d.Err()).err
	}
	result := directory.ResultOf(problem)
	s.reply.controls = append(s.reply.controls, newControl(oidSortResult, func(dst []byte) []byte {
		return ber.AppendInt(dst, ber.Enumerated, int64(result.Code))
	}))
	switch {
	case problem == nil:
		return keys, nil
	case s.sort.critical:
		return nil, &directory.Error{Code: directory.UnavailableCriticalExtension, Message: result.Message}
	}
	return nil, nil
}

func (k *sortKey) resolve(s *schema.Schema, name, rule string) error {
	if k.attribute = s.Attribute(name); k.attribute == nil || k.attribute.Secret {
		return directory.Errorf(directory.NoSuchAttribute, "there is no attribute %.100q to sort by", name)
	}
	if k.rule = k.attribute.Ordering; rule != "" {
		k.rule = s.Rule(rule)
	}
	if k.rule == nil || !k.rule.CanSort(k.attribute) {
		return directory.Errorf(directory.InappropriateMatching,
			"name an ordering rule that suits %[1]s, such as %[1]s:caseIgnoreOrderingMatch for text", k.attribute.Name)
	}
	return nil
}

// A sortValue is an entry's least value of a key. Its rank settles most
// comparisons, and is the highest there is when the entry has no value.
type sortValue struct {
	rank   uint64
	normal string
}

func (k *sortKey) valueOf(e directory.Entry) sortValue {
	least := sortValue{rank: math.MaxUint64}
	for _, id := range k.attribute.Family() {
		for value := range e.Lookup(id).Values() {
			if normal, valid := k.rule.Normalize(value); valid {
				rank, _ := k.rule.Rank(normal)
				if next := (sortValue{rank, normal}); k.compare(next, least) < 0 {
					least = next
				}
			}
		}
	}
	return least
}

func (k *sortKey) compare(a, b sortValue) int {
	if a.rank != b.rank || a.normal == b.normal {
		return cmp.Compare(a.rank, b.rank)
	}
	return k.rule.Compare(a.normal, b.normal)
}

func (keys sortKeys) sort(entries []directory.Entry) {
	if len(keys) == 0 {
		return
	}
	values, order := make([]sortValue, 0, len(entries)*len(keys)), make([]int, len(entries))
	for i, entry := range entries {
		order[i] = i
		for k := range keys {
			values = append(values, keys[k].valueOf(entry))
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		for k := range keys {
			if sign := keys[k].compare(values[a*len(keys)+k], values[b*len(keys)+k]); sign != 0 && keys[k].reverse {
				return -sign
			} else if sign != 0 {
				return sign
			}
		}
		return a - b
	})
	unsorted := slices.Clone(entries)
	for i, from := range order {
		entries[i] = unsorted[from]
	}
}
