package slurm

import (
	"fmt"
	"slices"
	"strings"
)

// jobFormat is the state, the CPUs and the partitions. Users choose only the
// last, and Slurm refuses a job that names a partition which does not exist.
const jobFormat = "%T|%C|%P"

type jobCounts struct {
	running, waiting, suspended, staging int64
	usedSlots, requestedSlots            int64
}

func (j *jobCounts) add(other jobCounts) {
	j.running += other.running
	j.waiting += other.waiting
	j.suspended += other.suspended
	j.staging += other.staging
	j.usedSlots += other.usedSlots
	j.requestedSlots += other.requestedSlots
}

func (j *jobCounts) total() int64 { return j.running + j.waiting + j.suspended + j.staging }

// countsOf returns what one job adds to the totals, which is nothing once it
// has ended.
func countsOf(state string, cpus int64) jobCounts {
	switch state {
	case "RUNNING", "CONFIGURING", "COMPLETING", "RESIZING", "SIGNALING":
		return jobCounts{running: 1, usedSlots: cpus}
	case "PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT":
		return jobCounts{waiting: 1, requestedSlots: cpus}
	case "SUSPENDED":
		return jobCounts{suspended: 1}
	case "STOPPED": // Unlike a suspended job, it keeps its CPUs.
		return jobCounts{suspended: 1, usedSlots: cpus}
	case "STAGE_OUT":
		return jobCounts{staging: 1}
	}
	return jobCounts{}
}

// parseJob takes a line of jobFormat: one job, or one task of an array. A job
// counts in every partition that it waits in, but once in the cluster.
func (c *cluster) parseJob(line string) error {
	state, rest, _ := strings.Cut(line, "|")
	cpus, names, found := strings.Cut(rest, "|")
	if !found {
		return fmt.Errorf("%.80q is not a job", line)
	}
	var v values
	job := countsOf(state, v.count("CPUs", cpus))
	if v.err != nil {
		return v.err
	}
	if job.waiting == 0 {
		// Slurm moves the partition in which a job started to the front.
		names, _, _ = strings.Cut(names, ",")
	}
	// The list is as the user typed it, so it can repeat a name.
	counted := make([]*partition, 0, 8)
	for name := range strings.SplitSeq(names, ",") {
		if p := c.partitions[name]; p != nil && !slices.Contains(counted, p) {
			counted = append(counted, p)
			p.jobs.add(job)
		}
	}
	if len(counted) > 0 {
		c.jobs.add(job)
	}
	return nil
}
