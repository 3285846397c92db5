package grip

import (
	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/ber"
	"github.com/gridinfo/gridinfo/internal/match"
)

func (op *operation) compare(content string) response {
	server := op.conn.server
	d := ber.NewDecoder(content)
	name := d.String(ber.OctetString)
	d.Enter(ber.Sequence)
	assertion := directory.Filter{Op: directory.Equal, Attribute: d.String(ber.OctetString), Value: d.String(ber.OctetString)}
	if d.Err() != nil {
		return malformed(d.Err())
	}
	dn, err := parseDN(server.options.Schema, name)
	if err != nil {
		return response{err: err}
	}
	// Search first: a chained entry may bring an attribute not known here yet.
	var answer directory.Answer
	err = server.search(op, &directory.Query{Base: dn, Attributes: []string{assertion.Attribute}}, &answer)

	compiler := match.Compiler{Schema: server.options.Schema}
	equal, undefined := compiler.Term(&assertion)
	present := compiler.Compile(&directory.Filter{Op: directory.Present, Attribute: assertion.Attribute})
	switch {
	case undefined != nil:
		return response{err: undefined}
	case err != nil:
		return response{err: err}
	case len(answer.Found) == 0 && len(answer.Gaps) > 0:
		return outcome(directory.Unavailable, describeGaps(answer.Gaps))
	case len(answer.Found) == 0:
		return outcome(directory.NoSuchObject, "")
	case !present.Holds(answer.Found[0]):
		return outcome(directory.NoSuchAttribute, "")
	case equal.Holds(answer.Found[0]):
		return outcome(directory.CompareTrue, "")
	}
	return outcome(directory.CompareFalse, "")
}
