package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/gluecheck"
	"github.com/gridinfo/gridinfo/node"
	"github.com/gridinfo/gridinfo/providers/ldiffile"
	"github.com/gridinfo/gridinfo/schema"
)

type checkFlags struct {
	remote
	config, bdiiConf string
	schemas          []string
}

func checkCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Report the faults in LDIF files, in a configuration's sources or on a server",
		Long: `Report what a server would find wrong with the data, and also foreign keys that
lead nowhere, absent parents and IDs that are under two sites. Files are checked
together, and "-" is standard input. A configuration's providers are run, and its
children copied, once. It exits with 1 if there is anything to report.`,
		Example: `  gridinfo check site.ldif services.ldif
  ./provider.sh | gridinfo check -
  gridinfo check --bdii-conf /etc/bdii/bdii.conf
  gridinfo check -H ldap://127.0.0.1:2170 -o json`,
	}
	f.addFlags(command)
	format := addOutputFlag(command, "table", "json")
	command.Flags().StringVar(&f.config, "config", "", "check the sources of this YAML `FILE`")
	command.Flags().StringVar(&f.bdiiConf, "bdii-conf", "", "check the sources of this bdii.conf `FILE`")
	command.Flags().StringArrayVar(&f.schemas, "schema", nil, "load more schema from an OpenLDAP schema `FILE`; repeatable")
	command.RunE = func(command *cobra.Command, files []string) error {
		report, err := f.check(command, files)
		if err == nil {
			err = report.print(command.OutOrStdout(), format.String())
		}
		if err == nil && len(report.Findings) > 0 {
			return errNegative
		}
		return err
	}
	return command
}

func (f *checkFlags) check(command *cobra.Command, files []string) (report *checkReport, err error) {
	switch local := len(files) > 0 || f.config != "" || f.bdiiConf != ""; {
	case local == command.Flags().Changed("url"):
		return nil, usageError{errors.New("name files or a configuration to check, or else a server with -H")}
	case local:
		return f.checkLocal(command, files)
	}
	err = f.use(command.Context(), func(ctx context.Context, s session) error {
		bases, err := s.bases(ctx, s.url.DN, directory.ScopeSubtree)
		if err == nil {
			report, err = survey(ctx, s.schema, s.client, bases, func() (node.Status, error) { return node.FetchStatus(ctx, s.client) })
		}
		return err
	})
	return report, err
}

func (f *checkFlags) checkLocal(command *cobra.Command, files []string) (report *checkReport, err error) {
	options := node.Options{Logger: slog.New(slog.DiscardHandler)}
	for i, file := range files {
		switch extension := filepath.Ext(file); {
		case f.config == "" && (extension == ".yaml" || extension == ".yml"):
			f.config = file
		case f.bdiiConf == "" && filepath.Base(file) == "bdii.conf":
			f.bdiiConf = file
		default:
			source := gris.SourceOptions{Name: file, Rank: int64(i + 1), Timeout: f.timeout, TTL: time.Hour}
			source.Provider = readOnce(file, command.InOrStdin())
			options.Sources = append(options.Sources, source)
		}
	}
	var config node.Config
	if f.config != "" {
		if config, err = node.ReadConfig(f.config); err != nil {
			return nil, err
		}
	}
	if config.Schema = append(config.Schema, f.schemas...); f.bdiiConf != "" {
		config.BDIIConf = f.bdiiConf
	}
	ctx, cancel := context.WithTimeout(command.Context(), f.timeout)
	defer cancel()
	err = inspect(ctx, config, options, func(n *node.Node, bases []directory.DN) (err error) {
		report, err = survey(ctx, n.Schema(), n, bases, func() (node.Status, error) { return n.Status(), nil })
		return err
	})
	return report, err
}

// inspect runs a configuration's sources once and lets look see the outcome.
func inspect(ctx context.Context, config node.Config, options node.Options, look func(*node.Node, []directory.DN) error) error {
	if err := leaveRootForBDII(config.BDIIConf); err != nil {
		return err
	}
	n, err := node.Inspect(ctx, config, options)
	if err != nil {
		return err
	}
	bases, err := n.Suffixes(ctx)
	if err == nil {
		err = look(n, bases)
	}
	return errors.Join(err, n.Shutdown(ctx))
}

// readOnce reads a file, a pipe or a folder, without watching it.
func readOnce(path string, stdin io.Reader) gris.ProviderFunc {
	return func(ctx context.Context, out *directory.Edition) error {
		if path == "-" {
			return ldif.Publish(out, stdin, path)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return ldiffile.New(path).Provide(ctx, out)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return ldif.Publish(out, file, path)
	}
}

type checkReport struct {
	Entries  int              `json:"entries"`
	Findings []sourcedFinding `json:"findings"`
}

type sourcedFinding struct {
	Source string `json:"source"`
	directory.Finding
}

// survey reads every entry first, which wakes the providers, and then the status.
func survey(
	ctx context.Context, s *schema.Schema, from directory.Searcher, bases []directory.DN, status func() (node.Status, error),
) (*checkReport, error) {
	var all directory.Answer
	for _, base := range bases {
		q := directory.Query{Base: base, Scope: directory.ScopeSubtree, Attributes: []string{"*", "gridinfoSource"}}
		if err := from.Search(ctx, &q, &all); err != nil {
			return nil, err
		}
	}
	report := &checkReport{Entries: len(all.Found), Findings: []sourcedFinding{}}
	// A server that is not gridinfo has no status, but its entries can be checked.
	current, err := status()
	if err != nil && directory.ResultOf(err).Code != directory.ProtocolError {
		return nil, err
	}
	for _, source := range current.Sources {
		report.addSource(&source)
	}
	for _, gap := range all.Gaps {
		report.addFailure(gap.Source, gap.Reason)
	}
	gluecheck.Check(s, all.Found, func(entry directory.Entry, attribute, cause string) {
		report.add(entry.Value("gridinfoSource"), directory.Finding{DN: entry.DN().String(), Attribute: attribute, Cause: cause})
	})
	return report, nil
}

func (r *checkReport) add(source string, f directory.Finding) {
	r.Findings = append(r.Findings, sourcedFinding{source, f})
}

func (r *checkReport) addFailure(source, reason string) {
	failure := sourcedFinding{source, directory.Finding{Cause: reason}}
	if !slices.Contains(r.Findings, failure) {
		r.Findings = append(r.Findings, failure)
	}
}

func (r *checkReport) addSource(source *gris.Status) {
	if source.Error != "" {
		r.addFailure(source.Name, source.Error)
	}
	for _, finding := range source.Findings {
		r.add(source.Name, finding)
	}
	if unlisted := source.FindingCount - len(source.Findings); unlisted > 0 {
		r.add(source.Name, directory.Finding{Cause: fmt.Sprintf("%d more findings, which checking the source's output lists", unlisted)})
	}
}

func (r *checkReport) print(to io.Writer, format string) error {
	if format == "json" {
		return printJSON(to, r)
	}
	var text bytes.Buffer
	for _, f := range r.Findings {
		if f.File == "" {
			f.File = f.Source
		}
		fmt.Fprintln(&text, f.Finding)
	}
	fmt.Fprintf(&text, "entries: %d, findings: %d\n", r.Entries, len(r.Findings))
	_, err := text.WriteTo(to)
	return err
}
