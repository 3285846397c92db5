package summary

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/schema"
)

// retryLimit is the longest pause before a server that gave no summary is asked again.
const retryLimit = time.Minute

// A Holder has one server's summary, for as long as it may be trusted.
type Holder struct {
	held atomic.Pointer[held]
}

type held struct {
	*Summary
	lease lease.Lease
}

// MayMatch is true unless a trusted summary rules the filter out.
func (h *Holder) MayMatch(s *schema.Schema, f *directory.Filter) bool {
	current := h.held.Load()
	return current == nil || current.MayMatch(s, f) || current.lease.State(time.Now()) != lease.Valid
}

// Follow keeps asking for the summary until ctx ends. ask performs an extended
// operation, and fingerprint is that of the local schema.
func (h *Holder) Follow(ctx context.Context, fingerprint uint64, ask func(ctx context.Context, oid, request string) (string, error)) {
	name := rand.Text()
	lease.Renew(ctx, retryLimit, func() (bool, error) {
		defer h.held.Store(nil)
		for current := new(Summary); ; {
			// Asking with a version is what tells the server that the last is out of use.
			trust := lease.Grant(leaseTime, 0)
			limited, cancel := context.WithDeadline(ctx, trust.ValidTo)
			answer, err := ask(limited, OID, fmt.Sprintf("%s %d", name, current.Version))
			if cancel(); err == nil && (answer != "" || current.Bits == nil) {
				current, err = decode(answer)
			}
			switch {
			case err != nil:
				return false, err
			case current.Schema == fingerprint:
				h.held.Store(&held{current, trust})
			default:
				// It is of no use, but to stop asking would hold up the server's changes.
				h.held.Store(nil)
			}
		}
	})
}
