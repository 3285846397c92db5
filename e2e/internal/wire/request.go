package wire

import (
	"fmt"
	"strconv"
	"strings"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"
)

// Scope is a search scope, numbered as on the wire.
type Scope int

// The scopes of RFC 4511, and the subordinate scope that OpenLDAP adds.
const (
	Base Scope = iota
	One
	Sub
	Children
)

func (s Scope) String() string { return [...]string{"base", "one", "sub", "children"}[s] }

// Search is a search request and its controls.
type Search struct {
	Base      string
	Scope     Scope
	Filter    string
	Attrs     []string
	TypesOnly bool
	SizeLimit int
	PageSize  uint32
	Sort      []SortKey
}

// SortKey is a key of RFC 2891's server-side sort.
type SortKey struct {
	Attr    string
	Rule    string
	Reverse bool
}

// String spells the key as ldapsearch takes it.
func (k SortKey) String() string {
	text := k.Attr
	if k.Reverse {
		text = "-" + text
	}
	if k.Rule != "" {
		text += ":" + k.Rule
	}
	return text
}

// Encode returns the request as one LDAP message. The cookie continues a paged search.
func (s Search) Encode(id int, cookie []byte) ([]byte, error) {
	filter, err := ldap.CompileFilter(s.Filter)
	if err != nil {
		return nil, fmt.Errorf("filter %s: %w", s.Filter, err)
	}
	attrs := sequence()
	for _, name := range s.Attrs {
		attrs.AppendChild(octets(name))
	}
	op := operation(ldap.ApplicationSearchRequest,
		octets(s.Base), enumerated(int(s.Scope)), enumerated(ldap.NeverDerefAliases),
		integer(s.SizeLimit), integer(0), boolean(s.TypesOnly), filter, attrs)

	var controls []*ber.Packet
	if len(s.Sort) > 0 {
		controls = append(controls, sortControl(s.Sort))
	}
	if s.PageSize > 0 {
		controls = append(controls, (&ldap.ControlPaging{PagingSize: s.PageSize, Cookie: cookie}).Encode())
	}
	return envelope(id, op, controls...), nil
}

// Command returns the ldapsearch line that sends the same request to the server at $URL.
func (s Search) Command() string {
	words := []string{"ldapsearch -x -H $URL -b", quote(s.Base), "-s", s.Scope.String()}
	if s.TypesOnly {
		words = append(words, "-A")
	}
	if s.SizeLimit > 0 {
		words = append(words, "-z", strconv.Itoa(s.SizeLimit))
	}
	if s.PageSize > 0 {
		words = append(words, fmt.Sprintf("-E pr=%d/noprompt", s.PageSize))
	}
	if len(s.Sort) > 0 {
		keys := make([]string, len(s.Sort))
		for i, key := range s.Sort {
			keys[i] = key.String()
		}
		words = append(words, "-E", quote("!sss="+strings.Join(keys, "/")))
	}
	words = append(words, quote(s.Filter))
	for _, name := range s.Attrs {
		words = append(words, quote(name))
	}
	return strings.Join(words, " ")
}

// Compare is a compare request.
type Compare struct {
	DN, Attr, Value string
}

// Encode returns the request as one LDAP message.
func (c Compare) Encode(id int) []byte {
	assertion := sequence(octets(c.Attr), octets(c.Value))
	return envelope(id, operation(ldap.ApplicationCompareRequest, octets(c.DN), assertion))
}

// Command returns the ldapcompare line that sends the same request to the server at $URL.
func (c Compare) Command() string {
	return "ldapcompare -x -H $URL " + quote(c.DN) + " " + quote(c.Attr+":"+c.Value)
}

// AnonymousBind returns an LDAPv3 bind request with no name and no password.
func AnonymousBind(id int) []byte {
	password := ber.NewString(ber.ClassContext, ber.TypePrimitive, 0, "", "")
	return envelope(id, operation(ldap.ApplicationBindRequest, integer(3), octets(""), password))
}

// Unbind returns an unbind request.
func Unbind(id int) []byte {
	return envelope(id, ber.Encode(ber.ClassApplication, ber.TypePrimitive, ldap.ApplicationUnbindRequest, nil, ""))
}

// sortControl is critical, which go-ldap's cannot be, so that a server may not ignore it.
func sortControl(keys []SortKey) *ber.Packet {
	list := sequence()
	for _, key := range keys {
		fields := sequence(octets(key.Attr))
		if key.Rule != "" {
			fields.AppendChild(ber.NewString(ber.ClassContext, ber.TypePrimitive, 0, key.Rule, ""))
		}
		if key.Reverse {
			fields.AppendChild(ber.NewLDAPBoolean(ber.ClassContext, ber.TypePrimitive, 1, true, ""))
		}
		list.AppendChild(fields)
	}
	return ldap.NewControlString(ldap.ControlTypeServerSideSorting, true, string(list.Bytes())).Encode()
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
