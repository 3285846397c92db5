package ldif

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/gridinfo/gridinfo/directory"
)

// Errors for input that holds no record and does not say that it means to. A
// source with nothing to publish gives a version line or a comment.
var (
	ErrEmpty   = errors.New(`there is no text at all; to publish nothing, write "version: 1"`)
	ErrNotLDIF = errors.New(`the text is not LDIF: no line starts with "dn:"`)
)

// Publish adds every entry in r to an edition, with file as the name in
// findings. Records that the previous edition had are not parsed again.
func Publish(out *directory.Edition, r io.Reader, file string) error {
	verdict := ErrEmpty
	parser := Parser{File: file, Report: func(f directory.Finding) {
		out.Report(f)
		verdict = ErrNotLDIF
	}}
	records := 0
	scanner := NewScanner(r)
	parse := func() *directory.Draft {
		return AsEntry(parser.Parse(string(scanner.Bytes()), scanner.Line()), out.Report)
	}
	for scanner.Scan() {
		text := scanner.Bytes()
		if startsRecord(text) {
			records++
		} else if len(bytes.TrimSpace(text)) > 0 {
			verdict = nil
		}
		if err := out.AddFingerprinted(xxhash.Sum64(text), file, scanner.Line(), parse); err != nil {
			return err
		}
	}
	if err := scanner.Err(); err != nil || records > 0 {
		return err
	}
	return verdict
}

// AsEntry returns the entry that a record describes. It reports a change
// record, other than an add, and returns nil for it as it does for nil.
func AsEntry(d *directory.Draft, report func(directory.Finding)) *directory.Draft {
	if d == nil {
		return nil
	}
	at := slices.IndexFunc(d.Fields, func(f directory.Field) bool { return !strings.EqualFold(f.Name, "control") })
	if at < 0 || !strings.EqualFold(d.Fields[at].Name, "changetype") {
		return d
	}
	if change := d.Fields[at]; !strings.EqualFold(change.Value, "add") {
		report(directory.Finding{
			File: d.File, Line: change.Line, DN: d.DN, Attribute: change.Name,
			Cause: "a " + change.Value + " is a change and not an entry" + directory.RecordDropped,
		})
		return nil
	}
	d.Fields = d.Fields[at+1:]
	return d
}
