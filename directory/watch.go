package directory

import "context"

// A Watchable tells of changes to the entries that match a query.
type Watchable interface {
	// Watch sends what matches, or with a cookie what has changed, then a
	// Checkpoint, and from then on every change, until ctx ends or out fails. A
	// subscriber that falls too far behind gets SyncRefreshRequired.
	Watch(ctx context.Context, sub *Subscription, out ChangeSink) error
}

// Watch subscribes to a Searcher, if it is Watchable.
func Watch(ctx context.Context, s Searcher, sub *Subscription, out ChangeSink) error {
	if watchable, can := s.(Watchable); can {
		return watchable.Watch(ctx, sub, out)
	}
	return Errorf(UnwillingToPerform, "these entries cannot be subscribed to")
}

// A Subscription is a query whose answer is followed as it changes. A change to
// none of the query's Attributes is left out.
type Subscription struct {
	Query
	// Cookie, from a Checkpoint of the same subscription, resumes it. A cookie
	// that is too old is as good as none, and so is any with a Threshold.
	Cookie string
	// ChangesOnly leaves out what matches at the start.
	ChangesOnly bool
	// Threshold, if set, leaves out the modifications that are too small.
	Threshold Threshold
}

// A Threshold passes a modification only once a number has moved by Amount from
// the value that the subscriber last had.
type Threshold struct {
	Attribute string
	Amount    float64
}

// ChangeKind says what a Change did to the answer.
type ChangeKind uint8

// An entry that starts or stops matching the filter is Added or Removed.
const (
	Added ChangeKind = iota
	Modified
	Removed
)

// String returns the kind in lower case.
func (k ChangeKind) String() string { return [...]string{"added", "modified", "removed"}[k] }

// A Change is an entry as it now is. Of a Removed one only the DN is certain.
type Change struct {
	Kind  ChangeKind
	Entry Entry
}

// A Checkpoint says that the subscriber is up to date.
type Checkpoint struct {
	Cookie string
	// Whole, which only the first can be, says that the entries sent so far are
	// all there are. A subscriber drops any others that it holds.
	Whole bool
	// Gaps is everything that the answer lacks at this point.
	Gaps []Gap
}

// A ChangeSink receives a subscription. Calls are serial.
type ChangeSink interface {
	// Changes takes a batch, in order. It may keep the entries but not the slice.
	Changes(batch []Change) error
	Checkpoint(Checkpoint) error
}

// A Feed is where a source that pushes sends its changes.
type Feed interface {
	// Edition returns the edition that collects the changes until the next Commit.
	Edition() *Edition
	// Lookup returns one of the source's entries as the changes so far leave it,
	// or the zero Entry. Before a stream's first Commit it sees only the edition.
	Lookup(dn DN) Entry
	// Commit publishes the edition: as the source's whole content, or as changes to
	// it. Its gaps replace the earlier ones. It fails with ErrNothingToChange if
	// there is no content to change.
	Commit(whole bool) error
	// Discard forgets the changes since the last Commit.
	Discard()
}

// ErrNothingToChange tells a source that pushes to start again with its whole
// content, because it was silent for so long that its entries are gone.
var ErrNothingToChange = Errorf(SyncRefreshRequired, "the entries that the changes apply to are gone")
