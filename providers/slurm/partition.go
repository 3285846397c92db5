package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// servingState is GLUE 2's word for whether a share takes and starts jobs.
type servingState string

const (
	production servingState = "production" // takes jobs and starts them
	queueing   servingState = "queueing"   // takes jobs but starts none
	draining   servingState = "draining"   // takes none but starts those it has
	closed     servingState = "closed"     // does neither
)

func servingStateOf(partitionState string) servingState {
	switch partitionState {
	case "UP":
		return production
	case "DOWN":
		return queueing
	case "DRAIN":
		return draining
	}
	return closed
}

type partition struct {
	name                     string
	state                    servingState
	preempts                 bool
	maxSeconds               int64
	defaultSeconds           int64
	maxNodes, maxCPUsPerNode int64
	maxMemory                memoryLimit

	nodes []node
	jobs  jobCounts
}

// parsePartition takes a line of "scontrol --oneliner show partition".
func (c *cluster) parsePartition(line string) error {
	if line == "No partitions in the system" {
		return nil
	}
	// A name may hold spaces, so it runs up to the field that always follows.
	head, rest, hasFields := strings.Cut(line, " AllowGroups=")
	name, hasName := strings.CutPrefix(head, "PartitionName=")
	if !hasFields || !hasName || name == "" {
		return fmt.Errorf("%.80q is not a partition", line)
	}
	fields := fieldsOf(rest)
	if fields["Hidden"] == "YES" {
		return nil
	}
	var v values
	ownMemory := memoryLimit{
		perNode: v.memoryCap("MaxMemPerNode", fields["MaxMemPerNode"]),
		perCPU:  v.memoryCap("MaxMemPerCPU", fields["MaxMemPerCPU"]),
	}
	p := &partition{
		name:           name,
		state:          servingStateOf(fields["State"]),
		preempts:       preempts(fields["PreemptMode"]),
		maxSeconds:     v.seconds("MaxTime", fields["MaxTime"]),
		maxNodes:       v.limit("MaxNodes", fields["MaxNodes"]),
		maxCPUsPerNode: v.limit("MaxCPUsPerNode", fields["MaxCPUsPerNode"]),
		// scontrol prints UNLIMITED for a partition that has the cluster's limit.
		maxMemory: cmp.Or(ownMemory, c.maxMemory),
	}
	p.defaultSeconds = p.maxSeconds
	if text := fields["DefaultTime"]; text != "NONE" {
		p.defaultSeconds = min(v.seconds("DefaultTime", text), p.maxSeconds)
	}
	c.partitions[name] = p
	// A node's own line lists its partitions too, but after free text.
	for _, host := range v.hosts("Nodes", fields["Nodes"]) {
		c.awaitedNodes[host] = append(c.awaitedNodes[host], p)
	}
	return v.err
}

// preempts reads a PreemptMode, in which GANG alone is only time slicing.
func preempts(mode string) bool {
	return slices.ContainsFunc(strings.Split(mode, ","), func(way string) bool {
		return way == "CANCEL" || way == "REQUEUE" || way == "SUSPEND"
	})
}

// freeSlots counts the CPUs on which a new job could start now.
func (p *partition) freeSlots() (slots int64) {
	if p.state != production {
		return 0
	}
	for _, n := range p.nodes {
		slots += min(n.freeCPUs, p.maxCPUsPerNode)
	}
	return slots
}

func (p *partition) cpusOn(n node) int64 { return min(n.cpus, p.maxCPUsPerNode) }

// maxSlotsPerJob counts the CPUs of the largest nodes that one job may have.
func (p *partition) maxSlotsPerJob() (slots int64) {
	sizes := make([]int64, len(p.nodes))
	for i, n := range p.nodes {
		sizes[i] = p.cpusOn(n)
	}
	slices.Sort(sizes)
	for _, size := range sizes[max(0, int64(len(sizes))-p.maxNodes):] {
		slots += size
	}
	return slots
}

// maxMemoryPerNode is the most memory that a job can have on any one node.
func (p *partition) maxMemoryPerNode() (most mebibytes) {
	for _, n := range p.nodes {
		most = max(most, p.maxMemory.of(n.memory, p.cpusOn(n)))
	}
	return most
}
