package ldif_test

import (
	"errors"
	"io"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

var followSchema = sync.OnceValue(schema.New)

func device(name string) string {
	return "dn: cn=" + name + "\nobjectClass: device\ncn: " + name + "\nl: x\nl: y\n\n"
}

func change(name, kind, rest string) string {
	return "dn: cn=" + name + "\nchangetype: " + kind + "\n" + rest + "\n"
}

// followAll follows a stream to its end, and returns the last commit.
func followAll(t *testing.T, feed *searchtest.Feed, r io.Reader) (last string) {
	t.Helper()
	feed.Committed = func(description string) error {
		last = description
		return nil
	}
	if err := ldif.Follow(r, feed, func() {}); err != nil {
		t.Fatal(err)
	}
	return last
}

func TestARecordIsAppliedAsSoonAsItsBlankLineComes(t *testing.T) {
	followSchema()
	for _, lineEnd := range []string{"\n", "\r\n"} {
		synctest.Test(t, func(t *testing.T) {
			commits := make(chan string, 10)
			feed := searchtest.NewFeed(followSchema(), func(description string) error {
				commits <- description
				return nil
			})
			r, w := io.Pipe()
			defer w.Close()
			go func() { _ = ldif.Follow(iotest.OneByteReader(r), feed, func() {}) }()
			send := func(text string, pause time.Duration, want string) {
				t.Helper()
				_, _ = io.WriteString(w, strings.ReplaceAll(text, "\n", lineEnd))
				time.Sleep(pause)
				synctest.Wait()
				got := ""
				if len(commits) > 0 {
					got = <-commits
				}
				if got != want {
					t.Errorf("after %q got the commit %q, want %q", text, got, want)
				}
			}
			send(device("a"), 0, "")
			send(device("b"), time.Second, "whole cn=a cn=b")
			send("dn: cn=a\nchangetype: delete\n", time.Hour, "")
			send("\n", 0, "-cn=a")
			send(change("b", "modify", "replace: l\nl: z\n"), 0, "cn=b")
		})
	}
}

func TestChangeRecords(t *testing.T) {
	for name, test := range map[string]struct{ record, values, finding string }{
		"add a value":       {change("a", "modify", "add: l\nl: z\n-\n"), "x y z", ""},
		"delete a value":    {change("a", "modify", "delete: localityName\nL: x\n"), "y", ""},
		"delete all":        {change("a", "modify", "delete: l\n"), "", ""},
		"in order":          {change("a", "MODIFY", "replace: l\nl: p\n-\nadd: l\nl: q\n-\n"), "p q", ""},
		"named first":       {change("a", "modify", "replace: l\nadd: ou\nl: p\nou: q\n"), "p", ""},
		"delete a bad one":  {change("a", "modify", "delete: l\nl:\n"), "x y", "value dropped"},
		"unannounced value": {change("a", "modify", "l: z\n"), "x y", "no add, delete or replace"},
		"add over":          {change("a", "add", "objectClass: device\ncn: a\nl: z\n"), "z", ""},
		"delete":            {change("a", "delete", ""), "", ""},
		"no such entry":     {change("b", "modify", "delete: l\n"), "x y", "no such entry"},
		"rename":            {change("a", "modrdn", "newrdn: cn=b\n"), "x y", "delete and add"},
		"no changetype":     {change("a", "", "l: z\n"), "x y", "record dropped"},
		"cut short":         {"dn: cn=a\nchangetype: modify\nreplace: l\nl: ha", "x y", ""},
	} {
		t.Run(name, func(t *testing.T) {
			feed := searchtest.NewFeed(followSchema(), nil)
			followAll(t, feed, strings.NewReader(device("a")+test.record))
			var values []string
			for _, entry := range feed.Held {
				values = append(values, entry.Values("l")...)
			}
			found := ""
			for _, finding := range feed.Findings {
				found += finding.Cause
			}
			if got := strings.Join(values, " "); got != test.values || !strings.Contains(found, test.finding) || test.finding == "" && found != "" {
				t.Errorf("got %q with %q; want %q with %q", got, found, test.values, test.finding)
			}
		})
	}
}

func TestAnOpeningThatBreaksOffRemovesNothing(t *testing.T) {
	followSchema()
	synctest.Test(t, func(t *testing.T) {
		feed := searchtest.NewFeed(followSchema(), nil)
		first := followAll(t, feed, strings.NewReader(device("a")+device("b")))
		if second := followAll(t, feed, strings.NewReader(device("a"))); first != "whole cn=a cn=b" || second != "cn=a" {
			t.Errorf("got the commits %q and %q", first, second)
		}
	})
}

func TestARefusedCommitInterruptsTheStream(t *testing.T) {
	r, w := io.Pipe()
	refusal := errors.New("refused")
	go func() { _, _ = io.WriteString(w, device("a")) }()
	feed := searchtest.NewFeed(followSchema(), func(string) error { return refusal })
	if err := ldif.Follow(r, feed, func() { _ = r.Close() }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

func FuzzFollow(f *testing.F) {
	f.Add(device("a") + change("a", "modify", "add: l\nl: z\n-\ndelete: cn\n") + change("b", "delete", ""))
	f.Add("version: 1\r\n\r\ndn: cn=a\r\nl: x\r\n y\r\ndn: cn=b\r\n\r\ndn: cn")
	f.Fuzz(func(t *testing.T, text string) {
		atOnce, byteWise := searchtest.NewFeed(followSchema(), nil), searchtest.NewFeed(followSchema(), nil)
		followAll(t, atOnce, strings.NewReader(text))
		followAll(t, byteWise, iotest.OneByteReader(strings.NewReader(text)))
		if !maps.Equal(atOnce.Held, byteWise.Held) {
			t.Fatalf("%v at once, but %v a byte at a time", atOnce.Held, byteWise.Held)
		}
	})
}
