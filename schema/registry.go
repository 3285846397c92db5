package schema

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"
)

const (
	// MaxLearned is how many attributes, and how many classes, a Schema learns.
	MaxLearned = 20_000
	// MaxNameLength bounds a name, an OID or an attribute description, in bytes.
	MaxNameLength = 256

	maxDefined  = 1<<16 - 1 - MaxLearned // so that every ID fits
	bucketCount = 1 << 13
)

// A growingList has one writer at a time and readers that take no lock. An
// append writes only past the end of every slice that readers hold.
type growingList[T any] struct {
	items atomic.Pointer[[]T]
}

func (l *growingList[T]) all() []T {
	if items := l.items.Load(); items != nil {
		return slices.Clip(*items)
	}
	return nil
}

func (l *growingList[T]) add(item T) {
	var items []T
	if old := l.items.Load(); old != nil {
		items = *old
	}
	items = append(items, item)
	l.items.Store(&items)
}

// A registry finds attributes or classes by ID and by name in any case. It has
// one writer at a time. The hash table is its own because a Go map cannot be
// read while it grows, and copying one for each learned name is quadratic.
type registry[T any] struct {
	growingList[*T]
	noun    string
	spelled map[string]*T // defined names as written; fixed once shared
	seed    maphash.Seed
	buckets [bucketCount]atomic.Pointer[binding[T]]
	learned int
}

type binding[T any] struct {
	lowerName string
	item      *T
	next      *binding[T]
}

func (r *registry[T]) init(noun string) {
	r.noun, r.spelled, r.seed = noun, make(map[string]*T), maphash.MakeSeed()
}

func (r *registry[T]) find(name string) *T {
	if item := r.spelled[name]; item != nil {
		return item
	}
	return r.findInAnyCase(name)
}

func (r *registry[T]) findInAnyCase(name string) *T {
	if len(name) > MaxNameLength {
		return nil
	}
	var buf [MaxNameLength]byte
	return r.findLower(appendLower(buf[:0], name))
}

func (r *registry[T]) findLower(name []byte) *T {
	for b := r.bucket(name).Load(); b != nil; b = b.next {
		if b.lowerName == string(name) {
			return b.item
		}
	}
	return nil
}

func (r *registry[T]) bucket(lowerName []byte) *atomic.Pointer[binding[T]] {
	return &r.buckets[maphash.Bytes(r.seed, lowerName)%bucketCount]
}

func (r *registry[T]) nextID() ID { return ID(len(r.all())) }

// bind publishes a name. The item must be complete, and already in the list.
func (r *registry[T]) bind(name string, item *T) {
	var buf [MaxNameLength]byte
	lower := appendLower(buf[:0], name)
	head := r.bucket(lower)
	head.Store(&binding[T]{string(lower), item, head.Load()})
}

// define binds those names from a schema file that are still free.
func (r *registry[T]) define(names []string, item *T) {
	for _, name := range names {
		if r.find(name) == nil {
			r.spelled[name] = item
			r.bind(name, item)
		}
	}
}

// admit counts one more learned name, unless that passes a limit.
func (r *registry[T]) admit(name string) error {
	if len(name) > MaxNameLength {
		return fmt.Errorf("%s %.40q... is longer than %d bytes", r.noun, name, MaxNameLength)
	}
	if r.learned == MaxLearned {
		return fmt.Errorf("%s %q: the limit of %d names without a definition is reached; define it in a schema file", r.noun, name, MaxLearned)
	}
	r.learned++
	return nil
}
