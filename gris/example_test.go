package gris_test

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/schema"
)

// A provider is a function that adds entries. The GRIS runs it when a search
// needs it, and keeps its output for the TTL.
func ExampleProviderFunc() {
	printers := func(_ context.Context, out *directory.Edition) error {
		draft := directory.Draft{DN: "cn=laser,ou=printers,o=grid"}
		draft.Add("objectClass", "device")
		draft.Add("cn", "laser")
		draft.Add("description", "3 jobs waiting")
		return out.Add(&draft)
	}
	g := gris.New(gris.Options{Schema: schema.New(), Logger: slog.New(slog.DiscardHandler)})
	defer g.Close()
	g.Add(gris.SourceOptions{Name: "printers", Provider: gris.ProviderFunc(printers), TTL: 30 * time.Second})

	base, _ := directory.ParseDN(g.Schema(), "ou=printers,o=grid")
	var answer directory.Answer
	if err := g.Search(context.Background(), &directory.Query{Base: base, Scope: directory.ScopeOne}, &answer); err != nil {
		fmt.Println(err)
	}
	for _, entry := range answer.Found {
		fmt.Println(entry.DN(), "has", entry.Value("description"))
	}
	// Output: cn=laser,ou=printers,o=grid has 3 jobs waiting
}

// A streamer commits its whole content once, and then each change as it happens.
func ExampleStreamerFunc() {
	states := make(chan string)
	printer := func(ctx context.Context, out directory.Feed) error {
		for state, whole := "idle", true; ; whole = false {
			draft := directory.Draft{DN: "cn=laser,o=grid"}
			draft.Add("objectClass", "device")
			draft.Add("cn", "laser")
			draft.Add("description", state)
			if err := out.Edition().Put(&draft); err != nil {
				return err
			}
			if err := out.Commit(whole); err != nil {
				return err
			}
			select {
			case state = <-states:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	g := gris.New(gris.Options{Schema: schema.New(), Logger: slog.New(slog.DiscardHandler)})
	defer g.Close()
	g.Add(gris.SourceOptions{Name: "printer", Streamer: gris.StreamerFunc(printer)})

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	base, _ := directory.ParseDN(g.Schema(), "cn=laser,o=grid")
	changes := make(changeChannel)
	go func() { _ = g.Watch(ctx, &directory.Subscription{Query: directory.Query{Base: base}}, changes) }()
	fmt.Println(<-changes)
	states <- "printing"
	fmt.Println(<-changes)
	// Output:
	// added idle
	// modified printing
}

type changeChannel chan string

func (c changeChannel) Changes(batch []directory.Change) error {
	for _, change := range batch {
		c <- fmt.Sprint(change.Kind, " ", change.Entry.Value("description"))
	}
	return nil
}

func (changeChannel) Checkpoint(directory.Checkpoint) error { return nil }
