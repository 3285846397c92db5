// Bench measures gridinfo beside a tuned slapd, and exits with 1 if gridinfo misses a target.
// It needs Linux, two CPUs, taskset and slapd.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

type options struct {
	clients  bool
	sites    int
	rowTime  time.Duration
	rows     *regexp.Regexp
	noSlapd  bool
	keep     string
	replayOf string
	listen   string
}

func main() {
	opts, err := parseFlags()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if opts.replayOf != "" {
		err = serveReplay(opts.listen, opts.replayOf)
	} else {
		err = run(opts)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() (options, error) {
	var opts options
	flag.BoolVar(&opts.clients, "clients", false, "measure real clients' searches over mixed data instead")
	flag.IntVar(&opts.sites, "sites", 0, "sites in the grid (default 400; 100 with -clients)")
	seconds := flag.Float64("seconds", 0, "seconds a row, shared by the servers (default 7; 2 with -clients)")
	rows := flag.String("rows", "", "measure only the rows whose names match this `regexp`")
	flag.BoolVar(&opts.noSlapd, "no-slapd", false, "leave slapd out, and with it the ratios and the targets")
	flag.StringVar(&opts.keep, "keep", "", "keep the LDIF and slapd's database in this `folder` between runs")
	flag.StringVar(&opts.replayOf, "replay-of", "", "internal: be the socket-alone server, recording from this `address`")
	flag.StringVar(&opts.listen, "listen", "", "internal: that server's own `address`")
	flag.Parse()
	if flag.NArg() > 0 || opts.sites < 0 || *seconds < 0 {
		return opts, errors.New("no arguments and no negative numbers, please; see -help")
	}

	defaultSites, defaultSeconds := 400, 7.0
	if opts.clients {
		defaultSites, defaultSeconds = 100, 2
	}
	if opts.sites == 0 {
		opts.sites = defaultSites
	}
	if *seconds == 0 {
		*seconds = defaultSeconds
	}
	opts.rowTime = time.Duration(*seconds * float64(time.Second))

	var err error
	opts.rows, err = regexp.Compile("(?i)" + *rows)
	return opts, err
}

// bench is one run.
type bench struct {
	options
	*workload
	scratch string // a folder that is removed at the end
	binary  string
	cpus    cpus
	report  report
}

func run(opts options) error {
	scratch, err := os.MkdirTemp("", "gridinfo-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if opts.keep == "" {
		opts.keep = filepath.Join(scratch, "data")
	}

	b := &bench{options: opts, scratch: scratch}
	if b.cpus, err = chooseCPUs(); err != nil {
		return err
	}
	if b.binary, err = server.BuildGridinfo(scratch, false); err != nil {
		return err
	}
	if b.workload, err = prepare(opts); err != nil {
		return err
	}
	memory, err := b.measureSearches()
	if err != nil {
		return err
	}
	if err := b.measureLoading(memory); err != nil {
		return err
	}
	if err := b.measureLive(); err != nil {
		return err
	}
	return b.report.conclusion()
}

// gridinfo returns a command that serves the files from an empty data folder.
func (b *bench) gridinfo(files ...string) (server.Command, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return server.Command{}, err
	}
	var flags []string
	for _, path := range files {
		flags = append(flags, "--ldif", path)
	}
	return server.Gridinfo(b.binary, dir, flags...)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
