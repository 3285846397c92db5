package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/node"
	"github.com/gridinfo/gridinfo/schema"
)

// remote holds the flags of a command that talks to a server.
type remote struct {
	url     string
	timeout time.Duration
}

func (r *remote) addFlags(command *cobra.Command) {
	command.Flags().StringVarP(&r.url, "url", "H", "ldap://"+node.DefaultListen, "ask the server at this `URL`")
	command.Flags().DurationVar(&r.timeout, "timeout", 2*time.Minute, "give up after this long")
}

// A session is a command's use of a server.
type session struct {
	schema *schema.Schema
	client *grip.Client
	url    grip.URL
}

// use runs ask against the server, and words its failures for people.
func (r *remote) use(ctx context.Context, ask func(context.Context, session) error) error {
	url, err := grip.ParseURL(r.url)
	if err != nil {
		return usageError{err}
	}
	s := session{schema: schema.New(), url: url}
	s.client = grip.NewClient(s.schema, url.Address())
	defer s.client.Close()
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	switch err := ask(ctx, s); {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("nothing listens on %s; start 'gridinfo serve', or name the server with -H", url.Address())
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s gave no full answer within %s; --timeout allows longer", url.Address(), r.timeout)
	default:
		return err
	}
}

// A choice is a flag that takes one of a few words. The first is the default.
type choice struct {
	words  []string
	chosen int
}

func oneOf(words ...string) *choice { return &choice{words: words} }

func (c *choice) Type() string   { return strings.Join(c.words, "|") }
func (c *choice) String() string { return c.words[c.chosen] }

func (c *choice) Set(word string) error {
	i := slices.Index(c.words, strings.ToLower(word))
	if i < 0 {
		return errors.New("choose one of " + strings.Join(c.words, ", "))
	}
	c.chosen = i
	return nil
}

func addOutputFlag(command *cobra.Command, formats ...string) *choice {
	format := oneOf(formats...)
	command.Flags().VarP(format, "output", "o", "print in this format")
	return format
}
