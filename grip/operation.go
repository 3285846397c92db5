package grip

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errAbandoned = errors.New("the client abandoned the request")

// An operation is one request in progress, and its own context.
//
// It starts out short, running on the connection's reader with nothing set up
// to cancel it. Code that is about to wait or to work at length consults its
// context, and the first use of the context makes the operation long: another
// goroutine takes over the reading, so that later requests run beside this one
// and can abandon it.
type operation struct {
	conn      *conn
	request   message
	timeLimit time.Duration
	// out holds replies that are not written yet.
	out []byte

	mu sync.Mutex
	// ctx and cancel are set once the operation is long.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	finished bool
}

// Deadline implements context.Context.
func (op *operation) Deadline() (time.Time, bool) { return op.lengthen().Deadline() }

// Done implements context.Context.
func (op *operation) Done() <-chan struct{} { return op.lengthen().Done() }

// Err implements context.Context.
func (op *operation) Err() error { return op.lengthen().Err() }

// Value implements context.Context.
func (op *operation) Value(key any) any { return op.lengthen().Value(key) }

func (op *operation) lengthen() context.Context {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ctx != nil {
		return op.ctx
	}
	op.ctx, op.cancel = context.WithCancelCause(context.Background())
	if op.finished {
		op.cancel(nil)
		return op.ctx
	}
	if op.timeLimit > 0 {
		limited, stop := context.WithTimeout(op.ctx, op.timeLimit)
		context.AfterFunc(op.ctx, stop)
		op.ctx = limited
	}
	op.conn.relieve(op)
	return op.ctx
}

// untilShutdown returns a context for a request that waits for news, and so would
// hold up a graceful shutdown.
func (op *operation) untilShutdown() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(op)
	release := context.AfterFunc(op.conn.server.stopping, cancel)
	return ctx, func() {
		release()
		cancel()
	}
}

func (op *operation) state() (long, abandoned bool) {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.ctx != nil, op.ctx != nil && errors.Is(context.Cause(op.ctx), errAbandoned)
}

func (op *operation) finish() (wasLong bool) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.finished = true; op.ctx != nil {
		op.cancel(nil)
	}
	return op.ctx != nil
}

// flush writes the replies so far, unless nobody wants them any more.
func (op *operation) flush() error {
	replies := op.out
	op.out = op.out[:0]
	long, abandoned := op.state()
	if abandoned || len(replies) == 0 {
		return nil
	}
	return op.conn.write(replies, long)
}
