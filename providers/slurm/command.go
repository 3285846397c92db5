package slurm

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gridinfo/gridinfo/providers/program"
)

// maxLineBytes leaves room for a partition whose node names form no ranges.
const maxLineBytes = 16 << 20

// A query is one Slurm command and the parser of each line that it prints.
type query struct {
	program   string
	arguments []string
	parse     func(line string) error
}

// survey asks Slurm about everything that is published. Each query builds on
// those before it.
//
// --all shows partitions that this user's groups may not use, and --local leaves
// out the other members of a federation.
func survey(ctx context.Context, binDir string) (*cluster, error) {
	c := newCluster(os.Getuid())
	for _, q := range []query{
		{"scontrol", []string{"show", "config"}, c.parseSetting},
		{"scontrol", []string{"--all", "--local", "--oneliner", "show", "partition"}, c.parsePartition},
		{"scontrol", []string{"--all", "--local", "--oneliner", "show", "node"}, c.parseNode},
		{"squeue", []string{"--all", "--local", "--noheader", "--array", "--states=all", "--format=" + jobFormat}, c.parseJob},
	} {
		if err := q.run(ctx, binDir); err != nil {
			return nil, err
		}
		if c.name == "" {
			return nil, fmt.Errorf("%s: the output has no ClusterName", q)
		}
	}
	return c, nil
}

// String names the query in errors, without its options.
func (q query) String() string {
	words := slices.DeleteFunc(slices.Clone(q.arguments), func(a string) bool { return strings.HasPrefix(a, "--") })
	return strings.Join(slices.Insert(words, 0, q.program), " ")
}

func (q query) run(ctx context.Context, binDir string) error {
	path := q.program
	if binDir != "" {
		// filepath.Join would turn "./squeue" into a search of PATH.
		path = binDir + string(filepath.Separator) + q.program
	}
	// Slurm's exit status says nothing; the cause is its last complaint.
	var complaint atomic.Value
	err := program.Run(ctx, program.Options{
		Command: withoutOutputVariables(append([]string{path}, q.arguments...)),
		Stderr:  func(line string) { complaint.Store(line) },
	}, func(stdout io.Reader) error { return parseLines(stdout, q.parse) })
	if err == nil {
		return nil
	}
	if line := complaint.Load(); line != nil {
		return fmt.Errorf("%s: %w; it said %.300q", q, err, line)
	}
	return fmt.Errorf("%s: %w", q, err)
}

// withoutOutputVariables has env(1) remove the variables that filter or reshape
// a command's output. Emptying them is not enough: with SQUEUE_USERS="", squeue
// prints no jobs at all.
func withoutOutputVariables(command []string) []string {
	var unset []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		owner, _, _ := strings.Cut(name, "_")
		if owner == "SQUEUE" || owner == "SCONTROL" ||
			name == "SLURM_CLUSTERS" || name == "SLURM_JSON" || name == "SLURM_YAML" {
			unset = append(unset, "-u", name)
		}
	}
	if unset == nil {
		return command
	}
	return slices.Concat([]string{"env"}, unset, command)
}

func parseLines(output io.Reader, parse func(line string) error) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			if err := parse(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	return lines.Err()
}
