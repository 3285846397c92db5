package grip

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	oidManageDsaIT = "2.16.840.1.113730.3.4.2" // RFC 3296
	oidPaging      = "1.2.840.113556.1.4.319"  // RFC 2696
	oidSort        = "1.2.840.113556.1.4.473"  // RFC 2891
	oidSortResult  = "1.2.840.113556.1.4.474"
	oidPersistent  = "2.16.840.1.113730.3.4.3" // draft-ietf-ldapext-psearch-03
	oidEntryChange = "2.16.840.1.113730.3.4.7"

	// gridinfo's own, described in docs/ldap.md.
	oidGaps      = schema.Arc + ".3.1"
	oidChain     = schema.Arc + ".3.2"
	oidExplain   = schema.Arc + ".3.3"
	oidThreshold = schema.Arc + ".3.4"
)

// searchControls lists the request controls that a search honours.
func searchControls() []string {
	return []string{oidManageDsaIT, oidPaging, oidSort, oidSync, oidPersistent, oidChain, oidExplain, oidThreshold}
}

const maxControls = 64

type control struct {
	oid      string
	critical bool
	value    string
}

func decodeControls(d *ber.Decoder) []control {
	var controls []control
	for d.Enter(tagControls); d.More(); {
		after := d.Enter(ber.Sequence)
		c := control{oid: d.String(ber.OctetString)}
		c.critical = d.Peek() == ber.Boolean && d.Bool(ber.Boolean)
		c.value, _ = d.Optional(ber.OctetString)
		d.Leave(after)
		if controls = append(controls, c); len(controls) > maxControls {
			d.Fail(fmt.Errorf("a message has more than %d controls", maxControls))
		}
	}
	return controls
}

func appendControls(dst []byte, controls []control) []byte {
	if len(controls) == 0 {
		return dst
	}
	dst, mark := ber.Begin(dst, tagControls)
	for _, c := range controls {
		var one int
		dst, one = ber.Begin(dst, ber.Sequence)
		if dst = ber.AppendString(dst, ber.OctetString, c.oid); c.critical {
			dst = ber.AppendBool(dst, ber.Boolean, true)
		}
		dst = ber.End(ber.AppendString(dst, ber.OctetString, c.value), one)
	}
	return ber.End(dst, mark)
}

// refuseUnknown fails a request that insists on a control it cannot have.
func refuseUnknown(m *message) error {
	for _, c := range m.controls {
		known := c.oid == oidManageDsaIT || m.tag == searchRequest && slices.Contains(searchControls(), c.oid)
		if c.critical && !known {
			return directory.Errorf(directory.UnavailableCriticalExtension, "the critical control %.100q is not supported here", c.oid)
		}
	}
	return nil
}

// newControl returns a control whose value is the SEQUENCE that content fills.
func newControl(oid string, content func([]byte) []byte) control {
	value, mark := ber.Begin(nil, ber.Sequence)
	return control{oid: oid, value: string(ber.End(content(value), mark))}
}

// open returns a decoder inside the SEQUENCE that is the control's value.
func (c control) open() ber.Decoder {
	d := ber.NewDecoder(c.value)
	d.Enter(ber.Sequence)
	return d
}

func gapsControl(gaps []directory.Gap) control {
	return newControl(oidGaps, func(dst []byte) []byte {
		for _, gap := range gaps {
			var mark int
			dst, mark = ber.Begin(dst, ber.Sequence)
			dst = appendStrings(dst, []string{gap.Source, gap.Reason})
			dst = ber.End(ber.AppendBool(dst, ber.Boolean, gap.Stale), mark)
		}
		return dst
	})
}

func decodeGaps(c control) ([]directory.Gap, error) {
	var gaps []directory.Gap
	d := c.open()
	for d.More() && len(gaps) < maxListItems {
		after := d.Enter(ber.Sequence)
		gaps = append(gaps, directory.Gap{
			Source: d.String(ber.OctetString), Reason: d.String(ber.OctetString), Stale: d.Bool(ber.Boolean),
		})
		d.Leave(after)
	}
	return gaps, d.Err()
}

func chainControl(q *directory.Query) control {
	return newControl(oidChain, func(dst []byte) []byte {
		milliseconds := (min(q.Patience, math.MaxInt32*time.Millisecond) + time.Millisecond - 1).Milliseconds()
		return appendList(ber.AppendInt(dst, ber.Integer, milliseconds), ber.Sequence, q.Via)
	})
}

func decodeChain(c control, q *directory.Query) error {
	d := c.open()
	if patience := time.Duration(d.Int(ber.Integer)) * time.Millisecond; patience > 0 {
		q.Patience = q.Wait(patience)
	}
	q.Via = decodeList(&d, ber.Sequence)
	return d.Err()
}

func explainControl(lines []string) control {
	return control{oid: oidExplain, value: string(appendList(nil, ber.Sequence, lines))}
}

func decodeExplain(c control) ([]string, error) {
	d := ber.NewDecoder(c.value)
	lines := decodeList(&d, ber.Sequence)
	return lines, d.Err()
}
