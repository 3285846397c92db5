package grip

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
)

// flushSize is how much of an answer is gathered for one write.
const flushSize = 256 << 10

var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// perform carries out the request and answers it. An error ends the connection.
func (op *operation) perform() (err error) {
	buffer := replyBuffers.Get().(*[]byte)
	op.out = *buffer
	defer func() {
		if problem := recover(); problem != nil {
			op.conn.server.options.Logger.Error("a request hit a bug", "panic", problem, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", problem)
		}
		if cap(op.out) <= 2*flushSize {
			*buffer = op.out[:0]
			replyBuffers.Put(buffer)
		}
	}()
	if err := op.dispatch(); err != nil {
		return framingError{err}
	}
	return op.flush()
}

// dispatch returns an error only for a request that cannot be answered at all.
func (op *operation) dispatch() error {
	request := &op.request
	if request.tag == abandonRequest {
		op.conn.abandon(request.body.Int(abandonRequest))
		return request.body.Err()
	}
	responseTag, handle := handlerFor(request.tag)
	if handle == nil {
		return fmt.Errorf("there is no request with tag %#02x", request.tag)
	}
	var r response
	if r.err = refuseUnknown(request); r.err == nil {
		r = handle(op, request.body.String(request.tag))
	}
	op.respond(responseTag, &r)
	return nil
}

// A response is the last message of an operation.
type response struct {
	// err is the result, and note the diagnostic message when err has none.
	err  error
	note string
	// tail is encoded content that follows the result.
	tail     []byte
	controls []control
}

// A handler serves a request, given the content of its protocol operation.
type handler func(op *operation, content string) response

func handlerFor(requestTag byte) (responseTag byte, handle handler) {
	switch requestTag {
	case searchRequest:
		return searchDone, (*operation).search
	case bindRequest:
		return bindResponse, (*operation).bind
	case compareRequest:
		return compareResponse, (*operation).compare
	case extendedRequest:
		return extendedResponse, (*operation).extended
	case addRequest:
		return addResponse, (*operation).add
	case modifyRequest:
		return modifyResponse, refuseWrite
	case deleteRequest:
		return deleteResponse, refuseWrite
	case renameRequest:
		return renameResponse, refuseWrite
	}
	return 0, nil
}

func (op *operation) respond(tag byte, r *response) {
	result := directory.ResultOf(r.err)
	if result.Message == "" {
		result.Message = r.note
	}
	if op.conn.version2.Load() {
		r.controls = nil
		referInText(&result)
	}
	op.out = appendMessage(op.out, op.request.id, tag, r.controls, func(dst []byte) []byte {
		return append(appendResult(dst, &result), r.tail...)
	})
}

// referInText gives referrals the form that LDAPv2 clients follow.
func referInText(result *directory.Error) {
	const partialResults directory.Code = 9
	if len(result.Referrals) == 0 {
		return
	}
	text := "Referral:"
	for _, url := range result.Referrals {
		text += "\n" + url
	}
	*result = directory.Error{Code: partialResults, MatchedDN: result.MatchedDN, Message: text}
}

func outcome(code directory.Code, message string) response {
	return response{err: &directory.Error{Code: code, Message: message}}
}

func malformed(err error) response { return outcome(directory.ProtocolError, err.Error()) }

func refuseWrite(*operation, string) response {
	return outcome(directory.UnwillingToPerform, "entries come from providers and cannot be written over LDAP")
}

func (op *operation) bind(content string) response {
	d := ber.NewDecoder(content)
	version, name := d.Int(ber.Integer), d.String(ber.OctetString)
	password, simple := d.Optional(tagSimple)
	switch {
	case d.Err() != nil:
		return malformed(d.Err())
	case version != 2 && version != 3:
		return outcome(directory.ProtocolError, "only LDAP versions 2 and 3 are spoken")
	}
	op.conn.version2.Store(version == 2)
	switch {
	case !simple:
		return outcome(directory.AuthMethodNotSupported, "SASL is not offered; bind anonymously (ldapsearch -x)")
	case password != "":
		return outcome(directory.InvalidCredentials, "there are no accounts; bind anonymously")
	case name != "":
		// RFC 4513, section 5.1.2.
		return outcome(directory.UnwillingToPerform, "a name without a password is refused; bind anonymously")
	}
	return response{}
}

func (op *operation) add(content string) response {
	adder := op.conn.server.options.Adder
	if adder == nil {
		return refuseWrite(op, content)
	}
	var entry directory.Draft
	if err := decodeDraft(content, &entry); err != nil {
		return malformed(err)
	}
	return response{err: adder.Add(op, &entry, op.conn.peer)}
}

func (op *operation) extended(content string) response {
	d := ber.NewDecoder(content)
	oid := d.String(tagRequestName)
	request, _ := d.Optional(tagRequestValue)
	extension := op.conn.server.options.Extensions[oid]
	switch {
	case d.Err() != nil:
		return malformed(d.Err())
	case extension == nil:
		return malformed(fmt.Errorf("the extended operation %.100q is not supported", oid))
	}
	ctx, cancel := op.untilShutdown()
	defer cancel()
	value, err := extension(ctx, request, op.conn.peer)
	if err != nil {
		return response{err: err}
	}
	return response{tail: ber.AppendString(nil, tagResponseValue, value)}
}
