package bdii

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// stats keeps the entries under o=infosys.
type stats struct {
	publish func([]directory.Entry)
	// published is how many entries they are.
	published int
	started   time.Time
}

// updateStats publishes UpdateStats. There is no common cycle to report on, so a
// count of changes is over the runs of the last cycle's length, and a time is
// that of the slowest source.
func (b *BDII) updateStats() {
	now := time.Now()
	if b.stats.started.IsZero() {
		b.stats.started = now
	}
	var added, modified, removed, dropped int
	var static, providers, plugins time.Duration
	for _, source := range b.gris.Status() {
		if now.Sub(source.Refreshed) <= b.cycle()+reviewInterval {
			added, modified, removed = added+source.Added, modified+source.Modified, removed+source.Removed
		}
		dropped += source.Dropped
		switch conf := &b.options.Conf; {
		case source.Name == conf.LDIFDir:
			static = source.Took
		case filepath.Dir(source.Name) == filepath.Clean(conf.PluginDir) && conf.Path != "":
			plugins = max(plugins, source.Took)
		default:
			providers = max(providers, source.Took)
		}
	}
	hostname := cmp.Or(b.options.Conf.Hostname, "localhost")
	d := directory.Draft{DN: "Hostname=" + schema.EscapeDNValue(hostname) + ",o=infosys"}
	d.Add("objectClass", "UpdateStats")
	d.Add("Hostname", hostname)
	number := func(n int, names ...string) {
		for _, name := range names {
			d.Add(name, strconv.Itoa(n))
		}
	}
	number(b.gris.Len()-b.stats.published, "TotalEntries")
	number(added, "NewEntries")
	number(modified, "ModifiedEntries")
	number(removed, "DeletedEntries")
	number(dropped, "FailedAdds")
	number(int(max(static, providers, plugins).Seconds()), "UpdateTime")
	number(int(static.Seconds()), "ReadTime")
	number(int(providers.Seconds()), "ProvidersTime")
	number(int(plugins.Seconds()), "PluginsTime")
	// There is no database to update or to query, and so nothing of that can fail.
	number(0, "FailedModifies", "FailedDeletes", "DBUpdateTime", "QueryTime")
	// Freshness probes read modifyTimestamp, so the entry must change every cycle.
	number(int(now.Sub(b.stats.started)/b.cycle()), "gridinfoCycle")

	var builder directory.Builder
	if entry, err := builder.Build(b.gris.Schema(), &d); err == nil {
		entries := []directory.Entry{builder.Container(b.gris.Schema(), entry.DN().Parent()), entry}
		b.stats.publish(entries)
		b.stats.published = len(entries)
	}
}
