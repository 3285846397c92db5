package rfc4512

import "strings"

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	bareWord
	quotedWord
	unclosedQuote
	openParen
	closeParen
)

type token struct {
	kind tokenKind
	text string
}

func (t token) isWord() bool { return t.kind == bareWord || t.kind == quotedWord }

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the file"
	case unclosedQuote:
		return "a quote that is never closed"
	}
	return `"` + t.text + `"`
}

// A scanner cuts a file into tokens. It treats "$" as white space, since a list
// means the same without it.
type scanner struct {
	rest  string
	line  int
	depth int // of parentheses
}

func (s *scanner) next() token {
	s.skipBlanks()
	if s.rest == "" {
		return token{kind: endOfFile}
	}
	switch s.rest[0] {
	case '(':
		s.depth++
		return token{openParen, s.take(1)}
	case ')':
		s.depth--
		return token{closeParen, s.take(1)}
	case '\'', '"':
		length := strings.IndexByte(s.rest[1:], s.rest[0])
		if length < 0 {
			return token{kind: unclosedQuote}
		}
		text := s.take(length + 2)
		s.line += strings.Count(text, "\n")
		return token{quotedWord, text[1 : length+1]}
	}
	length := 1
	for length < len(s.rest) && !endsWord(s.rest[length]) {
		length++
	}
	return token{bareWord, s.take(length)}
}

func endsWord(c byte) bool { return isBlank(c) || c == '(' || c == ')' || c == '\'' }

func isBlank(c byte) bool { return c <= ' ' || c == '$' }

func (s *scanner) take(n int) string {
	text := s.rest[:n]
	s.rest = s.rest[n:]
	return text
}

func (s *scanner) skipBlanks() {
	for s.rest != "" {
		switch c := s.rest[0]; {
		case c == '#':
			s.skipComment()
		case isBlank(c):
			if c == '\n' {
				s.line++
			}
			s.rest = s.rest[1:]
		default:
			return
		}
	}
}

// skipComment passes a comment. Between definitions, indented lines continue
// it, as in slapd, where one "#" disables a whole definition.
func (s *scanner) skipComment() {
	for {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line++
		if s.depth > 0 || s.rest == "" || s.rest[0] != ' ' && s.rest[0] != '\t' {
			return
		}
	}
}
