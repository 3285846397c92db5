// Package keymap maps strings to numbers without keeping the strings.
//
// A map keyed by slices of entries would make the collector visit every entry
// once more, in random order, which doubles the cost of a collection. This one
// holds no pointers: a key is 128 bits of seeded hash, and the chance that any two
// of a billion keys collide is below one in 10^20.
package keymap

import "hash/maphash"

// A Map is not safe for use during a change.
type Map struct {
	seeds   [2]maphash.Seed
	numbers map[[2]uint64]uint32
}

// New returns a Map with room for size keys.
func New(size int) *Map {
	return &Map{[2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, make(map[[2]uint64]uint32, size)}
}

func (m *Map) hash(key string) [2]uint64 {
	return [2]uint64{maphash.String(m.seeds[0], key), maphash.String(m.seeds[1], key)}
}

// Get returns a key's number, if it has one.
func (m *Map) Get(key string) (number uint32, found bool) {
	number, found = m.numbers[m.hash(key)]
	return number, found
}

// Set gives a key a number.
func (m *Map) Set(key string, number uint32) { m.numbers[m.hash(key)] = number }

// Delete removes a key.
func (m *Map) Delete(key string) { delete(m.numbers, m.hash(key)) }
