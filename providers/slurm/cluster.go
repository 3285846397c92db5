package slurm

import (
	"fmt"
	"slices"
	"strings"
)

// A cluster is what one survey learned. It holds no hidden partition, and no
// node or job that is in hidden partitions only.
type cluster struct {
	name, version string
	maxMemory     memoryLimit
	// jobsPrivate is set when ordinary users see their own jobs only.
	jobsPrivate bool
	// uid is the user that asks.
	uid         int
	isSlurmUser bool

	partitions map[string]*partition
	// awaitedNodes gives the partitions of each node, or nil once it is described.
	awaitedNodes map[string][]*partition
	kinds        map[hardware]*nodeKind
	jobs         jobCounts
}

func newCluster(uid int) *cluster {
	return &cluster{
		uid:          uid,
		partitions:   map[string]*partition{},
		awaitedNodes: map[string][]*partition{},
		kinds:        map[hardware]*nodeKind{},
	}
}

// parseSetting takes a line of "scontrol show config".
func (c *cluster) parseSetting(line string) error {
	key, text, found := strings.Cut(line, "=")
	if !found {
		return nil
	}
	var v values
	switch key, text = strings.TrimSpace(key), strings.TrimSpace(text); key {
	case "ClusterName":
		c.name = text
	case "SLURM_VERSION":
		c.version = text
	case "PrivateData":
		c.jobsPrivate = slices.Contains(strings.Split(text, ","), "jobs")
	case "SlurmUser":
		c.isSlurmUser = strings.HasSuffix(text, fmt.Sprintf("(%d)", c.uid))
	case "MaxMemPerNode":
		c.maxMemory.perNode = v.memoryCap(key, text)
	case "MaxMemPerCPU":
		c.maxMemory.perCPU = v.memoryCap(key, text)
	}
	return v.err
}

// seesAllJobs reports whether the job counts can be trusted.
func (c *cluster) seesAllJobs() bool {
	return !c.jobsPrivate || c.isSlurmUser || c.uid == 0
}
