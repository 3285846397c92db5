package gen

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// Write writes the tree as LDIF, parents first.
func (t Tree) Write(out io.Writer) error {
	w := &writer{out: bufio.NewWriterSize(out, 1<<20)}
	t.write(w)
	w.put("\n")
	return w.out.Flush()
}

// WriteFile writes the tree to a new file.
func (t Tree) WriteFile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(t.Write(file), file.Close())
}

// writer writes one entry after another, and draws their values.
type writer struct {
	out     *bufio.Writer
	random  *rand.Rand
	started bool
}

// reseed gives each site its own stream, so that a site is the same in a grid of any size.
func (w *writer) reseed(g Grid, site Site) {
	w.random = rand.New(rand.NewPCG(g.Seed, uint64(site)))
}

// entry starts an entry with its naming attribute, and returns its DN.
func (w *writer) entry(parent, attr, value string, classes ...string) string {
	dn := attr + "=" + value
	if parent != "" {
		dn += "," + parent
	}
	w.begin(dn, classes...)
	w.text(attr, value)
	return dn
}

func (w *writer) begin(dn string, classes ...string) {
	if w.started {
		w.put("\n")
	}
	w.started = true
	w.text("dn", dn)
	w.text("objectClass", classes...)
}

func (w *writer) text(attr string, values ...string) {
	for _, value := range values {
		if needsBase64(value) {
			w.put(attr, ":: ", base64.StdEncoding.EncodeToString([]byte(value)), "\n")
		} else {
			w.put(attr, ": ", value, "\n")
		}
	}
}

func (w *writer) number(attr string, n int) { w.text(attr, strconv.Itoa(n)) }

// below writes a random number under the limit.
func (w *writer) below(attr string, limit int) { w.number(attr, w.random.IntN(limit)) }

// oneOf writes a random choice.
func (w *writer) oneOf(attr string, choices ...string) {
	w.text(attr, choices[w.random.IntN(len(choices))])
}

// someVOs draws distinct VOs.
func (w *writer) someVOs(count int) []string {
	first := w.random.IntN(VOs)
	vos := make([]string, count)
	for i := range vos {
		vos[i] = VO(first + 7*i)
	}
	return vos
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.out.WriteString(part) // Flush reports the first error
	}
}

func needsBase64(value string) bool {
	return strings.HasPrefix(value, " ") || strings.HasSuffix(value, " ") ||
		strings.ContainsFunc(value, func(r rune) bool { return r > '~' })
}

func prefixed(prefix string, values []string) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = prefix + value
	}
	return list
}
