package ldif

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

const (
	// maxBatch is the most records that one commit holds, after the first.
	maxBatch = 1024
	// The first commit replaces everything, so it waits for the opening records to
	// pause for openingPause, or to have gone on for openingLimit.
	openingPause = 200 * time.Millisecond
	openingLimit = 5 * time.Second
)

type numberedRecord struct {
	text string
	line int
}

// Follow applies the records of an endless stream to a feed, each as soon as the
// blank line after it has come. An entry takes the place of any with its DN, and
// a change record changes one. It returns when r ends. If the feed fails, it calls
// interrupt, which must make r end.
func Follow(r io.Reader, out directory.Feed, interrupt func()) error {
	records := make(chan numberedRecord, maxBatch)
	scanner := NewScanner(r)
	scanner.endAtBlank = true
	go func() {
		defer close(records)
		for scanner.Scan() {
			records <- numberedRecord{string(scanner.Bytes()), scanner.Line()}
		}
	}()
	f := follower{out: out, records: records}
	f.parser.Report = func(finding directory.Finding) { out.Edition().Report(finding) }
	var err error
	whole := true
	for first := range records {
		if err != nil {
			continue
		}
		if err = f.gather(first, whole); err == nil {
			// An opening that was broken off must not remove what it had yet to give.
			err = out.Commit(whole && (!f.ended || out.Edition().Serving == 0))
		}
		if whole = false; err != nil {
			interrupt()
		}
	}
	return cmp.Or(err, scanner.Err())
}

type follower struct {
	out     directory.Feed
	records <-chan numberedRecord
	parser  Parser
	ended   bool
}

// gather applies a record and those that belong in the same commit.
func (f *follower) gather(record numberedRecord, opening bool) error {
	start := time.Now()
	for count, open := 1, true; open; count++ {
		if err := f.apply(f.parser.Parse(record.text, record.line)); err != nil {
			return err
		}
		switch waiting := len(f.records) > 0; {
		case opening && time.Since(start) > openingLimit && !waiting, !opening && (count == maxBatch || !waiting):
			return nil
		case waiting:
			record, open = <-f.records
		default:
			select {
			case record, open = <-f.records:
			case <-time.After(openingPause):
				return nil
			}
		}
	}
	f.ended = true
	return nil
}

func (f *follower) apply(record *directory.Draft) error {
	if record == nil {
		return nil
	}
	edition, kind := f.out.Edition(), strings.ToLower(record.Value("changetype"))
	if kind == "" || kind == "add" {
		if draft := AsEntry(record, edition.Report); draft != nil {
			return edition.Put(draft)
		}
		return nil
	}
	drop := func(cause string) error {
		edition.Report(directory.Finding{Line: record.Line, DN: record.DN, Cause: cause + directory.RecordDropped})
		return nil
	}
	dn, err := directory.ParseDN(edition.Schema(), record.DN)
	if err != nil {
		return drop(err.Error())
	}
	switch entry := f.out.Lookup(dn); {
	case kind == "delete":
		edition.Remove(dn)
		return nil
	case kind != "modify":
		return drop("the changetype is not add, modify or delete; to rename, delete and add")
	case entry.IsZero():
		return drop("there is no such entry to modify")
	default:
		draft := entry.Draft()
		draft.DN, draft.Line = record.DN, record.Line
		for _, operation := range Operations(record, edition) {
			operation.Apply(&draft)
		}
		return edition.Put(&draft)
	}
}
