package program

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

// Limits on what one run passes to Options.Stderr.
const (
	maxStderrLines     = 100
	maxStderrLineBytes = 1024
)

// lineWriter passes on the first lines written to it that are not blank. It
// takes everything, so that a talkative program never blocks.
type lineWriter struct {
	mu    sync.Mutex
	emit  func(line string)
	line  []byte
	lines int
}

func (w *lineWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(text) {
		w.line = append(w.line, piece[:min(len(piece), maxStderrLineBytes-len(w.line))]...)
		if piece[len(piece)-1] == '\n' {
			w.endLine()
		}
	}
	return len(text), nil
}

func (w *lineWriter) endLine() {
	line := bytes.TrimRight(w.line, " \t\r\n")
	w.line = w.line[:0]
	if len(line) == 0 || w.emit == nil {
		return
	}
	if w.lines++; w.lines <= maxStderrLines {
		w.emit(strings.ToValidUTF8(string(line), "?"))
	}
}

// finish passes on what is left, after which nothing more is.
func (w *lineWriter) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
	if w.lines > maxStderrLines {
		w.emit(fmt.Sprintf("(%d more lines left out)", w.lines-maxStderrLines))
	}
	w.emit = nil
}
