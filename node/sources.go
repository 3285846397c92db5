package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/mdsconf"
	"github.com/gridinfo/gridinfo/providers/host"
	"github.com/gridinfo/gridinfo/providers/ldiffile"
	"github.com/gridinfo/gridinfo/providers/program"
	"github.com/gridinfo/gridinfo/providers/slurm"
)

// The ranks of local sources: where two have one DN, a file beats a program and
// a program beats a built-in provider. Within a kind, the earlier wins.
const (
	fileRank = (iota + 1) << 20
	programRank
	builtinRank
)

// fileTimeout lets a file of any size load, and a slow writer finish.
const fileTimeout = 10 * time.Minute

// streamWait is how long searches wait for a streaming program to begin.
const streamWait = 2 * time.Second

// A plannedSource is a source that has not started. A reload leaves a running
// source alone if its settings are still the same.
type plannedSource struct {
	settings string
	options  gris.SourceOptions
	provider func(*slog.Logger) gris.Provider
	// streams says that the provider is to be run as a gris.Streamer.
	streams bool
}

func (p *plan) planSources() {
	for i, path := range p.LDIF {
		if p.mustExist("ldif", path); path == "" {
			p.refuse("ldif", errors.New("the path is empty"))
		}
		options := gris.SourceOptions{Name: path, Rank: fileRank + int64(i), TTL: 5 * time.Second, Timeout: fileTimeout}
		p.addSource("", options, func(*slog.Logger) gris.Provider { return ldiffile.New(path) })
	}
	var programs []ProviderConfig
	for _, command := range p.Exec {
		programs = append(programs, ProviderConfig{Exec: command})
	}
	for _, command := range p.Stream {
		programs = append(programs, ProviderConfig{Exec: command, Stream: true})
	}
	for _, config := range append(programs, p.Providers...) {
		p.addProgram(config, program.Shell(config.Exec))
	}
	for _, path := range p.MDSProviders {
		blocks, err := mdsconf.ReadProviders(p.schema, path)
		p.fail(err)
		for _, block := range blocks {
			config := ProviderConfig{Exec: block.Command[0], Namespace: List{block.Namespace.String()}, TTL: block.CacheTime, Timeout: block.TimeLimit}
			p.addProgram(config, block.Command)
		}
	}
	if p.Slurm.Enabled {
		settings := p.Slurm.Options
		settings.TTL = cmp.Or(p.Slurm.Period, p.TTL)
		p.addBuiltin(gris.SourceOptions{Name: "slurm", TTL: settings.TTL, Timeout: p.Slurm.Timeout}, fmt.Sprint(settings), slurm.New(settings))
	}
	if p.Host {
		p.addBuiltin(gris.SourceOptions{Name: "host"}, "", host.New(host.Options{TTL: p.TTL, Keep: cmp.Or(p.Grace, gris.DefaultGrace)}))
	}
}

// A builtin is a provider that knows the root of its own entries.
type builtin interface {
	gris.Provider
	DN() string
}

func (p *plan) addBuiltin(options gris.SourceOptions, settings string, provider builtin) {
	options.Rank, options.Namespace = builtinRank, []directory.DN{p.dn(options.Name, provider.DN())}
	p.addSource(settings, options, func(*slog.Logger) gris.Provider { return provider })
}

func (p *plan) addProgram(config ProviderConfig, command []string) {
	if strings.TrimSpace(config.Exec) == "" {
		p.refuse("exec", errors.New("a provider has no command"))
	}
	options := gris.SourceOptions{
		Name: cmp.Or(config.Name, programName(config.Exec)), Rank: programRank + int64(len(p.sources)-len(p.LDIF)),
		TTL: config.TTL, Timeout: config.Timeout, Grace: config.Grace,
		Background: config.Background, MaxEntries: config.MaxEntries,
	}
	for _, text := range config.Namespace {
		options.Namespace = append(options.Namespace, p.dn("namespace", text))
	}
	if config.Stream {
		options.Wait, options.MaxBytes = streamWait, int(cmp.Or(config.MaxBytes, program.DefaultMaxOutput))
	}
	p.addSource(fmt.Sprint(command, config.MaxBytes, config.Stream), options, func(log *slog.Logger) gris.Provider {
		return program.New(program.Options{Command: command, MaxOutput: config.MaxBytes, Stderr: program.LogTo(log)})
	})
	p.sources[len(p.sources)-1].streams = config.Stream
}

// programName leaves out arguments and variables. Anyone can read a source's
// name, and they may hold secrets.
func programName(command string) string {
	words := strings.Fields(command)
	if len(words) == 0 || strings.ContainsAny(words[0], `="'`) {
		return "exec"
	}
	return filepath.Base(words[0])
}

func (p *plan) addSource(settings string, options gris.SourceOptions, provider func(*slog.Logger) gris.Provider) {
	options.TTL, options.Timeout = cmp.Or(options.TTL, p.TTL), cmp.Or(options.Timeout, p.Timeout)
	options.Grace, options.DeleteDelay = cmp.Or(options.Grace, p.Grace), p.DeleteDelay
	taken := func(s plannedSource) bool { return s.options.Name == options.Name }
	for name, n := options.Name, 2; slices.ContainsFunc(p.sources, taken); n++ {
		options.Name = fmt.Sprintf("%s#%d", name, n)
	}
	p.sources = append(p.sources, plannedSource{settings: fmt.Sprintf("%s %v", settings, options), options: options, provider: provider})
}

// start gives the source to a GRIS.
func (s *plannedSource) start(g *gris.GRIS) *gris.Source {
	options := s.options
	options.Provider = s.provider(g.Logger().With("source", options.Name))
	if s.streams {
		options.Streamer, _ = options.Provider.(gris.Streamer)
	}
	return g.Add(options)
}
