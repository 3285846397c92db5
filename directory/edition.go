package directory

import (
	"fmt"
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

	schema  *schema.Schema
	checker checker

	entries  []Entry
	bytes    int
	taken    map[string]struct{}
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
		taken:    make(map[string]struct{}, len(previous)),
		previous: previous,
		memory:   make(Memory, len(previous)),
	}
	e.checker = checker{schema: s, report: e.Report}
	return e
}

// Schema returns the schema that the edition checks against.
func (e *Edition) Schema() *schema.Schema { return e.schema }

// Add checks a draft and publishes it; the draft may be reused afterwards. The
// only error is that the edition has passed a limit, which should end the run.
func (e *Edition) Add(d *Draft) error {
	if entry, ok := e.checker.check(d); ok {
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
			entry, ok = e.checker.check(d)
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

func (e *Edition) publish(entry Entry, file string, line int) error {
	dn, before := entry.DN(), len(e.taken)
	if e.taken[dn.key] = struct{}{}; len(e.taken) == before {
		e.Report(Finding{File: file, Line: line, DN: dn.text, Cause: "an earlier record has this DN" + RecordDropped})
		return nil
	}
	e.entries = append(e.entries, entry)
	e.bytes += entry.Size()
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
func (e *Edition) Entries() []Entry { return e.entries }

// Findings returns the findings that were kept, and how many there were in all.
func (e *Edition) Findings() (kept []Finding, total int) { return e.findings, e.reported }

// Dropped returns how many records could not be served at all.
func (e *Edition) Dropped() int { return e.dropped }

// Has reports whether the edition has an entry with this DN.
func (e *Edition) Has(dn DN) bool {
	_, has := e.taken[dn.key]
	return has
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
