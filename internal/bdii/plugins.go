package bdii

import (
	"context"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/providers/program"
	"github.com/gridinfo/gridinfo/schema"
)

// plugins holds what each plugin last printed. Changes never accumulate: they
// are laid over the sources' own output each time that is published.
type plugins struct {
	schema *schema.Schema

	mu sync.RWMutex
	// outputs maps a plugin's path to its changes, by changeKey.
	outputs map[string]map[string][]ldif.Operation
}

// changeKey ignores case even where the schema does not, as BDII does when it
// looks for a plugin's entry.
func changeKey(dn directory.DN) string { return strings.ToLower(dn.Key()) }

// runPlugin gives out only the entries that the plugin adds. If the run fails,
// its changes go at once: static files hold values, such as 444444 waiting jobs,
// that are meant to show when their plugin is dead.
func (b *BDII) runPlugin(ctx context.Context, path string, out *directory.Edition) error {
	var changes map[string][]ldif.Operation
	err := program.Run(ctx, b.command(path), func(stdout io.Reader) (err error) {
		changes, err = readPlugin(stdout, path, out)
		return err
	})
	if err = forgiveExitStatus(err, len(changes)+len(out.Entries())); err != nil {
		changes = nil
	}
	if !errors.Is(ctx.Err(), context.Canceled) && b.plugins.set(path, changes) {
		b.republish()
	}
	return err
}

func readPlugin(r io.Reader, path string, out *directory.Edition) (map[string][]ldif.Operation, error) {
	changes := map[string][]ldif.Operation{}
	parser, records := ldif.Parser{File: path, Report: out.Report}, ldif.NewScanner(r)
	for records.Scan() {
		record := parser.Parse(string(records.Bytes()), records.Line())
		if record == nil {
			continue
		}
		if kind := record.Value("changetype"); kind != "" && !strings.EqualFold(kind, "modify") {
			if entry := ldif.AsEntry(record, out.Report); entry != nil {
				if err := out.Add(entry); err != nil {
					return nil, err
				}
			}
			continue
		}
		dn, err := directory.ParseDN(out.Schema(), record.DN)
		if err != nil {
			out.Report(directory.Finding{File: path, Line: record.Line, DN: record.DN, Cause: err.Error() + directory.RecordDropped})
			continue
		}
		changes[changeKey(dn)] = append(changes[changeKey(dn)], ldif.Operations(record, out)...)
	}
	return changes, records.Err()
}

// set reports whether the plugin's changes differ from its last.
func (p *plugins) set(path string, changes map[string][]ldif.Operation) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(changes)+len(p.outputs[path]) == 0 || reflect.DeepEqual(changes, p.outputs[path]) {
		return false
	}
	if p.outputs == nil {
		p.outputs = map[string]map[string][]ldif.Operation{}
	}
	if p.outputs[path] = changes; len(changes) == 0 {
		delete(p.outputs, path)
	}
	return true
}

// keepOnly forgets the plugins that are gone, and reports whether there were any.
func (p *plugins) keepOnly(paths []string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.outputs)
	maps.DeleteFunc(p.outputs, func(path string, _ map[string][]ldif.Operation) bool { return !slices.Contains(paths, path) })
	return len(p.outputs) < before
}

// apply is the Sift of every source: the plugins in order of name, and then
// BDII's one built-in repair.
func (p *plugins) apply(entries []directory.Entry, report func(directory.Finding)) []directory.Entry {
	p.mu.RLock()
	defer p.mu.RUnlock()
	paths, applied := slices.Sorted(maps.Keys(p.outputs)), slices.Clone(entries)
	var builder directory.Builder
	for i, entry := range entries {
		var changes []ldif.Operation
		if len(paths) > 0 {
			key := changeKey(entry.DN())
			for _, path := range paths {
				changes = append(changes, p.outputs[path][key]...)
			}
		}
		if len(changes) > 0 {
			applied[i] = modify(p.schema, entry, changes, report)
		}
		if isMixedRoot(applied[i]) {
			applied[i] = builder.Container(p.schema, entry.DN())
		}
	}
	return applied
}

// isMixedRoot recognises the root that ARC once gave both Mds and GlueTop. BDII
// cuts it down to its name, or a search for GLUE entries would find it.
func isMixedRoot(e directory.Entry) bool {
	if !strings.HasPrefix(e.DN().Key(), "Mds-Vo-name=") {
		return false
	}
	classes := e.Values("objectClass")
	return slices.Contains(classes, "Mds") && slices.Contains(classes, "GlueTop")
}
