package schema

import "strings"

// A Use says which kind of filter term a rule decides.
type Use uint8

// The uses of a rule.
const (
	Equality Use = iota
	Ordering
	Substring
)

func (u Use) String() string {
	return [...]string{Equality: "equality", Ordering: "ordering", Substring: "substring"}[u]
}

// A Rule is a matching rule. It works on normal forms: see Append.
type Rule struct {
	Name, OID string
	Use       Use

	form      form
	syntaxOID string  // of an assertion
	schema    *Schema // resolves the names inside OID and DN values
}

// Rule returns the rule with this name, in any case, or OID, or nil.
func (s *Schema) Rule(nameOrOID string) *Rule {
	var buf [64]byte
	if len(nameOrOID) > len(buf) {
		return nil
	}
	return s.rules[string(appendLower(buf[:0], nameOrOID))]
}

// AppliesTo reports whether an extensible match may use r on a. As in slapd,
// the Directory String rules do not apply to IA5 strings, nor the reverse, and
// no substring rule applies to anything, nor any rule to objectClass.
func (r *Rule) AppliesTo(a *Attribute) bool {
	switch {
	case r.Use == Substring, a == r.schema.ObjectClass:
		return false
	case r == a.Equality, r == a.Ordering, r.syntaxOID == a.Syntax.OID:
		return true
	}
	switch a.Syntax.OID {
	case countryOID:
		return r.syntaxOID == directoryStringOID || r.syntaxOID == ia5OID
	case printableOID, telephoneOID:
		return r.syntaxOID == directoryStringOID
	}
	return false
}

// CanSort reports whether r can order the values of a in a sort key. Beyond
// AppliesTo it allows the string orderings on IA5 strings, which have none of
// their own.
func (r *Rule) CanSort(a *Attribute) bool {
	return r.Use == Ordering && (r.AppliesTo(a) || r.form.isString() && a.Syntax.OID == ia5OID)
}

// alignedWith returns the substring rule r, changed to normalise as equality
// does. slapd prepares both values and substring parts with the equality rule,
// which shows where a schema pairs a string's substring rule with integers or
// times: each part must then be a whole integer or time.
func (r *Rule) alignedWith(equality *Rule) *Rule {
	if r == nil || equality == nil || r.form == equality.form {
		return r
	}
	aligned := *r
	aligned.form = equality.form
	return &aligned
}

func (s *Schema) addRules() {
	s.rules = make(map[string]*Rule)
	add := func(oid, name string, form form, syntaxOID string) {
		r := &Rule{Name: name, OID: oid, form: form, syntaxOID: syntaxOID, schema: s}
		switch {
		case strings.HasSuffix(name, "OrderingMatch"):
			r.Use = Ordering
		case strings.HasSuffix(name, "SubstringsMatch"):
			r.Use = Substring
		}
		s.rules[oid], s.rules[strings.ToLower(name)] = r, r
	}

	add("2.5.13.0", "objectIdentifierMatch", identifierForm, identifierOID)
	add("2.5.13.1", "distinguishedNameMatch", dnForm, dnOID)
	add("2.5.13.2", "caseIgnoreMatch", caseIgnoreForm, directoryStringOID)
	add("2.5.13.3", "caseIgnoreOrderingMatch", caseIgnoreForm, directoryStringOID)
	add("2.5.13.4", "caseIgnoreSubstringsMatch", caseIgnoreForm, substringOID)
	add("2.5.13.5", "caseExactMatch", caseExactForm, directoryStringOID)
	add("2.5.13.6", "caseExactOrderingMatch", caseExactForm, directoryStringOID)
	add("2.5.13.7", "caseExactSubstringsMatch", caseExactForm, substringOID)
	add("2.5.13.8", "numericStringMatch", numericForm, numericOID)
	add("2.5.13.9", "numericStringOrderingMatch", numericForm, numericOID)
	add("2.5.13.10", "numericStringSubstringsMatch", numericForm, substringOID)
	add("2.5.13.11", "caseIgnoreListMatch", listForm, postalAddressOID)
	add("2.5.13.12", "caseIgnoreListSubstringsMatch", listForm, substringOID)
	add("2.5.13.13", "booleanMatch", booleanForm, booleanOID)
	add("2.5.13.14", "integerMatch", integerForm, integerOID)
	add("2.5.13.15", "integerOrderingMatch", integerForm, integerOID)
	add("2.5.13.16", "bitStringMatch", bitStringForm, bitStringOID)
	add("2.5.13.17", "octetStringMatch", octetsForm, octetsOID)
	add("2.5.13.18", "octetStringOrderingMatch", octetsForm, octetsOID)
	add("2.5.13.19", "octetStringSubstringsMatch", octetsForm, octetsOID)
	add("2.5.13.20", "telephoneNumberMatch", telephoneForm, telephoneOID)
	add("2.5.13.21", "telephoneNumberSubstringsMatch", telephoneForm, substringOID)
	add("2.5.13.23", "uniqueMemberMatch", nameAndUIDForm, nameAndUIDOID)
	add("2.5.13.27", "generalizedTimeMatch", timeForm, timeOID)
	add("2.5.13.28", "generalizedTimeOrderingMatch", timeForm, timeOID)
	add("2.5.13.29", "integerFirstComponentMatch", firstIntegerForm, integerOID)
	add("2.5.13.30", "objectIdentifierFirstComponentMatch", firstIdentifierForm, identifierOID)
	add("1.3.6.1.4.1.1466.109.114.1", "caseExactIA5Match", caseExactIA5Form, ia5OID)
	add("1.3.6.1.4.1.1466.109.114.2", "caseIgnoreIA5Match", caseIgnoreIA5Form, ia5OID)
	add("1.3.6.1.4.1.1466.109.114.3", "caseIgnoreIA5SubstringsMatch", caseIgnoreIA5Form, ia5OID)
	add("1.3.6.1.4.1.4203.1.2.1", "caseExactIA5SubstringsMatch", caseExactIA5Form, ia5OID)
	add("1.3.6.1.1.16.2", "UUIDMatch", uuidForm, uuidOID)
	add("1.3.6.1.1.16.3", "UUIDOrderingMatch", uuidForm, uuidOID)

	// These are here so that schema files load. They compare whole values as bytes.
	add("2.5.13.22", "presentationAddressMatch", octetsForm, syntaxArc+"43")
	add("2.5.13.24", "protocolInformationMatch", octetsForm, syntaxArc+"42")
	add("2.5.13.34", "certificateExactMatch", octetsForm, syntaxArc+"8")
	add("2.5.13.38", "certificateListExactMatch", octetsForm, syntaxArc+"9")
	add("2.5.13.45", "attributeCertificateExactMatch", octetsForm, attributeCertOID)
	add("1.3.6.1.4.1.4203.1.2.2", "authPasswordExactMatch", octetsForm, authPasswordOID)
	add("1.3.6.1.4.1.4203.666.4.12", "authzMatch", octetsForm, authzOID)
	add("1.3.6.1.4.1.4203.666.4.13", "privateKeyMatch", octetsForm, privateKeyOID)
	add("1.3.6.1.4.1.4203.666.11.2.2", "CSNMatch", octetsForm, csnOID)
	add("1.3.6.1.4.1.4203.666.11.2.3", "CSNOrderingMatch", octetsForm, csnOID)
}
