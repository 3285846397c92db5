package harness

import (
	"bytes"
	byteorder "encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

const (
	dnsHeaderSize = 12
	dnsTypeSRV    = 33
	dnsClassIN    = 1
)

// ServeSRV starts a name server that knows one name, whose SRV records point at the servers' ports
// on localhost. It returns its address.
func ServeSRV(t *testing.T, name string, targets ...*Server) string {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { Check(t, socket.Close()) })
	question := appendWords(dnsName(name), dnsTypeSRV, dnsClassIN)
	var records []byte
	for i, target := range targets {
		data := append(appendWords(nil, uint16(i), 0, netip.MustParseAddrPort(target.Addr).Port()), dnsName("localhost")...)
		// The name points back at the question, and the TTL's two words are zero.
		records = append(appendWords(records, 0xc000|dnsHeaderSize, dnsTypeSRV, dnsClassIN, 0, 0, uint16(len(data))), data...)
	}
	const authoritativeAnswer = 0x8580
	answer := slices.Concat(appendWords(nil, authoritativeAnswer, 1, uint16(len(targets)), 0, 0), question, records)
	go func() {
		for query := make([]byte, 1500); ; {
			n, client, err := socket.ReadFrom(query)
			if err != nil {
				return
			}
			if n > dnsHeaderSize && bytes.HasPrefix(query[dnsHeaderSize:n], question) {
				_, _ = socket.WriteTo(slices.Concat(query[:2], answer), client)
			}
		}
	}()
	return socket.LocalAddr().String()
}

func dnsName(name string) (encoded []byte) {
	for label := range strings.SplitSeq(name, ".") {
		encoded = append(append(encoded, byte(len(label))), label...)
	}
	return append(encoded, 0)
}

func appendWords(dst []byte, words ...uint16) []byte {
	for _, word := range words {
		dst = byteorder.BigEndian.AppendUint16(dst, word)
	}
	return dst
}
