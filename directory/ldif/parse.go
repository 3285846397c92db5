package ldif

import (
	"encoding/base64"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

// Separator is the name of the field that Parse gives for the "-" line between
// the operations of a change record.
const Separator = "-"

// BlankLineInside is the Cause of the one finding of Parse that loses nothing.
const BlankLineInside = "a blank line comes before this line, inside the record; read as one record"

// A Parser turns the text of records into drafts.
type Parser struct {
	// File is the name that drafts and findings carry.
	File string
	// Report is told of every line that is dropped.
	Report func(directory.Finding)

	draft directory.Draft
	// rest is the unread text, which starts at line next.
	rest string
	next int
}

// Parse reads one record of a Scanner, which starts at the given line. It
// returns nil if the text holds no record. The draft is valid until the next
// call, and keeps "changetype" and its like as fields.
func (p *Parser) Parse(text string, line int) *directory.Draft {
	p.rest, p.next = text, line
	p.draft = directory.Draft{File: p.File, Line: line, Fields: p.draft.Fields[:0]}
	if !startsRecord([]byte(text[:min(len(text), len("dn:"))])) {
		p.skipSurroundings()
		return nil
	}
	first, _ := p.nextLine()
	dn, cause := parseField(first)
	if cause != "" {
		p.fault(line, "dn", cause+directory.RecordDropped)
		return nil
	}
	p.draft.DN = dn.Value
	for p.rest != "" {
		text, line := p.nextLine()
		switch {
		case text == "":
			if !p.resume() {
				p.skipSurroundings()
			}
		case text[0] == '#':
		case text == Separator:
			p.draft.Fields = append(p.draft.Fields, directory.Field{Name: Separator, Line: line})
		default:
			p.addField(text, line)
		}
	}
	return &p.draft
}

// resume moves past the blank lines inside a record, which ARC's GLUE 1 provider
// prints, and reports whether the record does go on. It does not if what follows
// looks like another record that has lost its DN.
func (p *Parser) resume() bool {
	ahead := *p
	text, line := "", 0
	for text == "" || text[0] == '#' {
		if ahead.rest == "" || startsRecord([]byte(strings.TrimLeft(text, "# \t"))) {
			return false
		}
		p.rest, p.next = ahead.rest, ahead.next
		text, line = ahead.nextLine()
	}
	if field, cause := parseField(text); cause != "" || isFraming(strings.ToLower(field.Name)) || !isName(field.Name) {
		return false
	}
	if classes, others := ahead.paragraph(text); classes > 0 && others > 0 && p.draft.Value("objectClass") != "" {
		return false
	}
	p.fault(line, "", BlankLineInside)
	return true
}

// paragraph counts the objectClass lines and the others up to the next blank one.
func (p *Parser) paragraph(text string) (classes, others int) {
	for ; text != ""; text, _ = p.nextLine() {
		if name, _, _ := strings.Cut(text, ":"); strings.EqualFold(name, "objectClass") {
			classes++
		} else if text[0] != '#' {
			others++
		}
	}
	return classes, others
}

// isName is false for a "dn:" line that is indented or has a stray mark before it.
func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (p *Parser) addField(text string, line int) {
	field, cause := parseField(text)
	switch {
	case cause != "":
		p.fault(line, field.Name, cause+"; line dropped")
	case field.Name == "version" && field.Value == "1" && p.rest == "":
		// It introduces the next record, with no blank line before it.
	default:
		field.Line = line
		p.draft.Fields = append(p.draft.Fields, field)
	}
}

func (p *Parser) fault(line int, attribute, cause string) {
	p.Report(directory.Finding{File: p.File, Line: line, DN: p.draft.DN, Attribute: attribute, Cause: cause})
}

// nextLine returns the next line, unfolded and without trailing space.
func (p *Parser) nextLine() (text string, number int) {
	number = p.next
	text = p.nextPiece()
	if text != "" && strings.HasPrefix(p.rest, " ") {
		var unfolded strings.Builder
		unfolded.WriteString(text)
		// A line of nothing but spaces is a blank one, unless a folded one follows.
		for strings.HasPrefix(p.rest, " ") && !p.atBlankLine() {
			unfolded.WriteString(p.nextPiece()[1:])
		}
		text = unfolded.String()
	}
	for text != "" && isSpace(text[len(text)-1]) && !strings.HasSuffix(text, `\ `) {
		text = text[:len(text)-1]
	}
	return text, number
}

func (p *Parser) atBlankLine() bool {
	piece, after, _ := strings.Cut(p.rest, "\n")
	return strings.TrimSpace(piece) == "" && !strings.HasPrefix(after, " ")
}

func (p *Parser) nextPiece() (piece string) {
	piece, p.rest, _ = strings.Cut(p.rest, "\n")
	p.next++
	return strings.TrimSuffix(piece, "\r")
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

// parseField splits a line, or says why it cannot be used.
func parseField(text string) (field directory.Field, cause string) {
	name, value, found := strings.Cut(text, ":")
	if !found {
		return field, "the line has no colon"
	}
	field.Name = name
	switch {
	case strings.IndexByte(value, '\r') >= 0:
		return field, "the line holds a carriage return, and lines must end in LF or CRLF"
	case strings.HasPrefix(value, "<"):
		return field, "values given by URL are never read"
	case strings.HasPrefix(value, ":"):
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(value[1:]))
		if err != nil {
			return field, "the value is not valid base64"
		}
		value = string(decoded)
	default:
		for value != "" && isSpace(value[0]) {
			value = value[1:]
		}
	}
	field.Value = value
	return field, ""
}

// skipSurroundings reads what lies between records: comments, a version, and
// the lines that ldapsearch adds. Anything else is reported once a paragraph.
func (p *Parser) skipSurroundings() {
	for reported := false; p.rest != ""; {
		text, line := p.nextLine()
		field, cause := parseField(text)
		switch name := strings.ToLower(field.Name); {
		case text == "":
			reported = false
		case reported || text[0] == '#' && !strings.Contains(text, "\r"):
		case name == "result" && !strings.HasPrefix(field.Value, "0"):
			p.stray(line, "the search that wrote this ended with "+field.Value+", so entries may be lacking")
		case cause == "" && isFraming(name):
		case strings.Contains(text, "\r"):
			p.stray(line, "lines end in a bare carriage return and not in LF or CRLF; text dropped")
			reported = true
		default:
			p.stray(line, `this text is in no record, which starts with "dn:" and ends at a blank line; text dropped`)
			reported = true
		}
	}
}

func (p *Parser) stray(line int, cause string) {
	p.Report(directory.Finding{File: p.File, Line: line, Cause: cause})
}

func isFraming(name string) bool {
	switch name {
	case "version", "search", "result", "ref", "matcheddn", "text", "control", "pagedresults", "sortresult":
		return true
	}
	return false
}
