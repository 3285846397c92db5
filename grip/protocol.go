// Package grip speaks the Grid Information Protocol, which is LDAP (RFC 4511).
// A Server puts a directory.Searcher on the network, and a Client is a
// directory.Searcher for a server elsewhere.
//
// A request runs on the goroutine that read it, so a short search is one read
// and one write. A request that turns out to be long first hands the reading on
// to a new goroutine; see operation. Bad input costs only its own connection.
package grip

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// The tags of protocol operations.
const (
	constructedOp = ber.Application | ber.Constructed

	bindRequest      = constructedOp + 0
	bindResponse     = constructedOp + 1
	unbindRequest    = ber.Application + 2
	searchRequest    = constructedOp + 3
	searchEntry      = constructedOp + 4
	searchDone       = constructedOp + 5
	modifyRequest    = constructedOp + 6
	modifyResponse   = constructedOp + 7
	addRequest       = constructedOp + 8
	addResponse      = constructedOp + 9
	deleteRequest    = ber.Application + 10
	deleteResponse   = constructedOp + 11
	renameRequest    = constructedOp + 12
	renameResponse   = constructedOp + 13
	compareRequest   = constructedOp + 14
	compareResponse  = constructedOp + 15
	abandonRequest   = ber.Application + 16
	searchReference  = constructedOp + 19
	extendedRequest  = constructedOp + 23
	extendedResponse = constructedOp + 24

	intermediateResponse = constructedOp + 25
)

// The tags of optional parts.
const (
	tagControls      = ber.Context + ber.Constructed + 0
	tagReferral      = ber.Context + ber.Constructed + 3
	tagSimple        = ber.Context + 0
	tagRequestName   = ber.Context + 0
	tagRequestValue  = ber.Context + 1
	tagResponseName  = ber.Context + 10
	tagResponseValue = ber.Context + 11
)

// A message is an LDAPMessage whose operation is still encoded.
type message struct {
	id  int
	tag byte
	// body is positioned at the operation.
	body     ber.Decoder
	controls []control
}

// A framingError is input that is not LDAP. Nothing after it can be trusted.
type framingError struct{ error }

func readMessage(r *bufio.Reader, limit int) (message, error) {
	frame, err := readFrame(r, limit)
	if err != nil {
		return message{}, err
	}
	d := ber.NewDecoder(frame)
	d.Enter(ber.Sequence)
	m := message{id: d.Int(ber.Integer)}
	m.tag, m.body = d.Peek(), d
	if d.String(m.tag); d.Peek() == tagControls {
		m.controls = decodeControls(&d)
	}
	if d.Err() != nil {
		return m, framingError{d.Err()}
	}
	return m, nil
}

func readFrame(r *bufio.Reader, limit int) (string, error) {
	size := 0
	for need := 1; size == 0; need++ {
		head, err := r.Peek(max(need, r.Buffered()))
		if err != nil {
			return "", err
		}
		if head[0] != ber.Sequence {
			return "", framingError{errors.New("this is not LDAP")}
		}
		if size, err = ber.Measure(head); err != nil {
			return "", framingError{err}
		}
	}
	if size > limit {
		return "", framingError{fmt.Errorf("a message of %d bytes is over the limit of %d", size, limit)}
	}
	if size > r.Size() {
		// Memory follows the bytes that arrive, not the length that is claimed.
		var frame strings.Builder
		_, err := io.CopyN(&frame, r, int64(size))
		return frame.String(), err
	}
	buffered, err := r.Peek(size)
	if err != nil {
		return "", err
	}
	frame := string(buffered)
	_, err = r.Discard(size)
	return frame, err
}

// appendMessage appends a message whose operation has the content that body
// appends.
func appendMessage(dst []byte, id int, tag byte, controls []control, body func([]byte) []byte) []byte {
	dst, whole := ber.Begin(dst, ber.Sequence)
	dst, operation := ber.Begin(ber.AppendInt(dst, ber.Integer, int64(id)), tag)
	dst = ber.End(body(dst), operation)
	return ber.End(appendControls(dst, controls), whole)
}

func appendResult(dst []byte, result *directory.Error) []byte {
	dst = ber.AppendInt(dst, ber.Enumerated, int64(result.Code))
	dst = ber.AppendString(dst, ber.OctetString, result.MatchedDN)
	dst = ber.AppendString(dst, ber.OctetString, result.Message)
	if len(result.Referrals) > 0 {
		dst = appendList(dst, tagReferral, result.Referrals)
	}
	return dst
}

// decodeResult reads an LDAPResult, and gives nil for success.
func decodeResult(d *ber.Decoder) error {
	result := directory.Error{
		Code:      directory.Code(d.Int(ber.Enumerated)),
		MatchedDN: d.String(ber.OctetString),
		Message:   d.String(ber.OctetString),
	}
	if d.Peek() == tagReferral {
		result.Referrals = decodeList(d, tagReferral)
	}
	if d.Err() != nil || result.Code == directory.Success {
		return d.Err()
	}
	return &result
}

func appendStrings(dst []byte, items []string) []byte {
	for _, item := range items {
		dst = ber.AppendString(dst, ber.OctetString, item)
	}
	return dst
}

func appendList(dst []byte, tag byte, items []string) []byte {
	dst, mark := ber.Begin(dst, tag)
	return ber.End(appendStrings(dst, items), mark)
}

// maxListItems limits lists of attribute names, URLs and the like.
const maxListItems = 10_000

func decodeList(d *ber.Decoder, tag byte) []string {
	var items []string
	after := d.Enter(tag)
	for d.More() {
		if items = append(items, d.String(ber.OctetString)); len(items) > maxListItems {
			d.Fail(fmt.Errorf("a list has more than %d items", maxListItems))
		}
	}
	d.Leave(after)
	return items
}

// decodeDraft reads the content of an AddRequest or a SearchResultEntry.
func decodeDraft(content string, into *directory.Draft) error {
	d := ber.NewDecoder(content)
	into.DN, into.Fields = d.String(ber.OctetString), into.Fields[:0]
	for d.Enter(ber.Sequence); d.More(); {
		after := d.Enter(ber.Sequence)
		name := d.String(ber.OctetString)
		for d.Enter(ber.Set); d.More(); {
			into.Add(name, d.String(ber.OctetString))
		}
		d.Leave(after)
	}
	return d.Err()
}
