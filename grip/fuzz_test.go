package grip

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

// A recording is a connection that plays fixed input and keeps the output.
type recording struct {
	net.Conn
	input  io.Reader
	output bytes.Buffer
}

func (r *recording) Read(p []byte) (int, error)       { return r.input.Read(p) }
func (r *recording) Write(p []byte) (int, error)      { return r.output.Write(p) }
func (r *recording) Close() error                     { return nil }
func (r *recording) RemoteAddr() net.Addr             { return nil }
func (r *recording) SetWriteDeadline(time.Time) error { return nil }

func FuzzRequests(f *testing.F) {
	search := rawSearch(queues, 2, element(0xa1, anyEntry, element(0xa5, text("uidNumber"), text("9"))))
	for _, op := range []string{
		rawBind(2), search, rawSearch("", 0, anyEntry), number(0x50, 1), element(0x77, element(0x80, "1.1.1")),
		rawSearch(site, 2, element(0xa2, element(0xa4, text("cn"), element(0x30, element(0x81, "n12"))))),
		rawSearch(site, 1, element(0xa9, element(0x81, "2.5.13.2"), element(0x83, "grid"), element(0x84, "\xff"))),
		search + rawCritical(oidPaging, element(0x30, number(0x02, 1), text(""))),
		search + rawCritical(oidSort, element(0x30, element(0x30, text("uidNumber")))),
		search + rawCritical(oidChain, element(0x30, number(0x02, 5), element(0x30, text("via")))),
		search + rawCritical(oidExplain, ""),
		search + rawSync(refreshOnly),
		search + rawSync(refreshAndPersist, text("rid=000,csn=20270102150405.000000Z#000000#000#000000")),
		search + element(0xa0, syncControl(refreshAndPersist), element(0x30, text(oidThreshold), text("uidNumber:5"))),
		search + rawPersistent(15, false),
		element(0x6e, text(admin), element(0x30, text("sn"), text("smith"))),
	} {
		f.Add(envelope(1, op) + rawLookup(2, admin))
	}
	options := siteOptions(f)
	options.Searcher = watchable{options.Searcher.(*store.Store)}
	f.Fuzz(func(t *testing.T, input string) {
		// The server survives a panic, and logs it as an error.
		var bugs strings.Builder
		options.Logger = slog.New(slog.NewTextHandler(&bugs, &slog.HandlerOptions{Level: slog.LevelError}))
		server, socket := NewServer(options), &recording{input: strings.NewReader(input)}
		server.admit(socket)
		if server.open.Wait(); bugs.Len() > 0 {
			t.Fatal(bugs.String())
		}
		if bytes.Contains(socket.output.Bytes(), []byte("hunter2")) && !strings.Contains(input, "hunter2") {
			t.Fatal("the password went out")
		}
		for replies := bufio.NewReader(&socket.output); ; {
			if _, err := replies.Peek(1); errors.Is(err, io.EOF) {
				return
			}
			if _, err := readMessage(replies, maxReplyBytes); err != nil {
				t.Fatalf("a reply is malformed: %v", err)
			}
		}
	})
}

func FuzzReplies(f *testing.F) {
	for _, test := range faultyReplies {
		f.Add(test.reply)
	}
	f.Add(oneEntry(1) + envelope(1, element(0x73, text("ldap://a.invalid"))) + done())
	s := schema.New()
	f.Fuzz(func(t *testing.T, input string) {
		// A retry finds no address, so nothing is ever dialled.
		c := NewClient(s, "")
		c.idle = []*link{{socket: &recording{input: strings.NewReader(input)}}}
		var answer directory.Answer
		err := c.Search(t.Context(), &directory.Query{Explain: func(string) {}}, &answer)
		if err == nil && len(c.idle) != 1 {
			t.Fatal("a search succeeded, yet its connection was dropped")
		}
		for _, entry := range answer.Found {
			draft := entry.Draft()
			if again, err := new(directory.Builder).Build(s, &draft); err != nil || !again.DN().Equal(entry.DN()) {
				t.Fatalf("accepted %+v, which does not build again: %v", draft, err)
			}
		}
	})
}
