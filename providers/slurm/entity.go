package slurm

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
)

// id has the form that ARC gives its IDs, which some schedulers take apart.
func (o Options) id(class, name string) string {
	return "urn:ogf:" + class + ":" + o.Hostname + ":" + url.PathEscape(name)
}

func (o Options) serviceID() string { return o.id("ComputingService", "slurm") }
func (o Options) managerID() string { return o.id("ComputingManager", "slurm") }

func (o Options) environmentID(h hardware) string { return o.id("ExecutionEnvironment", h.name()) }

// name depends on the hardware alone, so other nodes can come and go without
// changing an environment's ID.
func (h hardware) name() string {
	name := fmt.Sprintf("%dcpu-%dsocket-%dmib", h.cpus, h.sockets, h.memory)
	if h.gres != "" {
		name += fmt.Sprintf("-%016x", xxhash.Sum64String(h.gres))
	}
	return name
}

func childDN(attribute, id, parent string) string {
	return attribute + "=" + ldap.EscapeDN(id) + "," + parent
}

// An entity is a GLUE 2 entry in the making.
type entity struct {
	directory.Draft
}

// newEntity starts an entry with what all have in common. It lists the base
// class too, because clients look for it in the values that they are sent.
func (r *rendering) newEntity(baseClass, class, id, parent string) *entity {
	e := &entity{directory.Draft{DN: childDN(baseClass+"ID", id, parent)}}
	e.Add("objectClass", baseClass, class)
	e.Add(baseClass+"ID", id)
	e.Add("GLUE2EntityCreationTime", r.created.UTC().Format(time.RFC3339))
	if r.TTL > 0 {
		e.addNumber("GLUE2EntityValidity", int64(math.Ceil(r.TTL.Seconds())))
	}
	return e
}

// addNumber leaves out an unlimited value, which is how GLUE 2 says "no limit".
func (e *entity) addNumber(attribute string, n int64) {
	if n != unlimited {
		e.Add(attribute, strconv.FormatInt(n, 10))
	}
}

func (e *entity) addIfKnown(attribute, value string) {
	if value != "" {
		e.Add(attribute, value)
	}
}

// addJobs adds the counts that a service and a share both have.
func (e *entity) addJobs(class string, jobs jobCounts) {
	e.addNumber(class+"TotalJobs", jobs.total())
	e.addNumber(class+"RunningJobs", jobs.running)
	e.addNumber(class+"WaitingJobs", jobs.waiting)
	e.addNumber(class+"SuspendedJobs", jobs.suspended)
	e.addNumber(class+"StagingJobs", jobs.staging)
}
