package gen

import "fmt"

const hostsPerSite = 2

// writeMDS writes everything under o=grid.
func (g Grid) writeMDS(w *writer) {
	w.entry("", "o", "grid", "organization")
	w.vo(GridSuffix, "local")
	w.vo(GridSuffix, "index")
	for site := range Site(g.Sites) {
		w.reseed(g, site)
		writeGlue1Site(w, w.vo(LocalBase, site.Name()), site)
		writeCluster(w, site)
		for number := range hostsPerSite {
			writeHost(w, fmt.Sprintf("node%d.%s", number, site.Domain()))
		}
	}
	w.reseed(g, g.resourceLevel())
	writeGlue1Site(w, w.vo(GridSuffix, "resource"), g.resourceLevel())
}

func (w *writer) vo(parent, name string) string { return w.entry(parent, "Mds-Vo-name", name, "Mds") }

// validity writes MDS's timestamps, long past: a server must not discard data for that.
func (w *writer) validity() {
	minute := w.random.IntN(50)
	w.text("Mds-validfrom", fmt.Sprintf("2024050610%02d00Z", minute))
	w.text("Mds-validto", fmt.Sprintf("2024050610%02d00Z", minute+10))
}

func writeHost(w *writer, name string) {
	cpus := 2 << w.random.IntN(2)
	memory := 4096 << w.random.IntN(6)
	host := w.entry(LocalBase, "Mds-Host-hn", name, "MdsHost", "MdsOs", "MdsCpuTotal", "MdsMemoryRamTotal")
	w.text("Mds-Os-name", "Linux")
	w.oneOf("Mds-Os-release", "5.14.0", "6.1.0")
	w.number("Mds-Cpu-Total-count", cpus)
	w.number("Mds-Memory-Ram-Total-sizeMB", memory)
	w.below("Mds-Memory-Ram-Total-freeMB", memory)
	w.validity()

	processors := w.deviceGroup(host, "processors")
	for cpu := range cpus {
		w.device(processors, fmt.Sprintf("cpu %d", cpu), "MdsCpu")
		w.oneOf("Mds-Cpu-vendor", "GenuineIntel", "AuthenticAMD")
		w.number("Mds-Cpu-speedMHz", 2000+100*w.random.IntN(15))
	}
	filesystems := w.deviceGroup(host, "filesystems")
	for _, mount := range []string{"/", "/scratch"} {
		w.device(filesystems, mount, "MdsFs")
		w.text("Mds-Fs-mount", mount)
		w.number("Mds-Fs-sizeMB", 1_000_000)
		w.below("Mds-Fs-freeMB", 1_000_000)
	}
}

func (w *writer) deviceGroup(host, name string) string {
	dn := w.entry(host, "Mds-Device-Group-name", name, "MdsDeviceGroup")
	w.validity()
	return dn
}

func (w *writer) device(group, name, class string) {
	w.entry(group, "Mds-Device-name", name, "MdsDevice", class)
	w.validity()
}

func writeStatistics(w *writer) {
	w.entry("", "o", "infosys", "organization")
	w.entry(InfosysSuffix, "Hostname", "bdii.example.org", "UpdateStats")
	for i, counter := range []string{
		"TotalEntries", "UpdateTime", "DBUpdateTime", "NewEntries", "QueryTime", "ProvidersTime", "PluginsTime",
		"FailedAdds", "ModifiedEntries", "DeletedEntries", "FailedDeletes", "FailedModifies", "ReadTime",
	} {
		w.number(counter, i)
	}
}
