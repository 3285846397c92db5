package grip

import (
	"errors"
	"strings"
	"sync"
	"testing"

	asn1 "github.com/go-asn1-ber/asn1-ber"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// scripted returns a client of a server that has a script for each connection
// in turn. It answers each request with the script's next bytes, and hangs up
// after the last.
func scripted(t *testing.T, scripts ...[]string) *Client {
	listener := listen(t)
	var serving sync.WaitGroup
	serving.Go(func() {
		defer listener.Close()
		for _, script := range scripts {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			for _, reply := range script {
				if _, err := asn1.ReadPacket(socket); err == nil {
					_, _ = socket.Write([]byte(reply))
				}
			}
			_ = socket.Close()
		}
	})
	c := NewClient(schema.New(), listener.Addr().String())
	t.Cleanup(func() {
		c.Close()
		_ = listener.Close()
		serving.Wait()
	})
	return c
}

func oneEntry(id int) string { return envelope(id, rawEntry("cn=a")) }
func done() string           { return envelope(1, rawResult(0x65, 0)) }

var faultyReplies = []struct {
	reply, want string
	entries     int
}{
	{"", "closed the connection", 0},
	{oneEntry(1), "closed the connection", 1},
	{oneEntry(1) + oneEntry(1)[:20], "closed the connection", 1},
	{oneEntry(1) + envelope(0, rawResult(0x78, 52)), "closed the connection: Unavailable", 1},
	{"HTTP/1.1 400 Bad Request\r\n\r\n", "not LDAP", 0},
	{"\x30\x84\x10\x00\x00\x00", "over the limit", 0},
	{oneEntry(2), "request 2, which is not open", 0},
	{envelope(1, rawResult(0x61, 0)), "found tag 0x61", 0},
	{envelope(1, element(0x65)), "longer than what holds it", 0},
	{envelope(1, element(0x64, text("cn=a"), "\x30\x7f")) + done(), "longer than what holds it", 0},
	{envelope(1, rawResult(0x65, 0), rawCritical(oidGaps, "x")), "longer than what holds it", 0},
}

func TestFaultyServerNeverLooksLikeSuccess(t *testing.T) {
	for _, test := range faultyReplies {
		var answer directory.Answer
		err := scripted(t, []string{test.reply}).Search(t.Context(), &directory.Query{}, &answer)
		if err == nil || !strings.Contains(err.Error(), test.want) || len(answer.Found) != test.entries {
			t.Errorf("%q: %d entries and %v, want %d and %q", test.reply, len(answer.Found), err, test.entries, test.want)
		}
	}
}

func TestOnlyAnUnansweredRequestOnAnOldConnectionIsRepeated(t *testing.T) {
	whole := oneEntry(1) + done()
	for name, test := range map[string]struct {
		script   []string
		succeeds bool
	}{
		"closed while idle":    {[]string{whole}, true},
		"closed with a notice": {[]string{whole, envelope(0, rawResult(0x78, 52))}, true},
		"closed mid-answer":    {[]string{whole, oneEntry(2)}, false},
	} {
		c := scripted(t, test.script, []string{whole})
		must(t, c.Search(t.Context(), &directory.Query{}, new(directory.Answer)))
		var answer directory.Answer
		if err := c.Search(t.Context(), &directory.Query{}, &answer); (err == nil) != test.succeeds || len(answer.Found) != 1 {
			t.Errorf("%s: %d entries and %v", name, len(answer.Found), err)
		}
	}
}

func TestBadEntryCostsOnlyItself(t *testing.T) {
	var answer directory.Answer
	c := scripted(t, []string{envelope(1, rawEntry("no DN")) + oneEntry(1) + done()})
	must(t, c.Search(t.Context(), &directory.Query{}, &answer))
	if len(answer.Found) != 1 || len(answer.Gaps) != 1 || !strings.Contains(answer.Gaps[0].Source, "no DN") {
		t.Errorf("%d entries, gaps %v", len(answer.Found), answer.Gaps)
	}
}

var errNoReferrals = errors.New("no referrals, please")

type refusesReferrals struct{ directory.Answer }

func (*refusesReferrals) Referral([]string) error { return errNoReferrals }

func TestSinkHearsNothingAfterItsError(t *testing.T) {
	var out refusesReferrals
	c := scripted(t, []string{oneEntry(1) + envelope(1, element(0x73, text("ldap://a.invalid"))) + done()})
	if err := c.Search(t.Context(), &directory.Query{}, &out); !errors.Is(err, errNoReferrals) || len(out.Found) > 0 {
		t.Errorf("got %v and then %q", err, searchtest.Names(out.Found))
	}
}
