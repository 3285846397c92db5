package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

// identifiers returns everything that d can be looked up by.
func identifiers(d *rfc4512.Definition) []string {
	return append([]string{d.OID}, d.Names...)
}

// earlier returns the item that already has d's OID or one of its names, or
// nil if d is new and there is room for it.
func (r *registry[T]) earlier(d *rfc4512.Definition) (*T, error) {
	var earlier *T
	var earlierName string
	for _, name := range identifiers(d) {
		if len(name) > MaxNameLength {
			return nil, fmt.Errorf("a name or OID is longer than %d bytes", MaxNameLength)
		}
		item := r.find(name)
		if item == nil {
			continue
		}
		if earlier != nil && item != earlier {
			return nil, fmt.Errorf("conflicts with earlier definitions, in which %s and %s are different things", earlierName, name)
		}
		earlier, earlierName = item, name
	}
	if earlier == nil && len(r.all())-r.learned == maxDefined {
		return nil, fmt.Errorf("the limit of %d definitions is reached", maxDefined)
	}
	return earlier, nil
}

// sameIdentity reports whether d has the OID and a name of the earlier definition.
func sameIdentity(earlier, d *rfc4512.Definition) bool {
	return sharesName(earlier, d) && earlier.OID == d.OID
}

// isMDS reports whether d is another version of one of MDS-2's definitions.
func isMDS(earlier, d *rfc4512.Definition) bool {
	return sharesName(earlier, d) && strings.HasPrefix(earlier.Name(), "Mds")
}

func sharesName(earlier, d *rfc4512.Definition) bool {
	return earlier != nil && slices.ContainsFunc(identifiers(earlier), func(name string) bool {
		return strings.EqualFold(name, d.Name())
	})
}

func conflict(earlier *rfc4512.Definition) error {
	if earlier == nil {
		return errors.New("the name was learned from data; load schema files first")
	}
	return fmt.Errorf("conflicts with the earlier definition %v", earlier)
}
