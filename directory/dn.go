package directory

import (
	"iter"
	"strings"

	"github.com/google/uuid"

	"github.com/gridinfo/gridinfo/schema"
)

// A DN is a distinguished name (RFC 4514). The zero DN is the root.
type DN struct {
	// In both forms a bare comma always separates two RDNs.
	text, key string
}

// ParseDN reads a DN in any legal spelling.
func ParseDN(s *schema.Schema, dn string) (DN, error) {
	text, key, err := s.CanonicalDN(dn)
	return DN{text, key}, err
}

// String returns the DN with the schema's spelling of its attribute types.
func (d DN) String() string { return d.text }

// Key returns a form that is the same for all DNs that name one entry.
func (d DN) Key() string { return d.key }

// IsRoot reports whether d is the empty DN.
func (d DN) IsRoot() bool { return d.key == "" }

// Equal reports whether two DNs name the same entry.
func (d DN) Equal(other DN) bool { return d.key == other.key }

// Depth is the number of RDNs.
func (d DN) Depth() int {
	if d.IsRoot() {
		return 0
	}
	return strings.Count(d.key, ",") + 1
}

// Parent returns d without its first RDN.
func (d DN) Parent() DN {
	_, text, _ := strings.Cut(d.text, ",")
	_, key, _ := strings.Cut(d.key, ",")
	return DN{text, key}
}

// RDN returns the first RDN alone.
func (d DN) RDN() DN {
	text, _, _ := strings.Cut(d.text, ",")
	key, _, _ := strings.Cut(d.key, ",")
	return DN{text, key}
}

// Within reports whether d is ancestor or lies beneath it.
func (d DN) Within(ancestor DN) bool {
	head, found := strings.CutSuffix(d.key, ancestor.key)
	return found && (head == "" || ancestor.IsRoot() || head[len(head)-1] == ',')
}

// Under returns d followed by suffix.
func (d DN) Under(suffix DN) DN {
	switch {
	case d.IsRoot():
		return suffix
	case suffix.IsRoot():
		return d
	}
	return DN{d.text + "," + suffix.text, d.key + "," + suffix.key}
}

// Move returns d with its suffix from replaced by to. It reports false when d
// is not within from.
func (d DN) Move(from, to DN) (DN, bool) {
	if !d.Within(from) {
		return DN{}, false
	}
	tail := d
	for len(tail.key) > len(from.key) {
		tail = tail.Parent()
	}
	head := DN{
		strings.TrimSuffix(d.text[:len(d.text)-len(tail.text)], ","),
		strings.TrimSuffix(d.key[:len(d.key)-len(tail.key)], ","),
	}
	return head.Under(to), true
}

// UUID returns the entryUUID of the entry that d names. It depends on the DN
// alone, so it outlives refreshes and restarts.
func (d DN) UUID() uuid.UUID { return uuid.NewSHA1(uuid.NameSpaceX500, []byte(d.key)) }

// Pairs yields the attribute type and the unescaped value of every part of
// every RDN.
func (d DN) Pairs() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rdn := range strings.SplitSeq(d.text, ",") {
			for pair := range strings.SplitSeq(rdn, "+") {
				name, value, found := strings.Cut(pair, "=")
				if found && !yield(name, schema.UnescapeDNValue(value)) {
					return
				}
			}
		}
	}
}
