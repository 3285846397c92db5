package giis

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
)

// minSession keeps a child that ends each subscription at once from being asked
// without pause.
const minSession = 100 * time.Millisecond

// follow is the gris.Streamer of a mirror. It has a child that cannot be
// subscribed to polled instead.
func (c *Children) follow(ctx context.Context, m *member, out directory.Feed) error {
	for {
		soonest := time.After(minSession)
		sub := directory.Subscription{Query: c.queryFor(m), Cookie: m.cookie}
		f := &follower{member: m, out: out}
		err := m.client.Subscribe(ctx, &sub, grip.Heartbeat{Every: m.Period, Within: m.Deadline}, f)
		out.Discard()
		_, refused := errors.AsType[*directory.Error](err)
		mustReload := directory.ResultOf(err).Code == directory.SyncRefreshRequired
		if mustReload || refused && !f.caughtUp {
			m.cookie = ""
		}
		switch {
		case f.caughtUp && !errors.Is(err, os.ErrDeadlineExceeded), mustReload && sub.Cookie != "":
			// One broken connection is no reason to call the whole copy stale.
		case refused:
			return errors.ErrUnsupported
		default:
			return err
		}
		select {
		case <-soonest:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A follower is the grip.Receiver that applies a child's changes to its copy.
type follower struct {
	member   *member
	out      directory.Feed
	caughtUp bool
}

func (f *follower) Record(kind directory.ChangeKind, d *directory.Draft) error {
	edition := f.out.Edition()
	if !f.member.move(d, edition) {
		return nil
	}
	if kind != directory.Removed {
		return edition.Put(d)
	}
	if dn, err := directory.ParseDN(edition.Schema(), d.DN); err == nil {
		edition.Remove(dn)
	}
	return nil
}

func (f *follower) Checkpoint(c directory.Checkpoint) error {
	edition := f.out.Edition()
	for _, gap := range c.Gaps {
		edition.Missing(gap)
	}
	if c.Whole {
		if err := onlyGaps(edition); err != nil {
			return err
		}
	}
	if err := f.out.Commit(c.Whole); err != nil {
		f.caughtUp, f.member.cookie = false, ""
		return err
	}
	f.caughtUp, f.member.cookie = true, c.Cookie
	return nil
}
