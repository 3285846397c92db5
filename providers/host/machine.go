package host

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/net"
	"golang.org/x/sys/unix"
)

// machine holds the facts about a computer. What could not be read is zero.
type machine struct {
	system system
	// processors has one element for each logical processor.
	processors  []cpu.InfoStat
	load        *load.AvgStat
	ram, swap   *space
	filesystems []filesystem
	networks    []network
	faults      []error
}

type system struct {
	name, release, distribution, architecture string
}

// space is an amount of storage, in bytes.
type space struct {
	size, free uint64
}

type network struct {
	name      string
	mtu       int
	addresses []netip.Prefix
}

func readMachine(ctx context.Context, mounts *mountProber) machine {
	var m machine
	m.note("the operating system", m.readSystem(ctx))
	m.note("the processors", m.readProcessors(ctx))
	m.note("the load", m.readLoad(ctx))
	m.note("the memory", m.readRAM(ctx))
	m.note("the swap space", m.readSwap(ctx))
	m.note("the filesystems", m.readFilesystems(ctx, mounts))
	m.note("the network interfaces", m.readNetworks(ctx))
	return m
}

func (m *machine) note(part string, err error) {
	if err != nil {
		m.faults = append(m.faults, fmt.Errorf("%s cannot be read: %w", part, err))
	}
}

func (m *machine) readSystem(ctx context.Context) error {
	var kernel unix.Utsname
	if err := unix.Uname(&kernel); err != nil {
		return err
	}
	// A container may hold no distribution at all, which is no fault.
	distribution, _, version, _ := host.PlatformInformationWithContext(ctx)
	m.system = system{
		name:         unix.ByteSliceToString(kernel.Sysname[:]),
		release:      unix.ByteSliceToString(kernel.Release[:]),
		architecture: unix.ByteSliceToString(kernel.Machine[:]),
		distribution: strings.TrimSpace(distribution + " " + version),
	}
	return nil
}

func (m *machine) readProcessors(ctx context.Context) error {
	count, err := cpu.CountsWithContext(ctx, true)
	if err != nil || count == 0 {
		count = runtime.NumCPU()
	}
	m.processors = make([]cpu.InfoStat, count)
	models, err := cpu.InfoWithContext(ctx)
	if len(models) > 0 {
		// Some systems describe each socket and not each processor.
		for i := range m.processors {
			m.processors[i] = models[i*len(models)/count]
		}
	}
	return err
}

func (m *machine) readLoad(ctx context.Context) error {
	average, err := load.AvgWithContext(ctx)
	if err == nil {
		m.load = average
	}
	return err
}

func (m *machine) readRAM(ctx context.Context) error {
	ram, err := mem.VirtualMemoryWithContext(ctx)
	if err == nil {
		// A job can have what the page cache holds, so that counts as free.
		m.ram = &space{size: ram.Total, free: ram.Available}
	}
	return err
}

func (m *machine) readSwap(ctx context.Context) error {
	swap, err := mem.SwapMemoryWithContext(ctx)
	if err == nil {
		m.swap = &space{size: swap.Total, free: swap.Free}
	}
	return err
}

func (m *machine) readNetworks(ctx context.Context) error {
	interfaces, err := net.InterfacesWithContext(ctx)
	m.networks = usableNetworks(interfaces)
	return err
}

// usableNetworks keeps the interfaces that are up and have an address other than
// a link-local one, which leaves out the host's end of every container's link.
func usableNetworks(interfaces []net.InterfaceStat) []network {
	var networks []network
	for _, candidate := range interfaces {
		n := network{name: candidate.Name, mtu: candidate.MTU}
		for _, address := range candidate.Addrs {
			if prefix, err := netip.ParsePrefix(address.Addr); err == nil && !prefix.Addr().IsLinkLocalUnicast() {
				n.addresses = append(n.addresses, prefix)
			}
		}
		if len(n.addresses) > 0 && slices.Contains(candidate.Flags, "up") {
			networks = append(networks, n)
		}
	}
	return networks
}
