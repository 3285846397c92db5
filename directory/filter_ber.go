package directory

import (
	"errors"
	"fmt"

	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

// Limits on a filter, far above what clients send.
const (
	MaxFilterDepth = 64
	MaxFilterTerms = 200_000
)

// Tags inside substring and extensible terms (RFC 4511, section 4.5.1).
const (
	tagInitial = ber.Context
	tagAny     = ber.Context | 1
	tagFinal   = ber.Context | 2

	tagRule  = ber.Context | 1
	tagType  = ber.Context | 2
	tagValue = ber.Context | 3
	tagInDN  = ber.Context | 4
)

func (op Op) tag() byte {
	if op == Present {
		return ber.Context | byte(op)
	}
	return ber.Context | ber.Constructed | byte(op)
}

// DecodeFilter reads the BER form. The filter's strings are slices of encoded.
func DecodeFilter(encoded string) (Filter, error) {
	d := filterDecoder{Decoder: ber.NewDecoder(encoded)}
	var f Filter
	d.decode(&f, 1)
	return f, d.Err()
}

type filterDecoder struct {
	ber.Decoder
	terms int
}

func (d *filterDecoder) decode(f *Filter, depth int) {
	f.Op = Op(d.Peek() & 0x1f)
	switch {
	case depth > MaxFilterDepth:
		d.Fail(fmt.Errorf("the filter is nested more than %d deep", MaxFilterDepth))
		return
	case f.Op == Present:
		f.Attribute = d.String(f.Op.tag())
		return
	}
	after := d.Enter(f.Op.tag())
	switch f.Op {
	case And, Or, Not:
		d.decodeTerms(f, depth)
	case Equal, GreaterOrEqual, LessOrEqual, Approx:
		f.Attribute, f.Value = d.String(ber.OctetString), d.String(ber.OctetString)
	case Substrings:
		f.Attribute = d.String(ber.OctetString)
		d.decodeParts(f)
	case Extensible:
		f.Rule, _ = d.Optional(tagRule)
		f.Attribute, _ = d.Optional(tagType)
		f.Value = d.String(tagValue)
		f.InDN = d.Peek() == tagInDN && d.Bool(tagInDN)
	default:
		d.Fail(fmt.Errorf("there is no filter of kind %d", f.Op))
	}
	d.Leave(after)
}

// count returns how many elements lie ahead at this level, or 0 when they take
// the filter past its limit.
func (d *filterDecoder) count() int {
	n := 0
	for ahead := d.Decoder; ahead.More(); n++ {
		ahead.Element()
	}
	if d.terms += n; d.terms > MaxFilterTerms {
		d.Fail(fmt.Errorf("the filter has more than %d terms", MaxFilterTerms))
		return 0
	}
	return n
}

func (d *filterDecoder) decodeTerms(f *Filter, depth int) {
	f.Terms = make([]Filter, d.count())
	if f.Op == Not && len(f.Terms) != 1 {
		d.Fail(errors.New("a NOT takes exactly one filter"))
	}
	for i := range f.Terms {
		d.decode(&f.Terms[i], depth+1)
	}
}

func (d *filterDecoder) decodeParts(f *Filter) {
	after := d.Enter(ber.Sequence)
	f.Parts = make([]Part, d.count())
	if len(f.Parts) == 0 {
		d.Fail(errors.New("a substring pattern is empty"))
	}
	for i := range f.Parts {
		switch tag := d.Peek(); {
		case tag == tagInitial && i == 0:
			f.Parts[i] = Part{schema.Initial, d.String(tag)}
		case tag == tagFinal && i == len(f.Parts)-1:
			f.Parts[i] = Part{schema.Final, d.String(tag)}
		default:
			f.Parts[i] = Part{schema.Any, d.String(tagAny)}
		}
	}
	d.Leave(after)
}

// AppendBER appends the BER form.
func (f *Filter) AppendBER(dst []byte) []byte {
	dst, mark := ber.Begin(dst, f.Op.tag())
	switch f.Op {
	case And, Or, Not:
		for i := range f.Terms {
			dst = f.Terms[i].AppendBER(dst)
		}
	case Present:
		dst = append(dst, f.Attribute...)
	case Substrings:
		dst = f.appendParts(ber.AppendString(dst, ber.OctetString, f.Attribute))
	case Extensible:
		if f.Rule != "" {
			dst = ber.AppendString(dst, tagRule, f.Rule)
		}
		if f.Attribute != "" {
			dst = ber.AppendString(dst, tagType, f.Attribute)
		}
		if dst = ber.AppendString(dst, tagValue, f.Value); f.InDN {
			dst = ber.AppendBool(dst, tagInDN, true)
		}
	default:
		dst = ber.AppendString(ber.AppendString(dst, ber.OctetString, f.Attribute), ber.OctetString, f.Value)
	}
	return ber.End(dst, mark)
}

func (f *Filter) appendParts(dst []byte) []byte {
	dst, mark := ber.Begin(dst, ber.Sequence)
	for _, part := range f.Parts {
		tag := tagAny
		switch part.At {
		case schema.Initial:
			tag = tagInitial
		case schema.Final:
			tag = tagFinal
		default:
		}
		dst = ber.AppendString(dst, tag, part.Text)
	}
	return ber.End(dst, mark)
}
