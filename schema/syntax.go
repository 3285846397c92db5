package schema

import (
	"strings"
	"unicode/utf8"

	"github.com/gridinfo/gridinfo/schema/internal/rfc4512"
)

const (
	syntaxArc = "1.3.6.1.4.1.1466.115.121.1."

	binaryOID          = syntaxArc + "5"
	bitStringOID       = syntaxArc + "6"
	booleanOID         = syntaxArc + "7"
	countryOID         = syntaxArc + "11"
	dnOID              = syntaxArc + "12"
	directoryStringOID = syntaxArc + "15"
	timeOID            = syntaxArc + "24"
	ia5OID             = syntaxArc + "26"
	integerOID         = syntaxArc + "27"
	nameAndUIDOID      = syntaxArc + "34"
	numericOID         = syntaxArc + "36"
	identifierOID      = syntaxArc + "38"
	octetsOID          = syntaxArc + "40"
	postalAddressOID   = syntaxArc + "41"
	printableOID       = syntaxArc + "44"
	telephoneOID       = syntaxArc + "50"
	substringOID       = syntaxArc + "58"
	uuidOID            = "1.3.6.1.1.16.1"
	csnOID             = "1.3.6.1.4.1.4203.666.11.2.1"
	authzOID           = "1.3.6.1.4.1.4203.666.2.7"
	authPasswordOID    = "1.3.6.1.4.1.4203.1.1.2"
	attributeCertOID   = "1.3.6.1.4.1.4203.666.11.10.2.1"
	privateKeyOID      = "1.2.840.113549.1.8.1.1"
)

// A Syntax says which values an attribute can hold.
type Syntax struct {
	OID, Name string
	Binary    bool // values need not be UTF-8

	valid func(string) bool
}

// Valid reports whether value belongs to the syntax. Structured syntaxes that
// no rule looks into are checked only for being text.
func (x *Syntax) Valid(value string) bool { return x.valid(value) }

func (s *Schema) addSyntaxes() {
	s.syntaxes = make(map[string]*Syntax)
	text := func(oid, name string, valid func(string) bool) {
		s.syntaxes[oid] = &Syntax{OID: oid, Name: name, valid: valid}
	}
	binary := func(oid, name string) {
		s.syntaxes[oid] = &Syntax{OID: oid, Name: name, Binary: true, valid: func(string) bool { return true }}
	}

	text(bitStringOID, "Bit String", isBitString)
	text(booleanOID, "Boolean", isBoolean)
	text(countryOID, "Country String", func(v string) bool { return len(v) == 2 && isPrintable(v) })
	text(dnOID, "Distinguished Name", func(v string) bool { _, _, err := s.CanonicalDN(v); return err == nil })
	text(directoryStringOID, "Directory String", isText)
	text(timeOID, "Generalized Time", func(v string) bool { _, ok := parseInstant(v); return ok })
	text(ia5OID, "IA5 String", isASCII)
	text(integerOID, "Integer", isInteger)
	text(nameAndUIDOID, "Name And Optional UID", func(v string) bool { _, ok := s.normalNameAndUID(v, 0); return ok })
	text(numericOID, "Numeric String", isNumeric)
	text(identifierOID, "OID", rfc4512.IsOID)
	text(postalAddressOID, "Postal Address", utf8.ValidString)
	text(printableOID, "Printable String", isPrintable)
	text(telephoneOID, "Telephone Number", isPrintable)
	text(uuidOID, "UUID", isUUID)

	for oid, name := range map[string]string{
		syntaxArc + "3":   "Attribute Type Description",
		syntaxArc + "13":  "Data Quality",
		syntaxArc + "14":  "Delivery Method",
		syntaxArc + "16":  "DIT Content Rule Description",
		syntaxArc + "17":  "DIT Structure Rule Description",
		syntaxArc + "19":  "DSA Quality",
		syntaxArc + "21":  "Enhanced Guide",
		syntaxArc + "22":  "Facsimile Telephone Number",
		syntaxArc + "25":  "Guide",
		syntaxArc + "30":  "Matching Rule Description",
		syntaxArc + "31":  "Matching Rule Use Description",
		syntaxArc + "35":  "Name Form Description",
		syntaxArc + "37":  "Object Class Description",
		syntaxArc + "39":  "Other Mailbox",
		syntaxArc + "42":  "Protocol Information",
		syntaxArc + "43":  "Presentation Address",
		syntaxArc + "45":  "Subtree Specification",
		syntaxArc + "51":  "Teletex Terminal Identifier",
		syntaxArc + "52":  "Telex Number",
		syntaxArc + "53":  "UTC Time",
		syntaxArc + "54":  "LDAP Syntax Description",
		substringOID:      "Substring Assertion",
		"1.3.6.1.1.1.0.0": "NIS Netgroup Triple",
		"1.3.6.1.1.1.0.1": "Boot Parameter",
		csnOID:            "CSN",
		authzOID:          "Authorization Rule",
		authPasswordOID:   "Authentication Password",
	} {
		text(oid, name, isText)
	}

	binary(syntaxArc+"4", "Audio")
	binary(binaryOID, "Binary")
	binary(syntaxArc+"8", "Certificate")
	binary(syntaxArc+"9", "Certificate List")
	binary(syntaxArc+"10", "Certificate Pair")
	binary(syntaxArc+"23", "Fax")
	binary(syntaxArc+"28", "JPEG")
	binary(octetsOID, "Octet String")
	binary(syntaxArc+"49", "Supported Algorithm")
	binary(attributeCertOID, "Attribute Certificate")
	binary(privateKeyOID, "Private Key")
}

func isText(v string) bool { return v != "" && utf8.ValidString(v) }

func isBoolean(v string) bool { return v == "TRUE" || v == "FALSE" }

// isInteger allows each number one spelling: no "+", leading zero or "-0".
func isInteger(v string) bool {
	digits := strings.TrimPrefix(v, "-")
	return v == "0" || digits != "" && digits[0] != '0' && countDigits(digits) == len(digits)
}

func isNumeric(v string) bool { return v != "" && strings.Trim(v, "0123456789 ") == "" }

func isPrintable(v string) bool {
	for i := range len(v) {
		if c := v[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(" '()+,-./:=?", c) < 0 {
			return false
		}
	}
	return v != ""
}

func isBitString(v string) bool {
	return strings.HasPrefix(v, "'") && strings.TrimLeft(v[1:], "01") == "'B"
}

func isUUID(v string) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if len(v) != len(shape) {
		return false
	}
	for i := range len(shape) {
		if _, hex := hexDigit(v[i]); shape[i] == 'x' && !hex || shape[i] == '-' && v[i] != '-' {
			return false
		}
	}
	return true
}
