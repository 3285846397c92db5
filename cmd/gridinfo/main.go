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
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/node"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	root := rootCommand()
	if filepath.Base(os.Args[0]) == updaterName {
		root = updaterCommand()
	}
	os.Exit(run(ctx, root))
}

// A usageError is a command line that cannot be right.
type usageError struct{ error }

// errNegative is an answer of "no" that the command has already printed.
var errNegative = errors.New("negative answer")

func rootCommand() *cobra.Command {
	root := &cobra.Command{Use: "gridinfo", Short: "A grid information service that speaks LDAP", Version: version()}
	root.AddCommand(serveCommand(), searchCommand(), statusCommand(), checkCommand(), inviteCommand(), versionCommand())
	return root
}

func run(ctx context.Context, root *cobra.Command) (exitCode int) {
	// Whatever fails before a command starts is cobra refusing the command line.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SilenceUsage, root.SilenceErrors = true, true
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errNegative):
		return 1
	}
	root.PrintErrln(root.Name()+":", err)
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
