package grip

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	asn1 "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
)

// These helpers speak LDAP without the package's own codec. Lengths and
// integers always take four bytes, so everything they send is non-minimal BER.

func element(tag byte, content ...string) string {
	joined := strings.Join(content, "")
	return string(binary.BigEndian.AppendUint32([]byte{tag, 0x84}, uint32(len(joined)))) + joined
}

func number(tag byte, n int) string {
	return element(tag, string(binary.BigEndian.AppendUint32(nil, uint32(n))))
}

func text(s string) string { return element(0x04, s) }

func envelope(id int, parts ...string) string {
	return element(0x30, number(0x02, id), strings.Join(parts, ""))
}

const anyEntry = "\x87\x0bobjectClass"

func rawSearch(base string, scope int, filter string) string {
	return element(0x63, text(base), number(0x0a, scope), number(0x0a, 0), number(0x02, 0), number(0x02, 0),
		element(0x01, "\x00"), filter, element(0x30))
}

func rawLookup(id int, dn string) string { return envelope(id, rawSearch(dn, 0, anyEntry)) }

func rawBind(version int) string {
	return element(0x60, number(0x02, version), text(""), element(0x80))
}

func rawCritical(oid, value string) string {
	return element(0xa0, element(0x30, text(oid), element(0x01, "\xff"), text(value)))
}

func rawEntry(dn string) string {
	return element(0x64, text(dn), element(0x30, element(0x30, text("sn"), element(0x31, text("x")))))
}

func rawResult(tag byte, code int) string {
	return element(tag, number(0x0a, code), text(""), text(""))
}

type wire struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func newWire(t *testing.T, socket net.Conn) *wire { return &wire{socket, t, bufio.NewReader(socket)} }

func (f *fixture) wire() *wire { return newWire(f.t, f.dial()) }

func (w *wire) send(messages ...string) {
	w.t.Helper()
	_, err := w.Write([]byte(strings.Join(messages, "")))
	must(w.t, err)
}

// An ending is a result, and what came since the one before.
type ending struct {
	id, entries, references int
	code                    directory.Code
	message                 string
	controls                []*asn1.Packet
}

func (w *wire) next() (e ending) {
	w.t.Helper()
	for {
		packet, err := asn1.ReadPacket(w.in)
		must(w.t, err)
		switch op := packet.Children[1]; op.Tag {
		case ldap.ApplicationSearchResultEntry:
			e.entries++
		case ldap.ApplicationSearchResultReference:
			e.references++
		default:
			e.id, e.code = int(packet.Children[0].Value.(int64)), directory.Code(op.Children[0].Value.(int64))
			if e.message = op.Children[2].Data.String(); len(packet.Children) > 2 {
				e.controls = packet.Children[2].Children
			}
			return e
		}
	}
}

func (w *wire) expect(id int, code directory.Code, entries int) ending {
	w.t.Helper()
	e := w.next()
	if e.id != id || e.code != code || e.entries != entries {
		w.t.Fatalf("got %+v, want %s for request %d after %d entries", e, code, id, entries)
	}
	return e
}

// expectNotice reads a notice of disconnection, and the end of the connection.
func (w *wire) expectNotice(code directory.Code) {
	w.t.Helper()
	w.expect(0, code, 0)
	w.expectEnd()
}

func (w *wire) expectEnd() {
	w.t.Helper()
	if _, err := w.in.ReadByte(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Fatalf("the connection is still open; error %v", err)
	}
}
