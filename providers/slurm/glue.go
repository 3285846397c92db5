package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A rendering turns one survey into GLUE 2's LDAP form. That form keeps each
// association at one end, under the base class's attribute and again under the
// computing class's. Clients differ in which they read, so both are given.
type rendering struct {
	Options
	cluster   *cluster
	serviceDN string
	created   time.Time
}

// entities returns every entry in a stable order, parents first.
func (r *rendering) entities() []*entity {
	kinds := slices.SortedFunc(maps.Values(r.cluster.kinds), func(a, b *nodeKind) int {
		return cmp.Or(cmp.Compare(a.cpus, b.cpus), cmp.Compare(a.sockets, b.sockets),
			cmp.Compare(a.memory, b.memory), cmp.Compare(a.gres, b.gres))
	})
	manager := r.manager(kinds)
	all := []*entity{r.service(), manager}
	for _, kind := range kinds {
		all = append(all, r.environment(kind, manager.DN))
	}
	for _, name := range slices.Sorted(maps.Keys(r.cluster.partitions)) {
		share := r.share(r.cluster.partitions[name])
		all = append(all, share)
		if rules := r.policyRules(name); len(rules) > 0 {
			all = append(all, r.policy(name, rules, share))
		}
	}
	return all
}

func (r *rendering) service() *entity {
	c := r.cluster
	e := r.newEntity("GLUE2Service", "GLUE2ComputingService", r.serviceID(), r.Suffix)
	e.Add("GLUE2EntityName", c.name)
	e.Add("GLUE2ServiceType", "com.schedmd.slurm")
	e.Add("GLUE2ServiceCapability", "executionmanagement.jobexecution")
	e.Add("GLUE2ServiceQualityLevel", "production")
	e.Add("GLUE2ServiceComplexity", fmt.Sprintf("endpointType=0, share=%d, resource=%d", len(c.partitions), len(c.kinds)))
	e.Add("GLUE2ServiceAdminDomainForeignKey", cmp.Or(r.Site, c.name))
	if c.seesAllJobs() {
		e.addJobs("GLUE2ComputingService", c.jobs)
	}
	return e
}

func (r *rendering) manager(kinds []*nodeKind) *entity {
	var sockets, cpus, slots int64
	nodesByCPUs := map[int64]int64{}
	for _, kind := range kinds {
		sockets += kind.sockets * kind.total
		cpus += kind.cpus * kind.total
		slots += kind.slots
		nodesByCPUs[kind.cpus] += kind.total
	}
	var distribution []string
	for _, size := range slices.Sorted(maps.Keys(nodesByCPUs)) {
		distribution = append(distribution, fmt.Sprintf("%d:%d", size, nodesByCPUs[size]))
	}
	e := r.newEntity("GLUE2Manager", "GLUE2ComputingManager", r.managerID(), r.serviceDN)
	e.Add("GLUE2ManagerProductName", "slurm")
	e.addIfKnown("GLUE2ManagerProductVersion", r.cluster.version)
	e.addNumber("GLUE2ComputingManagerTotalPhysicalCPUs", sockets)
	e.addNumber("GLUE2ComputingManagerTotalLogicalCPUs", cpus)
	e.addNumber("GLUE2ComputingManagerTotalSlots", slots)
	e.Add("GLUE2ComputingManagerHomogeneous", strconv.FormatBool(len(kinds) <= 1))
	e.addIfKnown("GLUE2ComputingManagerLogicalCPUDistribution", strings.Join(distribution, ","))
	e.Add("GLUE2ManagerServiceForeignKey", r.serviceID())
	e.Add("GLUE2ComputingManagerComputingServiceForeignKey", r.serviceID())
	return e
}

func (r *rendering) environment(kind *nodeKind, managerDN string) *entity {
	const class = "GLUE2ExecutionEnvironment"
	e := r.newEntity("GLUE2Resource", class, r.environmentID(kind.hardware), managerDN)
	e.Add("GLUE2EntityName", kind.name())
	if kind.gres != "" {
		e.Add("GLUE2EntityOtherInfo", "gres="+kind.gres)
	}
	e.Add(class+"Platform", platformOf(kind))
	e.Add(class+"OSFamily", "linux")
	e.addIfKnown(class+"OSName", r.OSName)
	e.addIfKnown(class+"OSVersion", r.OSVersion)
	e.Add(class+"ConnectivityIn", "undefined")
	e.Add(class+"ConnectivityOut", "undefined")
	e.addNumber(class+"PhysicalCPUs", kind.sockets)
	e.addNumber(class+"LogicalCPUs", kind.cpus)
	e.addNumber(class+"MainMemorySize", kind.memory.megabytes())
	e.addNumber(class+"TotalInstances", kind.total)
	e.addNumber(class+"UsedInstances", kind.full)
	e.addNumber(class+"UnavailableInstances", kind.unavailable)
	e.Add("GLUE2ResourceManagerForeignKey", r.managerID())
	e.Add(class+"ComputingManagerForeignKey", r.managerID())
	return e
}

// platformOf returns GLUE 2's placeholder unless the kind's nodes agree.
func platformOf(kind *nodeKind) string {
	switch reported := slices.Collect(maps.Keys(kind.architectures)); {
	case len(reported) != 1:
		return "UNDEFINEDVALUE"
	case reported[0] == "x86_64":
		return "amd64"
	default:
		return reported[0]
	}
}

func (r *rendering) share(p *partition) *entity {
	const class = "GLUE2ComputingShare"
	e := r.newEntity("GLUE2Share", class, r.id("ComputingShare", p.name), r.serviceDN)
	e.Add("GLUE2EntityName", p.name)
	e.Add(class+"MappingQueue", p.name)
	e.Add(class+"ServingState", string(p.state))
	e.Add(class+"Preemption", strconv.FormatBool(p.preempts))
	e.addNumber(class+"MaxWallTime", p.maxSeconds)
	e.addNumber(class+"MaxMultiSlotWallTime", p.maxSeconds)
	e.addNumber(class+"DefaultWallTime", p.defaultSeconds)
	if len(p.nodes) > 0 {
		e.addNumber(class+"MaxSlotsPerJob", p.maxSlotsPerJob())
		e.addNumber(class+"MaxMainMemory", p.maxMemoryPerNode().megabytes())
	}
	e.addNumber(class+"FreeSlots", p.freeSlots())
	if r.cluster.seesAllJobs() {
		e.addJobs(class, p.jobs)
		e.addNumber(class+"UsedSlots", p.jobs.usedSlots)
		e.addNumber(class+"RequestedSlots", p.jobs.requestedSlots)
	}
	e.Add("GLUE2ShareServiceForeignKey", r.serviceID())
	e.Add(class+"ComputingServiceForeignKey", r.serviceID())
	environments := r.environmentIDs(p)
	e.Add("GLUE2ShareResourceForeignKey", environments...)
	e.Add(class+"ExecutionEnvironmentForeignKey", environments...)
	return e
}

func (r *rendering) environmentIDs(p *partition) []string {
	ids := map[*nodeKind]string{}
	for _, n := range p.nodes {
		if ids[n.kind] == "" {
			ids[n.kind] = r.environmentID(n.kind.hardware)
		}
	}
	return slices.Sorted(maps.Values(ids))
}

func (o Options) policyRules(partition string) []string {
	vos, isOwn := o.PartitionVOs[partition]
	if !isOwn {
		vos = o.VOs
	}
	var rules []string
	for _, rule := range vos {
		if !strings.Contains(rule, ":") {
			rule = "vo:" + rule
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (r *rendering) policy(partition string, rules []string, share *entity) *entity {
	e := r.newEntity("GLUE2Policy", "GLUE2MappingPolicy", r.id("MappingPolicy", partition), share.DN)
	e.Add("GLUE2PolicyScheme", "basic")
	e.Add("GLUE2PolicyRule", rules...)
	e.Add("GLUE2MappingPolicyShareForeignKey", share.Value("GLUE2ShareID"))
	return e
}
