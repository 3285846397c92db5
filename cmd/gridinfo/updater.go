package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/bdii"
	"github.com/gridinfo/gridinfo/node"
)

// updaterName is BDII's program. Run under that name, as ARC's start scripts do
// through a link, gridinfo takes its arguments.
const updaterName = "bdii-update"

// detachedVariable tells a server that a waiting updater started it, and that
// readyDescriptor is open.
const (
	detachedVariable = "GRIDINFO_DETACHED"
	readyDescriptor  = 3
)

func updaterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   updaterName + " -c FILE [-d]",
		Short: "Print a BDII's merged entries once or, with -d, serve them in the background",
		Args:  cobra.NoArgs,
	}
	path := command.Flags().StringP("config", "c", "", "the bdii.conf `FILE`")
	daemon := command.Flags().BoolP("daemon", "d", false, "serve LDAP in the background, in place of both the updater and slapd")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *path == "" {
			return usageError{errors.New("name a bdii.conf with -c")}
		}
		conf, err := bdii.ReadConf(*path)
		switch {
		case err != nil:
			return err
		case *daemon:
			return detach(&conf)
		}
		return printMerged(command, &conf)
	}
	return command
}

func printMerged(command *cobra.Command, conf *bdii.Conf) error {
	ctx, out := command.Context(), newPrinter("ldif", command)
	logger := slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	err := inspect(ctx, node.Config{BDIIConf: conf.Path}, node.Options{Logger: logger}, func(n *node.Node, bases []directory.DN) error {
		for _, base := range bases {
			if base.Key() == "o=infosys" {
				continue
			}
			if err := n.Search(ctx, &directory.Query{Base: base, Scope: directory.ScopeSubtree}, out); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, out.close())
}

// detach starts "gridinfo serve" in a session of its own, and returns once that
// answers or has failed.
func detach(conf *bdii.Conf) error {
	logPath := cmp.Or(conf.LogFile, os.DevNull)
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ready, signal, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	server := exec.CommandContext(context.Background(), self, "serve", "--bdii-conf", conf.Path, "--log-level", conf.LogLevel)
	server.Args[0], server.Env = "gridinfo", append(os.Environ(), detachedVariable+"=1")
	server.Stderr, server.ExtraFiles, server.SysProcAttr = log, []*os.File{signal}, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(server.Start(), signal.Close()); err != nil {
		return err
	}
	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		return fmt.Errorf("the server did not start (%w); %s says why", server.Wait(), logPath)
	}
	return nil
}

// takeReadyPipe returns the pipe on which the updater that started this process
// waits for a byte, or nil. Providers inherit neither it nor the variable.
func takeReadyPipe() *os.File {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(detachedVariable)
	syscall.CloseOnExec(readyDescriptor)
	return os.NewFile(readyDescriptor, "ready")
}
