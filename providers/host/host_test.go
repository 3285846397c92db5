package host

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/net"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func fixedMachine() *machine {
	processor := cpu.InfoStat{
		VendorID: "GenuineIntel", ModelName: "Xeon", Family: "6", Model: "85", Stepping: 7,
		Mhz: 2399.8, CacheSize: 512, Flags: []string{"fpu", "sse"},
	}
	return &machine{
		system:     system{name: "Linux", release: "6.1.0", distribution: "debian 12", architecture: "i686"},
		processors: []cpu.InfoStat{processor, processor},
		load:       &load.AvgStat{Load1: 0.07, Load5: 1, Load15: 9},
		ram:        &space{4096 * megabyte, 1000 * megabyte},
		swap:       &space{},
		filesystems: []filesystem{
			{"/", space{100*megabyte + megabyte/2, 10 * megabyte}},
			{"/a,b", space{100*megabyte + megabyte/2, 20 * megabyte}},
		},
		networks: []network{{"eth0", 1500, []netip.Prefix{
			netip.MustParsePrefix("192.0.2.7/24"), netip.MustParsePrefix("192.0.2.8/24"),
		}}},
	}
}

// render returns the entries by the first value in their DNs.
func render(t *testing.T, m *machine) (map[string]directory.Entry, []directory.Finding) {
	t.Helper()
	out := directory.NewEdition(schema.New(), nil)
	p := New(Options{Suffix: "o=grid", Hostname: "node", TTL: time.Minute, Keep: time.Hour})
	if err := p.render(out, m, time.Date(2004, 5, 3, 20, 0, 0, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	entries := map[string]directory.Entry{}
	for _, entry := range out.Entries() {
		for _, name := range entry.DN().RDN().Pairs() {
			entries[name] = entry
		}
	}
	findings, _ := out.Findings()
	return entries, findings
}

func TestTree(t *testing.T) {
	entries, findings := render(t, fixedMachine())
	got := map[string]string{}
	for name, entry := range entries {
		got[name] = entry.Value("objectClass") + " in " + entry.DN().Parent().RDN().String()
	}
	const group, device = "MdsDeviceGroup in Mds-Host-hn=node", "MdsDevice in Mds-Device-Group-name="
	want := map[string]string{
		"node": "MdsHost in o=grid", "operating system": "MdsSoftware in Mds-Host-hn=node",
		"processors": group, "cpu 0": device + "processors", "cpu 1": device + "processors",
		"memory": group, "physical memory": device + "memory", "virtual memory": device + "memory",
		"filesystems": group, "/": device + "filesystems", "/a,b": device + "filesystems",
		"networks": group, "eth0": device + "networks",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(findings) > 0 {
		t.Error(diff, findings)
	}
}

func TestValuesMergeUpwardAsSets(t *testing.T) {
	entries, _ := render(t, fixedMachine())
	for name, values := range map[string]map[string]string{
		"node": {
			"Mds-Computer-platform": "i686", "Mds-Computer-isa": "IA32", "Mds-Computer-Total-nodeCount": "1",
			"Mds-Os-name": "Linux", "Mds-Os-release": "6.1.0", "Mds-Os-version": "debian 12",
			"Mds-Cpu-vendor": "GenuineIntel", "Mds-Cpu-model": "Xeon", "Mds-Cpu-version": "6.85.7",
			"Mds-Cpu-features": "fpu sse", "Mds-Cpu-speedMHz": "2400", "Mds-Cpu-Cache-l2kB": "512",
			"Mds-Cpu-Smp-size": "2", "Mds-Cpu-Total-count": "2",
			"Mds-Cpu-Free-1minX100": "193", "Mds-Cpu-Total-Free-5minX100": "100", "Mds-Cpu-Free-15minX100": "0",
			"Mds-Memory-Ram-sizeMB": "4096", "Mds-Memory-Ram-Total-freeMB": "1000", "Mds-Memory-Vm-sizeMB": "0",
			"Mds-Fs-mount": "/|/a,b", "Mds-Fs-sizeMB": "100", "Mds-Fs-freeMB": "10|20",
			"Mds-Fs-Total-count": "2", "Mds-Fs-Total-sizeMB": "200", "Mds-Fs-Total-freeMB": "30",
			"Mds-Net-addr": "192.0.2.7|192.0.2.8", "Mds-Net-netaddr": "192.0.2.0/24", "Mds-Net-mtuB": "1500",
			"Mds-Net-Total-count": "1", "Mds-Device-name": "", "Mds-Device-Group-name": "",
		},
		"filesystems": {
			"objectClass": "MdsDeviceGroup|MdsFsTotal|MdsFs", "Mds-Fs-freeMB": "10|20", "Mds-Cpu-model": "",
		},
		"/a,b": {
			"objectClass": "MdsDevice|MdsFs", "Mds-Fs-freeMB": "20", "Mds-Fs-Total-count": "",
			"Mds-validfrom": "20040503200000Z", "Mds-validto": "20040503200100Z", "Mds-keepto": "20040503210100Z",
		},
	} {
		for attribute, want := range values {
			if got := strings.Join(entries[name].Values(attribute), "|"); got != want {
				t.Errorf("%s: %s is %q, want %q", name, attribute, got, want)
			}
		}
	}
}

func TestAwkwardMountNames(t *testing.T) {
	m := &machine{filesystems: []filesystem{{mount: "/data"}, {mount: "/Data"}, {mount: "/caf\xe9"}}}
	entries, findings := render(t, m)
	for name, want := range map[string]string{"/data": "/data", "/Data (2)": "/Data", "/caf?": "/caf?"} {
		if entry := entries[name]; entry.IsZero() || entry.Value("Mds-Fs-mount") != want {
			t.Errorf("no device %q is mounted at %q", name, want)
		}
	}
	if len(findings) > 0 {
		t.Error(findings)
	}
}

func TestUnreadablePartCostsOnlyItself(t *testing.T) {
	m := fixedMachine()
	m.load, m.networks, m.processors = nil, nil, make([]cpu.InfoStat, 4)
	m.note("the load", errors.New("no /proc"))
	entries, findings := render(t, m)
	want := []directory.Finding{{DN: "Mds-Host-hn=node,o=grid", Cause: "the load cannot be read: no /proc; left out"}}
	if diff := cmp.Diff(want, findings); diff != "" {
		t.Error(diff)
	}
	host := entries["node"]
	if host.Value("Mds-Cpu-Total-count") != "4" || host.Value("Mds-Cpu-Free-1minX100") != "" || !entries["networks"].IsZero() {
		t.Error(host.Draft())
	}
}

func TestUsableNetworks(t *testing.T) {
	up := []string{"up"}
	got := usableNetworks([]net.InterfaceStat{
		{Name: "eth0", Flags: up, Addrs: net.InterfaceAddrList{{Addr: "fe80::1/64"}, {Addr: "2001:db8::1/64"}}},
		{Name: "veth1", Flags: up, Addrs: net.InterfaceAddrList{{Addr: "fe80::2/64"}}},
		{Name: "down", Addrs: net.InterfaceAddrList{{Addr: "192.0.2.1/24"}}},
	})
	if len(got) != 1 || !slices.Equal(got[0].addresses, []netip.Prefix{netip.MustParsePrefix("2001:db8::1/64")}) {
		t.Error(got)
	}
}

func TestThisMachine(t *testing.T) {
	p, out := New(Options{}), directory.NewEdition(schema.New(), nil)
	if err := p.Provide(t.Context(), out); err != nil {
		t.Fatal(err)
	}
	if findings, _ := out.Findings(); len(findings) > 0 {
		t.Error(findings)
	}
	host := out.Entries()[0]
	if name, _ := os.Hostname(); p.DN() != "Mds-Host-hn="+name+","+DefaultSuffix || host.DN().String() != p.DN() {
		t.Errorf("the host entry is %s and DN gives %s", host.DN(), p.DN())
	}
	for _, attribute := range []string{"Mds-Os-name", "Mds-Cpu-Total-count", "Mds-Memory-Ram-sizeMB", "Mds-Fs-sizeMB"} {
		if value := host.Value(attribute); value == "" || value == "0" {
			t.Errorf("%s is %q", attribute, value)
		}
	}
}

func TestRunFailsPastItsLimits(t *testing.T) {
	out := directory.NewEdition(schema.New(), nil)
	out.MaxEntries = 2
	if err := New(Options{}).Provide(t.Context(), out); err == nil {
		t.Error("the edition's limit was ignored")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := New(Options{}).Provide(ctx, out); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}
