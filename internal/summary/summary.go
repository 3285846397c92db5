// Package summary lets an index skip the children that cannot match a search.
//
// A Summary is a Bloom filter of a server's attributes, classes and values. It
// may say that something is there when it is not, and never the reverse. That
// holds over time too: a Keeper publishes no entry that a summary in someone's
// hands denies, until they have a newer one or their lease on it has ended.
package summary

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	// bitsPerKey and probes give one false match in a thousand lookups, so that an
	// OR of many identifiers still prunes.
	bitsPerKey = 16
	probes     = 6
	// maxBytes bounds a summary. A fuller one only matches more often.
	maxBytes = 1 << 20
)

// A Summary says what a server cannot have. It never changes.
type Summary struct {
	Version uint64
	// Schema is a fingerprint of the schema that gave the values their normal forms.
	Schema uint64
	// Unstable holds the attributes, in lower case, of which it says nothing.
	Unstable []string
	Bits     []byte
}

// Fingerprint returns what two schemas share if they compare values alike.
func Fingerprint(s *schema.Schema) uint64 {
	definitions := s.Subschema()
	return xxhash.Sum64String(strings.Join(slices.Concat(definitions.AttributeTypes, definitions.ObjectClasses), ""))
}

// A key stands for an attribute with a value, or with "" for its presence.
func key(attribute, value string) uint64 {
	return xxhash.Sum64String(value) ^ xxhash.Sum64String(attribute)*0x9e3779b97f4a7c15
}

func (s *Summary) has(key uint64) bool {
	for i := range uint64(probes) {
		if bit := s.bit(key, i); s.Bits[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

func (s *Summary) bit(key, probe uint64) uint64 {
	return (key&0xffffffff + probe*(key>>32|1)) % uint64(8*len(s.Bits))
}

func build(sch *schema.Schema, entries []directory.Entry) *Summary {
	var keys []uint64
	eachKey(sch, entries, func(_ string, key uint64) { keys = append(keys, key) })
	slices.Sort(keys)
	keys = slices.Compact(keys)
	s := &Summary{Bits: make([]byte, min(len(keys)*bitsPerKey/8+64, maxBytes))}
	for _, key := range keys {
		for i := range uint64(probes) {
			bit := s.bit(key, i)
			s.Bits[bit/8] |= 1 << (bit % 8)
		}
	}
	return s
}

// listsValues is false for numbers and times, which move too much to be worth it.
func listsValues(kind *schema.Attribute) bool {
	return kind.Equality != nil && strings.HasPrefix(kind.Equality.Name, "case")
}

// eachKey visits the keys of the entries, and of the parents that a store may
// make up for them.
func eachKey(s *schema.Schema, entries []directory.Entry, visit func(attribute string, key uint64)) {
	var builder directory.Builder
	names, parents := map[*schema.Attribute]string{}, map[string]bool{"": true}
	visitEntry := func(e directory.Entry) {
		for a := range e.Attributes() {
			// A term on a supertype matches this attribute too.
			for kind := s.AttributeByID(a.ID); kind != nil && !kind.Secret && !kind.Operational; kind = kind.Sup {
				if names[kind] == "" {
					names[kind] = strings.ToLower(kind.Name)
				}
				visitAttribute(s, kind, names[kind], a, visit)
			}
		}
	}
	for _, entry := range entries {
		visitEntry(entry)
		for dn := entry.DN().Parent(); !parents[dn.Key()]; dn = dn.Parent() {
			parents[dn.Key()] = true
			visitEntry(builder.Container(s, dn))
		}
	}
}

func visitAttribute(s *schema.Schema, kind *schema.Attribute, name string, a directory.Attribute, visit func(string, uint64)) {
	visit(name, key(name, ""))
	for value := range a.Values() {
		if class := s.Class(value); kind == s.ObjectClass && class != nil {
			for _, ancestor := range class.Lineage {
				visit(name, key(name, strings.ToLower(ancestor.Name)))
			}
		} else if listsValues(kind) {
			normal, _ := kind.Equality.Normalize(value)
			visit(name, key(name, normal))
		}
	}
}

// MayMatch reports whether any entry of the server could match the filter.
func (s *Summary) MayMatch(sch *schema.Schema, f *directory.Filter) bool {
	switch f.Op {
	case directory.And, directory.Or:
		decisive := f.Op == directory.Or
		for i := range f.Terms {
			if s.MayMatch(sch, &f.Terms[i]) == decisive {
				return decisive
			}
		}
		return !decisive
	case directory.Not, directory.Extensible:
		return true
	default:
		return s.mayMatchTerm(sch, f)
	}
}

func (s *Summary) mayMatchTerm(sch *schema.Schema, f *directory.Filter) bool {
	// An attribute or class unknown here may be an untyped one at the server.
	kind, name, rule := sch.Attribute(f.Attribute), strings.ToLower(f.Attribute), sch.Rule("caseIgnoreMatch")
	if kind != nil {
		name, rule = strings.ToLower(kind.Name), kind.Equality
	}
	switch {
	case kind != nil && (kind.Secret || kind.Operational), strings.Contains(name, ";"), slices.Contains(s.Unstable, name):
		return true
	case f.Op != directory.Equal:
	case kind == sch.ObjectClass:
		if class := sch.Class(f.Value); class != nil {
			return s.has(key(name, strings.ToLower(class.Name)))
		}
		return s.has(key(name, strings.ToLower(strings.TrimSpace(f.Value))))
	case kind == nil || listsValues(kind):
		normal, _ := rule.Normalize(f.Value)
		return s.has(key(name, normal))
	}
	return s.has(key(name, ""))
}

// encode gives two numbers, the unstable attributes, a line break, and the bits.
func (s *Summary) encode() string {
	head := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.Version), s.Schema)
	return string(head) + strings.Join(s.Unstable, " ") + "\n" + string(s.Bits)
}

func decode(encoded string) (*Summary, error) {
	const headSize = 16
	names, bits, _ := strings.Cut(encoded[min(len(encoded), headSize):], "\n")
	if bits == "" || len(bits) > maxBytes {
		return nil, errors.New("the summary is malformed")
	}
	head := []byte(encoded[:headSize])
	return &Summary{
		Version: binary.BigEndian.Uint64(head), Schema: binary.BigEndian.Uint64(head[8:]),
		Unstable: strings.Fields(names), Bits: []byte(bits),
	}, nil
}
