package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/directory"
)

type searchFlags struct {
	remote
	base           string
	scope, format  *choice
	limit          int
	explain, watch bool
	threshold      string
}

func searchCommand() *cobra.Command {
	f := &searchFlags{scope: oneOf("sub", "base", "one", "children")}
	command := &cobra.Command{
		Use:   "search [FILTER] [ATTRIBUTE...]",
		Short: "Search a server",
		Example: `  gridinfo search '(Mds-Cpu-Total-count>=1)' Mds-Host-hn Mds-Cpu-Total-count -o table
  gridinfo search -b o=glue --explain '(&(objectClass=GLUE2Share)(GLUE2ComputingShareFreeSlots>=32))'
  gridinfo search --watch --threshold Mds-Memory-Ram-Total-freeMB:100 '(objectClass=MdsHost)'`,
		RunE: func(command *cobra.Command, args []string) error {
			q, err := f.query(args)
			if err != nil {
				return usageError{err}
			}
			if f.watch || f.threshold != "" {
				return f.watchAll(command, q)
			}
			return f.use(command.Context(), func(ctx context.Context, s session) error { return f.search(ctx, s, q, command) })
		},
	}
	f.addFlags(command)
	f.format = addOutputFlag(command, "ldif", "table", "json")
	flags := command.Flags()
	flags.StringVarP(&f.base, "base", "b", "", "start at this `DN` (default the URL's, else every suffix of the server)")
	flags.VarP(f.scope, "scope", "s", "how far beneath the base to look")
	flags.IntVarP(&f.limit, "limit", "z", 0, "stop after `N` entries")
	flags.BoolVar(&f.explain, "explain", false, "print how the server answers, instead of the entries")
	flags.BoolVarP(&f.watch, "watch", "w", false, "go on to print every change, until interrupted")
	flags.StringVar(&f.threshold, "threshold", "", "watch, and print a modification only when a number has moved: `ATTRIBUTE:AMOUNT`")
	return command
}

func (f *searchFlags) query(args []string) (*directory.Query, error) {
	scopes := []directory.Scope{directory.ScopeSubtree, directory.ScopeBase, directory.ScopeOne, directory.ScopeChildren}
	q := &directory.Query{Scope: scopes[f.scope.chosen], SizeLimit: f.limit, Attributes: args}
	looksLikeFilter := func(arg string) bool { return strings.ContainsAny(arg, "(=)") }
	var err error
	if len(args) > 0 && looksLikeFilter(args[0]) {
		q.Attributes = args[1:]
		q.Filter, err = directory.ParseFilter(args[0])
	}
	if err == nil && slices.ContainsFunc(q.Attributes, looksLikeFilter) {
		err = errors.New("give one filter, before the attributes; join terms as (&(a=1)(b=2))")
	}
	if err == nil && f.limit < 0 {
		err = errors.New("--limit cannot be negative")
	}
	return q, err
}

func (f *searchFlags) search(ctx context.Context, s session, q *directory.Query, command *cobra.Command) error {
	bases, err := s.bases(ctx, cmp.Or(f.base, s.url.DN), q.Scope)
	if err != nil {
		return err
	}
	out := newPrinter(f.format.String(), command)
	if f.explain {
		out.entries = &planFormat{}
		q.Attributes, q.Explain = []string{"1.1"}, func(line string) { out.write([]byte(directory.Printable(line) + "\n")) }
	}
	for i := 0; err == nil && i < len(bases); i++ {
		if q.Base = bases[i]; f.limit > 0 {
			q.SizeLimit = f.limit - out.count
		}
		if f.limit == 0 || q.SizeLimit > 0 {
			err = s.client.Search(ctx, q, out)
		}
	}
	return errors.Join(out.close(), f.interpret(err, q, out))
}

// interpret turns the results that call for advice into plain words.
func (f *searchFlags) interpret(err error, q *directory.Query, out *printer) error {
	switch result := directory.ResultOf(err); {
	case result.Code == directory.SizeLimitExceeded && f.limit > 0 && out.count == f.limit:
		out.warn(fmt.Sprintf("stopped at the limit of %d entries", f.limit))
		return nil
	case result.Code == directory.Referral:
		return fmt.Errorf("the server refers to %s", directory.Printable(strings.Join(result.Referrals, " or ")))
	case result.Code == directory.NoSuchObject && result.MatchedDN != "":
		return fmt.Errorf("there is no entry %s; the nearest is %s", q.Base, directory.Printable(result.MatchedDN))
	case result.Code == directory.NoSuchObject:
		return fmt.Errorf("there is no entry %s", q.Base)
	}
	return err
}

// bases returns the base given or, for a search beneath none, the server's
// suffixes.
func (s session) bases(ctx context.Context, given string, scope directory.Scope) ([]directory.DN, error) {
	names := []string{given}
	if given == "" && scope != directory.ScopeBase {
		var rootDSE directory.Answer
		if err := s.client.Search(ctx, &directory.Query{Attributes: []string{"namingContexts"}}, &rootDSE); err != nil {
			return nil, err
		}
		names = nil
		for _, entry := range rootDSE.Found {
			names = append(names, entry.Values("namingContexts")...)
		}
	}
	bases := make([]directory.DN, len(names))
	for i, name := range names {
		var err error
		if bases[i], err = directory.ParseDN(s.schema, name); err != nil {
			return nil, usageError{fmt.Errorf("the base: %w", err)}
		}
	}
	return bases, nil
}
