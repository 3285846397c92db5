package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/grip"
)

const reconnectPause = time.Second

// watchAll follows the query under each base, until the command is interrupted.
func (f *searchFlags) watchAll(command *cobra.Command, q *directory.Query) (err error) {
	sub := directory.Subscription{Query: *q}
	if f.threshold != "" {
		sub.Threshold, err = grip.ParseThreshold(f.threshold)
	}
	if err == nil && (f.explain || f.limit > 0) {
		err = errors.New("--watch goes with neither --explain nor --limit")
	}
	if err != nil {
		return usageError{err}
	}
	return f.use(command.Context(), func(limited context.Context, s session) error {
		bases, err := s.bases(limited, cmp.Or(f.base, s.url.DN), q.Scope)
		if err != nil {
			return err
		}
		// The default time limit is for the first answer, and one that is given for the whole watch.
		ctx := command.Context()
		if command.Flags().Changed("timeout") {
			ctx = limited
		}
		group, watching := errgroup.WithContext(ctx)
		screen := &watchScreen{printer: newPrinter("ldif", command), format: f.format.String()}
		for _, base := range bases {
			w := &watcher{screen: screen, client: s.client, sub: sub, shown: map[string]directory.Entry{}}
			w.sub.Base = base
			group.Go(func() error { return w.run(watching) })
		}
		if err := group.Wait(); ctx.Err() == nil {
			return f.interpret(err, &directory.Query{Base: bases[0]}, screen.printer)
		}
		return nil
	})
}

// A watcher is the directory.ChangeSink of one base. It knows what it has shown,
// so that after a reconnection it prints only the differences.
type watcher struct {
	screen *watchScreen
	client *grip.Client
	sub    directory.Subscription

	shown map[string]directory.Entry
	// unconfirmed holds what was shown before this connection and has not come since.
	unconfirmed map[string]directory.Entry
	gaps        []directory.Gap
	// started says that there has been a checkpoint, and connected that the present
	// connection has had one.
	started, connected bool
}

func (w *watcher) run(ctx context.Context) error {
	for {
		w.unconfirmed, w.connected = maps.Clone(w.shown), false
		err := w.client.Watch(ctx, &w.sub, w)
		if !w.started || ctx.Err() != nil || errors.Is(err, errScreen) {
			return err
		}
		if directory.ResultOf(err).Code == directory.SyncRefreshRequired {
			w.sub.Cookie = ""
		}
		if w.connected {
			w.screen.warn(fmt.Sprintf("lost the server, and will keep trying: %s", err))
		}
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
		}
	}
}

func (w *watcher) Changes(batch []directory.Change) error {
	var news []directory.Change
	for _, change := range batch {
		key := change.Entry.DN().Key()
		before, wasShown := w.shown[key]
		delete(w.unconfirmed, key)
		switch w.shown[key] = change.Entry; {
		case change.Kind == directory.Removed:
			delete(w.shown, key)
		case before == change.Entry && !w.connected:
			continue
		case wasShown:
			change.Kind = directory.Modified
		}
		news = append(news, change)
	}
	return w.screen.show(news)
}

func (w *watcher) Checkpoint(c directory.Checkpoint) error {
	var gone []directory.Change
	for _, key := range slices.Sorted(maps.Keys(w.unconfirmed)) {
		if c.Whole {
			gone = append(gone, directory.Change{Kind: directory.Removed, Entry: w.unconfirmed[key]})
		}
	}
	for _, gap := range c.Gaps {
		if !slices.Contains(w.gaps, gap) {
			w.screen.warn(gap.String())
		}
	}
	w.sub.Cookie, w.gaps, w.unconfirmed, w.started, w.connected = c.Cookie, c.Gaps, nil, true, true
	return w.Changes(gone)
}

var errScreen = errors.New("cannot print")

// A watchScreen prints the changes of all watchers.
type watchScreen struct {
	*printer
	format string
	mu     sync.Mutex
}

func (s *watchScreen) show(changes []directory.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, change := range changes {
		s.write(appendChange(s.out.AvailableBuffer(), change, s.format))
	}
	if err := s.out.Flush(); err != nil {
		return fmt.Errorf("%w: %w", errScreen, err)
	}
	return nil
}

// appendChange gives LDIF that --stream can read back, a line of JSON, or a line
// for people.
func appendChange(dst []byte, c directory.Change, format string) []byte {
	dn := c.Entry.DN().String()
	switch {
	case format == "json":
		return append(appendJSON(dst, c.Entry, c.Kind.String()), '\n')
	case format == "ldif" && c.Kind == directory.Removed:
		return append(ldif.AppendLine(append(dst, "# removed\n"...), "dn", dn), "changetype: delete\n\n"...)
	case format == "ldif":
		return ldif.AppendEntry(fmt.Appendf(dst, "# %s\n", c.Kind), c.Entry)
	}
	dst = fmt.Appendf(dst, "%s  %-8s  %s", time.Now().Format(time.TimeOnly), c.Kind, directory.Printable(dn))
	for a := range c.Entry.Attributes() {
		dst = fmt.Appendf(dst, "  %s=%s", a.Name(), directory.Printable(strings.Join(slices.Collect(a.Values()), ",")))
	}
	return append(dst, '\n')
}
