package grip

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// oidWhoAmI is the heartbeat. Any server answers it at once, if only to refuse.
const oidWhoAmI = "1.3.6.1.4.1.4203.1.11.3"

const (
	subscriptionID = 1
	heartbeatID    = 2
)

// A Heartbeat is how a subscriber tells a quiet server from a lost one.
type Heartbeat struct {
	// Every is how often to ask, and Within how long an answer may take.
	Every, Within time.Duration
}

// A Receiver takes a subscription's entries as they came.
type Receiver interface {
	// Record takes one change. The draft is valid only during the call.
	Record(kind directory.ChangeKind, entry *directory.Draft) error
	Checkpoint(directory.Checkpoint) error
}

// Watch implements directory.Watchable. It ends when the connection does, and
// the last checkpoint's cookie lets another call carry on.
func (c *Client) Watch(ctx context.Context, sub *directory.Subscription, out directory.ChangeSink) error {
	beat := Heartbeat{Every: 10 * time.Second, Within: 20 * time.Second}
	return c.Subscribe(ctx, sub, beat, &changeBuilder{client: c, out: out, skipping: sub.ChangesOnly && sub.Cookie == ""})
}

// changeBuilder makes entries of what Subscribe receives.
type changeBuilder struct {
	client  *Client
	out     directory.ChangeSink
	builder directory.Builder
	batch   []directory.Change
	// skipping stands in for ChangesOnly, which RFC 4533 does not have.
	skipping bool
}

func (b *changeBuilder) Record(kind directory.ChangeKind, d *directory.Draft) error {
	if b.skipping {
		return nil
	}
	entry, err := b.builder.Build(b.client.schema, d)
	if err != nil {
		return err
	}
	if b.batch = append(b.batch, directory.Change{Kind: kind, Entry: entry}); len(b.batch) < clientBatch {
		return nil
	}
	return b.flush()
}

func (b *changeBuilder) flush() error {
	batch := b.batch
	if b.batch = b.batch[:0]; len(batch) == 0 {
		return nil
	}
	return b.out.Changes(batch)
}

func (b *changeBuilder) Checkpoint(c directory.Checkpoint) error {
	c.Whole, b.skipping = c.Whole && !b.skipping, false
	if err := b.flush(); err != nil {
		return err
	}
	return b.out.Checkpoint(c)
}

// Subscribe follows a query by RFC 4533, on a connection of its own, until ctx
// ends or something fails. If the server cannot do that, the error is a
// *directory.Error.
func (c *Client) Subscribe(ctx context.Context, sub *directory.Subscription, beat Heartbeat, out Receiver) error {
	socket, err := (&net.Dialer{Timeout: beat.Within}).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	beating, stop := context.WithCancel(ctx)
	var sender sync.WaitGroup
	defer sender.Wait()
	defer stop()
	context.AfterFunc(beating, func() { _ = socket.Close() })
	sender.Go(func() { keepAsking(beating, socket, subscribeRequest(sub), beat.Every) })

	session := syncSession{out: out, cookie: sub.Cookie, resumed: sub.Cookie != ""}
	silence := beat.Every + beat.Within
	for in := bufio.NewReaderSize(socket, 32<<10); err == nil; {
		_ = socket.SetReadDeadline(time.Now().Add(silence))
		var m message
		if m, err = readReply(in); err == nil && m.id == subscriptionID {
			err = session.receive(&m)
		} else if err == nil {
			session.unmarked++ // That the server is alive is news too.
		}
		if err == nil && (in.Buffered() == 0 || session.unmarked >= maxUnmarked) {
			err = session.mark()
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("no answer within %s: %w", silence, os.ErrDeadlineExceeded)
	}
	return err
}

// keepAsking sends the request and then heartbeats. A failed write needs no
// report, as the reader fails too.
func keepAsking(ctx context.Context, socket net.Conn, request []byte, every time.Duration) {
	heartbeat := appendMessage(nil, heartbeatID, extendedRequest, nil, func(dst []byte) []byte {
		return ber.AppendString(dst, tagRequestName, oidWhoAmI)
	})
	for next := request; ctx.Err() == nil; next = heartbeat {
		if _, err := socket.Write(next); err != nil {
			return
		}
		select {
		case <-time.After(every):
		case <-ctx.Done():
		}
	}
}

func subscribeRequest(sub *directory.Subscription) []byte {
	request := newControl(oidSync, func(dst []byte) []byte {
		if dst = ber.AppendInt(dst, ber.Enumerated, refreshAndPersist); sub.Cookie == "" {
			return dst
		}
		return ber.AppendString(dst, ber.OctetString, sub.Cookie)
	})
	request.critical = true
	controls := []control{request, chainControl(&sub.Query)}
	if t := sub.Threshold; t.Attribute != "" {
		controls = append(controls, control{oid: oidThreshold, critical: true, value: fmt.Sprintf("%s:%g", t.Attribute, t.Amount)})
	}
	return appendMessage(nil, subscriptionID, searchRequest, controls, func(dst []byte) []byte { return appendSearch(dst, &sub.Query) })
}
