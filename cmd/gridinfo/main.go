// Command gridinfo is a grid information service that speaks LDAP.
//
// Results go to standard output, and logs and warnings to standard error. It
// exits with 0 for success, 1 for a failure or a negative answer, and 2 for
// wrong usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/node"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// A usageError is a command line that cannot be right.
type usageError struct{ error }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	// Whatever fails before a command starts is cobra refusing the command line.
	started := false
	root := &cobra.Command{
		Use:              "gridinfo",
		Short:            "A grid information service that speaks LDAP",
		Version:          version(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.AddCommand(serveCommand(), searchCommand(), statusCommand(), versionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	root.PrintErrln("gridinfo:", err)
	_, misused := errors.AsType[usageError](err)
	if _, misconfigured := errors.AsType[*node.SettingError](err); started && !misused && !misconfigured {
		return 1
	}
	root.PrintErrf("See '%s --help'.\n", command.CommandPath())
	return 2
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "gridinfo", version())
			return err
		},
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
