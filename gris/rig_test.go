package gris_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

var testSchema = sync.OnceValue(schema.New)

// A rig is a GRIS on the fake clock, and its log.
type rig struct {
	*gris.GRIS
	t *testing.T

	mu  sync.Mutex
	log strings.Builder
}

// onFakeClock also fails a test that leaves a goroutine behind.
func onFakeClock(t *testing.T, test func(*testing.T, *rig)) {
	testSchema()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, "")) })
}

func newRig(t *testing.T, saveDir string) *rig {
	r := &rig{t: t}
	r.GRIS = gris.New(gris.Options{Schema: testSchema(), Logger: slog.New(slog.NewTextHandler(r, nil)), SaveDir: saveDir})
	t.Cleanup(r.Close)
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) timesLogged(text string) int {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

func (r *rig) query(base string) *directory.Query {
	return searchtest.Query(r.t, r.Schema(), base, directory.ScopeSubtree, "(GlueServiceStatus=*)")
}

func (r *rig) namespace(root string) []directory.DN {
	return []directory.DN{searchtest.DN(r.t, r.Schema(), root)}
}

// expect searches the whole tree.
func (r *rig) expect(want string) {
	r.t.Helper()
	r.expectOf(r.query("o=grid"), want)
}

// expectOf compares an answer with words such as "a=OK" for a service and its
// state, "stale:p" and "missing:p" for gaps, and "code:32" for a failure.
func (r *rig) expectOf(q *directory.Query, want string) {
	r.t.Helper()
	var answer directory.Answer
	err := r.Search(r.t.Context(), q, &answer)
	var words []string
	for _, entry := range answer.Found {
		words = append(words, entry.Value("cn")+"="+entry.Value("GlueServiceStatus"))
	}
	slices.Sort(words)
	for _, gap := range answer.Gaps {
		words = append(words, map[bool]string{true: "stale:", false: "missing:"}[gap.Stale]+gap.Source)
	}
	if err != nil {
		words = append(words, fmt.Sprint("code:", int(directory.ResultOf(err).Code)))
	}
	if got := strings.Join(words, " "); got != want {
		r.t.Errorf("under %s: got %q, want %q (gaps %v)", q.Base, got, want, answer.Gaps)
	}
}

// expectAfter is expect for a search that must take exactly so long.
func (r *rig) expectAfter(wait time.Duration, want string) {
	r.t.Helper()
	started := time.Now()
	r.expect(want)
	equal(r.t, "the wait", time.Since(started), wait)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// pass moves the clock on, and lets everything that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// services returns LDIF for words such as "a=OK".
func services(parent string, words ...string) (text string) {
	for _, word := range words {
		name, state, _ := strings.Cut(word, "=")
		text += fmt.Sprintf("dn: cn=%s,%s\nobjectClass: extensibleObject\ncn: %[1]s\nGlueServiceStatus: %[3]s\n\n", name, parent, state)
	}
	return text
}

// A script is what a fake provider does: it waits, gives LDIF and returns err.
type script struct {
	takes time.Duration
	text  string
	err   error
}

type fake struct {
	mu     sync.Mutex
	script script
	runs   int
}

func gives(words ...string) script { return script{text: services("o=grid", words...)} }

func (s script) after(d time.Duration) script {
	s.takes = d
	return s
}

func (f *fake) set(s script) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script = s
}

func (f *fake) runCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.runs
}

func (f *fake) Provide(ctx context.Context, out *directory.Edition) error {
	f.mu.Lock()
	s := f.script
	f.runs++
	f.mu.Unlock()
	select {
	case <-time.After(s.takes):
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := ldif.Publish(out, strings.NewReader(s.text), "out"); err != nil {
		return err
	}
	return s.err
}

func (r *rig) add(name string, s script, options gris.SourceOptions) (*fake, *gris.Source) {
	provider := &fake{script: s}
	options.Name, options.Provider = name, provider
	return provider, r.Add(options)
}
