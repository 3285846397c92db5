package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/node"
)

// shutdownTime is how long requests that have begun get to finish.
const shutdownTime = 5 * time.Second

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Describe resources (GRIS), index other servers (GIIS), or both",
		Long: `Serve entries over LDAP.

With no source and no --giis it describes this computer and, unless it registers
elsewhere, indexes it as Mds-Vo-name=site,o=grid. Every flag is also a key of the
--config file, and flags win. SIGHUP reloads the file.`,
		Example: `  gridinfo serve
  gridinfo serve --ldif site.ldif --exec ./queues.sh --ttl 30s
  gridinfo serve --giis Mds-Vo-name=site,o=grid --listen :2135 --allow-register 192.0.2.0/24
  gridinfo serve --listen :2135 --register ldap://index.example.org:2135/Mds-Vo-name=site,o=grid`,
		Args: cobra.NoArgs,
	}
	readConfig := addConfigFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		return serve(command.Context(), readConfig, command.ErrOrStderr())
	}
	return command
}

func serve(ctx context.Context, readConfig func() (node.Config, error), logTo io.Writer) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	config, err := readConfig()
	if err != nil {
		return err
	}
	var level slog.LevelVar
	logger, err := newLogger(&config, &level, logTo)
	if err != nil {
		return err
	}
	ready := takeReadyPipe()
	if err := leaveRootForBDII(config.BDIIConf); err != nil {
		return err
	}
	server, err := node.Start(config, node.Options{Logger: logger, Version: version(), AfterRun: tuneMemory()})
	if err != nil {
		return err
	}
	if ready != nil {
		_, _ = ready.WriteString("\n")
		_ = ready.Close()
	}
	for {
		select {
		case <-hangups:
			if err := reload(server, readConfig, &level); err != nil {
				logger.Error("the configuration was not reloaded, and the old one stands", "error", err)
			} else {
				logger.Info("reloaded the configuration")
			}
		case <-ctx.Done():
			logger.Info("shutting down")
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
			if err := server.Shutdown(ctx); err != nil {
				logger.Warn("the shutdown was not clean", "error", err)
			}
			cancel()
			return nil
		}
	}
}

func reload(server *node.Node, readConfig func() (node.Config, error), level *slog.LevelVar) error {
	config, err := readConfig()
	if err != nil {
		return err
	}
	wanted, err := logLevel(&config)
	if err == nil {
		err = server.Reload(config)
	}
	if err == nil {
		level.Set(wanted)
	}
	return err
}

func logLevel(config *node.Config) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(cmp.Or(config.LogLevel, "info"))) != nil {
		err = usageError{fmt.Errorf("log-level: %q is not debug, info, warn or error", config.LogLevel)}
	}
	return level, err
}

func newLogger(config *node.Config, level *slog.LevelVar, to io.Writer) (*slog.Logger, error) {
	wanted, err := logLevel(config)
	level.Set(wanted)
	switch options := (&slog.HandlerOptions{Level: level}); config.LogFormat {
	case "", "text":
		return slog.New(slog.NewTextHandler(to, options)), err
	case "json":
		return slog.New(slog.NewJSONHandler(to, options)), err
	}
	return nil, usageError{fmt.Errorf("log-format: %q is not text or json", config.LogFormat)}
}
