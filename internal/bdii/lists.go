package bdii

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/schema"
)

// settleTime is how long a changed list must stay the same to count as written.
const settleTime = 300 * time.Millisecond

// A listing is one line of site-urls.conf or top-urls.conf.
type listing struct {
	name string
	url  grip.URL
	base directory.DN
}

// A list is a file of children, and the provider that follows it. It publishes
// no entry; being a source gives it a status and findings.
type list struct {
	path  string
	level level
	// changed is told the children whenever the text differs from the last.
	changed func([]giis.Child)

	text     []byte
	findings []directory.Finding
}

func (b *BDII) followLists() {
	s := b.gris.Schema()
	var mu sync.Mutex
	var children [2][]giis.Child
	for i, l := range []*list{
		{path: b.options.SiteURLs, level: siteLevel(s, cmp.Or(b.options.SiteName, "-"))},
		{path: b.options.TopURLs, level: topLevel(s)},
	} {
		if l.path == "" {
			continue
		}
		l.changed = func(listed []giis.Child) {
			for j := range listed {
				listed[j].Period, listed[j].Deadline = b.options.Poll, b.options.Deadline
			}
			mu.Lock()
			defer mu.Unlock()
			children[i] = listed
			b.children.Set(slices.Concat(children[0], children[1]))
		}
		// The children must be there for the first search to wait for them.
		if text, err := os.ReadFile(l.path); err == nil {
			_ = l.read(s, text) // The source's first run reports it.
		}
		b.gris.Add(gris.SourceOptions{Name: l.path, Provider: l, Background: true, TTL: reviewInterval})
	}
}

// Provide implements gris.Provider. While the list cannot be read, its children
// stay as they were.
func (l *list) Provide(ctx context.Context, out *directory.Edition) error {
	text, err := os.ReadFile(l.path)
	for last := l.text; err == nil && !bytes.Equal(text, last); {
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
			return ctx.Err()
		}
		last = text
		text, err = os.ReadFile(l.path)
	}
	if err == nil && !bytes.Equal(text, l.text) {
		err = l.read(out.Schema(), text)
	}
	for _, finding := range l.findings {
		out.Report(finding)
	}
	return err
}

func (l *list) read(s *schema.Schema, text []byte) error {
	var children []giis.Child
	var findings []directory.Finding
	names := map[string]int{}
	err := eachLine(bytes.NewReader(text), func(number int, line string) {
		listed, err := parseListing(s, line)
		if err != nil {
			findings = append(findings, directory.Finding{File: l.path, Line: number, Cause: err.Error() + "; line skipped"})
		}
		if listed == nil {
			return
		}
		if names[listed.name]++; names[listed.name] > 1 {
			listed.name += fmt.Sprintf("#%d", names[listed.name])
		}
		children = append(children, l.level.childrenFor(listed)...)
	})
	if err != nil {
		return err
	}
	l.text, l.findings = text, findings
	l.changed(children)
	return nil
}

var (
	listingLine = regexp.MustCompile(`^(\S+)\s+(\S+://.*)$`)
	hasPort     = regexp.MustCompile(`^[^/]*//[^/]*:\d+/`)
)

// parseListing gives nil and no error for a comment.
func parseListing(s *schema.Schema, line string) (*listing, error) {
	if line, _, _ = strings.Cut(line, "#"); line == "" {
		return nil, nil
	}
	parts := listingLine.FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil || !hasPort.MatchString(parts[2]) {
		return nil, errors.New("expected a name and then ldap://host:port/base, with the port")
	}
	url, err := grip.ParseURL(parts[2])
	if err != nil {
		return nil, err
	}
	base, err := directory.ParseDN(s, url.DN)
	if err != nil {
		return nil, err
	}
	if !base.Within(mustDN(s, "o=grid")) && !base.Within(mustDN(s, "o=glue")) {
		return nil, fmt.Errorf("the base %q is not under o=grid or o=glue", url.DN)
	}
	return &listing{name: parts[1], url: url, base: base}, nil
}
