package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/node"
)

// findingsShown is how many findings of each source the table lists.
const findingsShown = 10

func statusCommand() *cobra.Command {
	var server remote
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show a server's sources, children, registrations and errors",
		Example: "  gridinfo status -H ldap://index.example.org:2135 -o json",
		Args:    cobra.NoArgs,
	}
	server.addFlags(command)
	format := addOutputFlag(command, "table", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return server.use(command.Context(), func(ctx context.Context, s session) error {
			status, err := node.FetchStatus(ctx, s.client)
			switch {
			case err != nil:
				return err
			case format.String() == "json":
				return printJSON(command.OutOrStdout(), status)
			}
			report := statusReport{Status: &status}
			report.write()
			_, err = report.text.WriteTo(command.OutOrStdout())
			return err
		})
	}
	return command
}

type statusReport struct {
	*node.Status
	text bytes.Buffer
}

func (r *statusReport) write() {
	fmt.Fprintf(&r.text, "gridinfo %s, up %s, %d entries\n", directory.Printable(r.Version), r.age(r.Started), r.Entries)
	if r.Index != "" {
		fmt.Fprintln(&r.text, directory.Printable(fmt.Sprintf("index %s, mode %s", r.Index, r.Mode)))
	}
	var sources, children, registrations [][]string
	for _, s := range r.Sources {
		sources = append(sources, []string{
			s.Name, string(s.State), strconv.Itoa(s.Entries), r.age(s.Refreshed),
			s.Took.Round(time.Millisecond).String(), strconv.Itoa(s.FindingCount), cmp.Or(s.Error, "-"),
		})
	}
	for _, c := range r.Children {
		children = append(children, []string{c.URL, c.Registration, r.age(c.Renewed), c.Mount, cmp.Or(c.Error, "-")})
	}
	for _, s := range r.Registrations {
		registrations = append(registrations, []string{s.Index, s.Suffix, r.age(s.Accepted), cmp.Or(s.Error, "-")})
	}
	r.section(sources, "SOURCE", "STATE", "ENTRIES", "AGE", "TOOK", "FINDINGS", "ERROR")
	r.section(children, "CHILD", "REGISTRATION", "AGE", "APPEARS AT", "ERROR")
	r.section(registrations, "REGISTERED WITH", "AS", "AGE", "ERROR")
	r.writeFindings()
}

func (r *statusReport) section(rows [][]string, heading ...string) {
	if len(rows) > 0 {
		r.text.WriteByte('\n')
	}
	printTable(&r.text, heading, rows)
}

func (r *statusReport) writeFindings() {
	for _, s := range r.Sources {
		if s.FindingCount+len(s.Gaps) > 0 {
			fmt.Fprintf(&r.text, "\n%s:\n", directory.Printable(s.Name))
		}
		for _, gap := range s.Gaps {
			fmt.Fprintf(&r.text, "  %s\n", gap)
		}
		for _, finding := range s.Findings[:min(len(s.Findings), findingsShown)] {
			fmt.Fprintf(&r.text, "  %s\n", finding)
		}
		if more := s.FindingCount - findingsShown; more > 0 {
			fmt.Fprintf(&r.text, "  and %d more; 'gridinfo check -H URL' lists them\n", more)
		}
	}
}

func (r *statusReport) age(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return r.Now.Sub(t).Round(time.Second).String()
}
