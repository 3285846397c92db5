package host

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
)

const hostNaming = "Mds-Host-hn"

func describeHost(hostname string, m *machine) *node {
	host := &node{class: "MdsHost", naming: hostNaming, name: hostname}
	host.add("MdsComputer", "Mds-Computer-platform", m.system.architecture)
	host.add("MdsComputer", "Mds-Computer-isa", instructionSet(m.system.architecture))
	host.addNumber("MdsComputerTotal", "Mds-Computer-Total-nodeCount", 1)
	for _, group := range []*node{describeProcessors(m), describeMemory(m), describeFilesystems(m), describeNetworks(m)} {
		if len(group.children) > 0 {
			host.children = append(host.children, group)
		}
	}
	if m.system.name != "" {
		host.children = append(host.children, describeSystem(m.system))
	}
	return host
}

// instructionSet gives one name to what kernels call by several.
func instructionSet(architecture string) string {
	switch architecture {
	case "i386", "i486", "i586", "i686":
		return "IA32"
	case "amd64":
		return "x86_64"
	case "arm64":
		return "aarch64"
	}
	return architecture
}

func describeSystem(s system) *node {
	n := &node{class: "MdsSoftware", naming: "Mds-Software-deployment", name: "operating system"}
	n.add("MdsOs", "Mds-Os-name", s.name)
	n.add("MdsOs", "Mds-Os-release", s.release)
	n.add("MdsOs", "Mds-Os-version", s.distribution)
	return n
}

func describeProcessors(m *machine) *node {
	group := newGroup("processors")
	for i := range m.processors {
		describeProcessor(group.addDevice("cpu "+strconv.Itoa(i)), &m.processors[i])
	}
	count := len(m.processors)
	group.addNumber("MdsCpuSmp", "Mds-Cpu-Smp-size", int64(count))
	group.addNumber("MdsCpuTotal", "Mds-Cpu-Total-count", int64(count))
	if m.load == nil {
		return group
	}
	addFree := func(period string, load float64) {
		idleX100 := int64(math.Round(100 * max(0, float64(count)-load)))
		group.addNumber("MdsCpuFree", "Mds-Cpu-Free-"+period+"X100", idleX100)
		group.addNumber("MdsCpuTotalFree", "Mds-Cpu-Total-Free-"+period+"X100", idleX100)
	}
	addFree("1min", m.load.Load1)
	addFree("5min", m.load.Load5)
	addFree("15min", m.load.Load15)
	return group
}

func describeProcessor(device *node, p *cpu.InfoStat) {
	device.add("MdsCpu", "Mds-Cpu-vendor", p.VendorID)
	device.add("MdsCpu", "Mds-Cpu-model", p.ModelName)
	device.add("MdsCpu", "Mds-Cpu-features", strings.Join(p.Flags, " "))
	if p.Family != "" && p.Model != "" {
		device.add("MdsCpu", "Mds-Cpu-version", fmt.Sprintf("%s.%s.%d", p.Family, p.Model, p.Stepping))
	}
	if p.Mhz > 0 {
		device.addNumber("MdsCpu", "Mds-Cpu-speedMHz", int64(math.Round(p.Mhz)))
	}
	if p.CacheSize > 0 {
		device.addNumber("MdsCpuCache", "Mds-Cpu-Cache-l2kB", int64(p.CacheSize))
	}
}

func describeMemory(m *machine) *node {
	group := newGroup("memory")
	addMemory := func(name, kind string, s *space) {
		if s != nil {
			group.addDevice(name).addSpace("MdsMemory"+kind, "Mds-Memory-"+kind, *s)
			group.addSpace("MdsMemory"+kind+"Total", "Mds-Memory-"+kind+"-Total", *s)
		}
	}
	addMemory("physical memory", "Ram", m.ram)
	addMemory("virtual memory", "Vm", m.swap)
	return group
}

func describeFilesystems(m *machine) *node {
	group := newGroup("filesystems")
	var total space
	for _, f := range m.filesystems {
		device := group.addDevice(f.mount)
		device.add("MdsFs", "Mds-Fs-mount", f.mount)
		device.addSpace("MdsFs", "Mds-Fs", f.space)
		// Whole megabytes, so that the total is the sum of what is published.
		total.size += f.size - f.size%megabyte
		total.free += f.free - f.free%megabyte
	}
	group.addNumber("MdsFsTotal", "Mds-Fs-Total-count", int64(len(m.filesystems)))
	group.addSpace("MdsFsTotal", "Mds-Fs-Total", total)
	return group
}

func describeNetworks(m *machine) *node {
	group := newGroup("networks")
	for _, n := range m.networks {
		device := group.addDevice(n.name)
		device.add("MdsNet", "Mds-Net-name", n.name)
		for _, address := range n.addresses {
			device.add("MdsNet", "Mds-Net-addr", address.Addr().String())
			device.add("MdsNet", "Mds-Net-netaddr", address.Masked().String())
		}
		device.addNumber("MdsNet", "Mds-Net-mtuB", int64(n.mtu))
	}
	group.addNumber("MdsNetTotal", "Mds-Net-Total-count", int64(len(m.networks)))
	return group
}
