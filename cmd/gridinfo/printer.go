package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
)

// A printer is the directory.Sink that shows an answer.
type printer struct {
	command *cobra.Command
	out     *bufio.Writer
	entries entryFormat
	count   int
}

// An entryFormat appends what to print for each entry, and after the last.
type entryFormat interface {
	entry(dst []byte, e directory.Entry, index int) []byte
	end(dst []byte, count int) []byte
}

func newPrinter(format string, command *cobra.Command) *printer {
	formats := map[string]entryFormat{"ldif": ldifFormat{}, "json": jsonFormat{}, "table": new(tableFormat)}
	return &printer{command: command, out: bufio.NewWriterSize(command.OutOrStdout(), 64<<10), entries: formats[format]}
}

// write leaves errors to close, as a bufio.Writer keeps its first.
func (p *printer) write(text []byte) { _, _ = p.out.Write(text) }

func (p *printer) warn(text string) { p.command.PrintErrln("gridinfo: warning:", text) }

func (p *printer) Entries(batch []directory.Entry) error {
	for _, entry := range batch {
		p.write(p.entries.entry(p.out.AvailableBuffer(), entry, p.count))
		p.count++
	}
	return p.out.Flush()
}

func (p *printer) Referral(urls []string) error {
	p.warn("more entries may be at " + directory.Printable(strings.Join(urls, " or ")))
	return nil
}

func (p *printer) Missing(gap directory.Gap) error {
	p.warn(gap.String())
	return nil
}

func (p *printer) close() error {
	p.write(p.entries.end(nil, p.count))
	return p.out.Flush()
}

type ldifFormat struct{}

func (ldifFormat) entry(dst []byte, e directory.Entry, _ int) []byte { return ldif.AppendEntry(dst, e) }
func (ldifFormat) end(dst []byte, _ int) []byte                      { return dst }

// planFormat goes with --explain, which prints no entries.
type planFormat struct{}

func (planFormat) entry(dst []byte, _ directory.Entry, _ int) []byte { return dst }
func (planFormat) end(dst []byte, count int) []byte {
	return fmt.Appendf(dst, "entries found: %d\n", count)
}

// jsonFormat is an array with an entry on each line.
type jsonFormat struct{}

// A jsonEntry has a Change only in a watch.
type jsonEntry struct {
	Change     string              `json:"change,omitempty"`
	DN         string              `json:"dn"`
	Attributes map[string][]string `json:"attributes,omitzero"`
}

func (jsonFormat) entry(dst []byte, e directory.Entry, index int) []byte {
	if index == 0 {
		return appendJSON(append(dst, "[\n"...), e, "")
	}
	return appendJSON(append(dst, ",\n"...), e, "")
}

func appendJSON(dst []byte, e directory.Entry, change string) []byte {
	record := jsonEntry{change, e.DN().String(), map[string][]string{}}
	for a := range e.Attributes() {
		name, values := a.Name(), slices.Collect(a.Values())
		// JSON has no way to hold other bytes.
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			name += ";base64"
			for i, value := range values {
				values[i] = base64.StdEncoding.EncodeToString([]byte(value))
			}
		}
		record.Attributes[name] = values
	}
	encoded, _ := json.Marshal(record)
	return append(dst, encoded...)
}

func (jsonFormat) end(dst []byte, count int) []byte {
	if count == 0 {
		return append(dst, "[]\n"...)
	}
	return append(dst, "\n]\n"...)
}

// tableFormat has a column for every attribute seen, so it prints at the end.
type tableFormat struct {
	columns []string
	rows    []directory.Entry
}

func (t *tableFormat) entry(dst []byte, e directory.Entry, _ int) []byte {
	t.rows = append(t.rows, e)
	for a := range e.Attributes() {
		if !slices.Contains(t.columns, a.Name()) {
			t.columns = append(t.columns, a.Name())
		}
	}
	return dst
}

func (t *tableFormat) end(dst []byte, _ int) []byte {
	var rows [][]string
	for _, entry := range t.rows {
		var row []string
		for _, name := range t.columns {
			row = append(row, strings.Join(entry.Values(name), ", "))
		}
		rows = append(rows, append(row, entry.DN().String()))
	}
	text := bytes.NewBuffer(dst)
	printTable(text, append(t.columns, "dn"), rows)
	return text.Bytes()
}

// printTable prints nothing when there are no rows.
func printTable(to *bytes.Buffer, heading []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i, cell := range row {
			row[i] = directory.Printable(cell)
		}
		_, _ = io.WriteString(table, strings.TrimRight(strings.Join(row, "\t"), "\t")+"\n")
	}
	_ = table.Flush()
}

func printJSON[T any](to io.Writer, value T) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
