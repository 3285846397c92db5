// Package ldif reads and writes the LDAP Data Interchange Format (RFC 2849).
//
// The reader takes LDIF as people and programs really write it, and a fault
// costs only the line or record that has it. It never opens a URL.
package ldif

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRecordBytes limits the text of one record.
const MaxRecordBytes = 16 << 20

// A Scanner cuts a stream into records without parsing them, so that one which
// has not changed can be recognised by its hash alone.
type Scanner struct {
	records *bufio.Scanner
	// line is where the current record starts, and next where the unread text does.
	line, next int
	// seen and lines measure the part of the unread text that split has been over.
	seen, lines int
	// endAtBlank is for a stream, in which the next record may be long in coming.
	endAtBlank bool
}

// NewScanner returns a Scanner for r, which is UTF-8 unless a byte order mark
// says otherwise.
func NewScanner(r io.Reader) *Scanner {
	text := transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(encoding.Nop.NewDecoder()))
	s := &Scanner{records: bufio.NewScanner(text), next: 1}
	s.records.Buffer(make([]byte, 64<<10), MaxRecordBytes)
	s.records.Split(s.split)
	return s
}

// Scan moves to the next record, and reports whether there is one.
func (s *Scanner) Scan() bool { return s.records.Scan() }

// Bytes returns the record's text, which is valid until the next Scan.
func (s *Scanner) Bytes() []byte { return s.records.Bytes() }

// Line returns the number of the record's first line.
func (s *Scanner) Line() int { return s.line }

// Err returns what stopped the scan, or nil at the end of the input.
func (s *Scanner) Err() error {
	if errors.Is(s.records.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: the record is longer than the limit of %d MB", s.next, MaxRecordBytes>>20)
	}
	return s.records.Err()
}

// split ends a record before the next "dn:" line, not at a blank line, because
// providers leave blank lines out and editors put extra ones in.
func (s *Scanner) split(data []byte, atEOF bool) (advance int, record []byte, err error) {
	for {
		length := bytes.IndexByte(data[s.seen:], '\n')
		end := s.seen + length + 1
		blank := s.endAtBlank && length >= 0 && len(bytes.TrimSpace(data[s.seen:end])) == 0
		if length < 0 || !blank && !atEOF && len(data) < end+len("dn:") && bytes.IndexByte(data[end:], '\n') < 0 {
			break
		}
		s.seen, s.lines = end, s.lines+1
		if blank || startsRecord(data[end:]) {
			s.line, s.next, s.seen, s.lines = s.next, s.next+s.lines, 0, 0
			return end, data[:end], nil
		}
	}
	// What a stream leaves unfinished may have been cut short.
	if !atEOF || len(data) == 0 || s.endAtBlank {
		return 0, nil, nil
	}
	s.line, s.seen = s.next, 0
	return len(data), data, nil
}

func startsRecord(text []byte) bool {
	return len(text) > 2 && text[0]|0x20 == 'd' && text[1]|0x20 == 'n' && text[2] == ':'
}
