package directory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/schema"
)

// An Edition collects the whole output of one run of a source. It serves what
// can be served: a bad value costs that value, a bad record that record, and
// each is reported as a Finding. It is not safe for concurrent use.
type Edition struct {
	// MaxBytes limits the total size of the entries, and MaxEntries their
	// number. Zero is no limit.
	MaxBytes, MaxEntries int
	// MaxFindings limits how many findings are kept; all are counted. Zero is
	// no limit.
	MaxFindings int
	// Serving is how many entries the source serves from earlier runs. It lets a
	// provider tell "there never was anything" from "everything has gone".
	Serving int
	// Partial says that the entries hold only some of their attributes, so that it is
	// no fault to lack a required one.
	Partial bool

	schema  *schema.Schema
	checker checker

	entries []Entry
	bytes   int
	// taken maps a DN's key to its place in entries. removed holds the DNs given to
	// Remove, whose places are empty.
	taken    map[string]int
	removed  map[string]DN
	findings []Finding
	reported int
	dropped  int
	gaps     []Gap

	previous, memory Memory
}

// Memory holds the faultless entries of an edition by the fingerprint of the
// text that they came from, so that the next edition need not parse it again.
type Memory map[uint64]Entry

// NewEdition starts an edition. previous may be nil.
func NewEdition(s *schema.Schema, previous Memory) *Edition {
	e := &Edition{
		schema:   s,
		entries:  make([]Entry, 0, len(previous)),
		taken:    make(map[string]int, len(previous)),
		previous: previous,
		memory:   make(Memory, len(previous)),
	}
	e.checker = checker{schema: s, report: e.Report}
	return e
}

// Inherit takes over the working memory of an edition that is finished, which
// saves a stream of small editions from making it anew for each.
func (e *Edition) Inherit(finished *Edition) {
	e.checker, finished.checker = finished.checker, checker{}
	e.checker.report = e.Report
}

// Schema returns the schema that the edition checks against.
func (e *Edition) Schema() *schema.Schema { return e.schema }

// Add checks a draft and publishes it; the draft may be reused afterwards. The
// only error is that the edition has passed a limit, which should end the run.
func (e *Edition) Add(d *Draft) error {
	if entry, ok := e.checker.check(d, e.Partial); ok {
		return e.publish(entry, d.File, d.Line)
	}
	return nil
}

// AddFingerprinted is Add for a source that can hash a record before parsing
// it. If the previous edition had a record with this fingerprint, its entry is
// used again; otherwise parse is called, and returns nil to skip the record.
func (e *Edition) AddFingerprinted(fingerprint uint64, file string, line int, parse func() *Draft) error {
	before := e.reported
	entry, ok := e.previous[fingerprint]
	if !ok {
		if d := parse(); d != nil {
			entry, ok = e.checker.check(d, e.Partial)
		}
	}
	if !ok {
		return nil
	}
	// A faulty record is parsed every time, which keeps its findings current.
	if e.reported == before {
		e.memory[fingerprint] = entry
	}
	return e.publish(entry, file, line)
}

// Put is Add for a source that sends changes: the entry takes the place of any
// with its DN.
func (e *Edition) Put(d *Draft) error {
	entry, ok := e.checker.check(d, e.Partial)
	if !ok {
		return nil
	}
	key := entry.DN().key
	delete(e.removed, key)
	place, taken := e.taken[key]
	if !taken {
		return e.publish(entry, d.File, d.Line)
	}
	e.bytes += entry.Size() - e.entries[place].Size()
	e.entries[place], e.taken[key] = entry, place
	return e.checkLimits()
}

// Remove is the change that deletes an entry.
func (e *Edition) Remove(dn DN) {
	if place, taken := e.taken[dn.key]; taken {
		e.bytes -= e.entries[place].Size()
		e.entries[place] = Entry{}
	}
	if e.removed == nil {
		e.removed = map[string]DN{}
	}
	e.removed[dn.key] = dn
}

// Removed returns the DNs given to Remove and not put again since, in any order.
func (e *Edition) Removed() []DN { return slices.Collect(maps.Values(e.removed)) }

// Lookup returns the edition's entry with this DN. An entry that it removes is
// mentioned, and zero.
func (e *Edition) Lookup(dn DN) (entry Entry, mentioned bool) {
	if place, taken := e.taken[dn.key]; taken {
		return e.entries[place], true
	}
	_, mentioned = e.removed[dn.key]
	return entry, mentioned
}

func (e *Edition) publish(entry Entry, file string, line int) error {
	dn := entry.DN()
	if _, taken := e.taken[dn.key]; taken {
		e.Report(Finding{File: file, Line: line, DN: dn.text, Cause: "an earlier record has this DN" + RecordDropped})
		return nil
	}
	e.taken[dn.key] = len(e.entries)
	e.entries = append(e.entries, entry)
	e.bytes += entry.Size()
	return e.checkLimits()
}

func (e *Edition) checkLimits() error {
	switch {
	case e.MaxBytes > 0 && e.bytes > e.MaxBytes:
		return fmt.Errorf("the entries take more than the limit of %d bytes", e.MaxBytes)
	case e.MaxEntries > 0 && len(e.entries) > e.MaxEntries:
		return fmt.Errorf("there are more entries than the limit of %d", e.MaxEntries)
	}
	return nil
}

// Report records a fault in the source's data.
func (e *Edition) Report(f Finding) {
	if e.reported++; strings.HasSuffix(f.Cause, RecordDropped) {
		e.dropped++
	}
	if e.MaxFindings == 0 || len(e.findings) < e.MaxFindings {
		f.DN, f.Attribute, f.Cause = clip(f.DN, 1024), clip(f.Attribute, 128), clip(f.Cause, 512)
		e.findings = append(e.findings, f)
	}
}

// Missing records that the edition lacks part of what its source should have.
// Every answer that draws on the edition passes the notice on.
func (e *Edition) Missing(g Gap) { e.gaps = append(e.gaps, g) }

// Entries returns the entries in the order given, one for each DN.
func (e *Edition) Entries() []Entry {
	if len(e.removed) == 0 {
		return e.entries
	}
	return slices.DeleteFunc(slices.Clone(e.entries), Entry.IsZero)
}

// Findings returns the findings that were kept, and how many there were in all.
func (e *Edition) Findings() (kept []Finding, total int) { return e.findings, e.reported }

// Dropped returns how many records could not be served at all.
func (e *Edition) Dropped() int { return e.dropped }

// Has reports whether the edition has an entry with this DN.
func (e *Edition) Has(dn DN) bool {
	entry, _ := e.Lookup(dn)
	return !entry.IsZero()
}

// Vet reports a field of a draft that Add would drop, and says whether it passes.
func (e *Edition) Vet(d *Draft, f *Field) bool {
	e.checker.draft = d
	return e.checker.vet(f) != nil
}

// Gaps returns what was passed to Missing.
func (e *Edition) Gaps() []Gap { return e.gaps }

// Memory returns what the source's next edition should start from.
func (e *Edition) Memory() Memory { return e.memory }
