package slurm

import (
	"fmt"
	"regexp"
	"strings"
)

// hardware is what nodes of one kind have in common. It holds only what is
// configured, so a node keeps its kind while it is down.
type hardware struct {
	cpus, sockets int64
	memory        mebibytes
	gres          string
}

// A nodeKind sums up the nodes that have the same hardware.
type nodeKind struct {
	hardware
	// architectures holds what its nodes have reported, which may be nothing.
	architectures            map[string]struct{}
	total, full, unavailable int64
	// slots counts the CPUs that are in service or still run a job.
	slots int64
}

// A node holds what jobs may have of a computer, without the system's part.
type node struct {
	kind           *nodeKind
	cpus, freeCPUs int64
	memory         mebibytes
}

// availability says how far a node can take jobs. Larger is worse.
type availability int

const (
	open        availability = iota
	setAside                 // healthy, but kept for certain jobs
	unavailable              // failed, or taken out of service
)

// availabilityOf reads a state such as "MIXED+DRAIN". A word that a later Slurm
// adds makes a node unavailable, so that no slot is promised by mistake.
func availabilityOf(state string) availability {
	worst := open
	for word := range strings.SplitSeq(strings.ToLower(state), "+") {
		switch word {
		case "idle", "mixed", "allocated", "completing", "cloud", "dynamic_future", "dynamic_norm":
		case "powered_down", "power_up", "powering_up": // Slurm starts these on demand.
		case "reserved", "planned", "blocked", "perfctrs":
			worst = setAside
		default:
			return unavailable
		}
	}
	return worst
}

// socketAffinity is the "(S:0-1)" that a resource gains when its node registers.
var socketAffinity = regexp.MustCompile(`\(S:[^)]*\)`)

// parseNode takes a line of "scontrol --oneliner show node". sinfo --Node has the
// same facts, but takes a time that grows with the square of the nodes.
//
// All that is needed comes before the free text of a label, reason or comment.
// Such text can continue on further lines, so a line that names no partition's
// node is passed over, and one that names a node again is refused.
func (c *cluster) parseNode(line string) error {
	head, _, _ := strings.Cut(line, " ")
	name, isNode := strings.CutPrefix(head, "NodeName=")
	partitions, isMember := c.awaitedNodes[name]
	if !isNode || !isMember {
		return nil
	}
	if partitions == nil {
		return fmt.Errorf("node %s is described twice; look for a line break in a node's comment", name)
	}
	facts, _, _ := strings.Cut(line, " ThreadsPerCore=")
	status, err := parseNodeStatus(fieldsOf(facts))
	if err != nil {
		return fmt.Errorf("node %s: %w", name, err)
	}
	c.awaitedNodes[name] = nil
	n := c.addNode(status)
	for _, p := range partitions {
		p.nodes = append(p.nodes, n)
	}
	return nil
}

type nodeStatus struct {
	hardware
	architecture             string
	availability             availability
	jobCPUs, usedCPUs        int64
	systemMemory, usedMemory mebibytes
}

func parseNodeStatus(fields map[string]string) (nodeStatus, error) {
	var v values
	count := func(key string) int64 { return v.count(key, fields[key]) }
	status := nodeStatus{
		hardware:     hardware{cpus: count("CPUTot"), sockets: count("Sockets"), memory: mebibytes(count("RealMemory"))},
		architecture: fields["Arch"],
		availability: availabilityOf(fields["State"]),
		jobCPUs:      count("CPUEfctv"),
		usedCPUs:     count("CPUAlloc"),
		usedMemory:   mebibytes(count("AllocMem")),
	}
	if fields["MemSpecLimit"] != "" {
		status.systemMemory = mebibytes(count("MemSpecLimit"))
	}
	if gres := fields["Gres"]; gres != "(null)" {
		status.gres = socketAffinity.ReplaceAllString(gres, "")
	}
	return status, v.err
}

func (c *cluster) addNode(s nodeStatus) node {
	kind := c.kinds[s.hardware]
	if kind == nil {
		kind = &nodeKind{hardware: s.hardware, architectures: map[string]struct{}{}}
		c.kinds[s.hardware] = kind
	}
	if s.architecture != "" {
		kind.architectures[s.architecture] = struct{}{}
	}
	n := node{kind: kind, cpus: s.jobCPUs, memory: max(0, s.memory-s.systemMemory)}
	kind.total++
	if s.availability == unavailable {
		kind.unavailable++
		kind.slots += s.usedCPUs
		return n
	}
	kind.slots += n.cpus
	switch {
	case s.usedCPUs >= n.cpus || s.usedMemory >= n.memory:
		kind.full++
	case s.availability == open:
		n.freeCPUs = n.cpus - s.usedCPUs
	}
	return n
}
