// Package grrp is the Grid Registration Protocol: a service keeps telling an
// index that it exists, and the index forgets it when the messages stop.
//
// A message travels as an LDAP add, as in Globus MDS-2. Its times are read as
// lengths and counted from its arrival, so the two clocks need not agree.
package grrp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/schema"
)

// MaxLife caps how long one message counts for.
const MaxLife = 24 * time.Hour

// The first RDN of a message. In a registration the index's suffix follows.
const (
	registerRDN = "Mds-Vo-Op-name=register"
	inviteRDN   = "Mds-Vo-Op-name=invite"
)

// A Message offers a service to an index. With a Valid of zero it withdraws it.
type Message struct {
	// Invite makes it the reverse: Service is an index, which the receiver is asked
	// to join, and Index is empty.
	Invite bool `json:"invite,omitempty"`
	// Index is the suffix of the index addressed.
	Index string `json:"index"`
	// Service is where the registrant says that it is, and the suffix it offers.
	Service grip.URL `json:"service"`
	// Valid is how long the registration holds, and Keep how long it is listed
	// before it is purged.
	Valid time.Duration `json:"valid"`
	Keep  time.Duration `json:"keep"`
	// Timeout is how long an index should wait for the service, CacheTTL how long
	// it may keep an answer, and SizeLimit how many entries it should take. Zero
	// leaves each to the index.
	Timeout   time.Duration `json:"timeout,omitempty"`
	CacheTTL  time.Duration `json:"cacheTTL,omitempty"`
	SizeLimit int           `json:"sizeLimit,omitempty"`
}

func (m *Message) rdn() string {
	if m.Invite {
		return inviteRDN
	}
	return registerRDN
}

// Describe returns the service's attributes, as messages and lists have them.
func (m *Message) Describe(dn string) directory.Draft {
	seconds := func(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }
	d := directory.Draft{DN: dn}
	d.Add("objectClass", "Mds", "MdsVoOp", "MdsService", "MdsServiceLdap")
	_, operation, _ := strings.Cut(m.rdn(), "=")
	d.Add("Mds-Vo-Op-name", operation)
	d.Add("Mds-Service-type", "ldap")
	d.Add("Mds-Service-protocol", "0.1")
	d.Add("Mds-Service-hn", m.Service.Host)
	d.Add("Mds-Service-port", strconv.Itoa(m.Service.Port))
	d.Add("Mds-Service-Ldap-suffix", m.Service.DN)
	d.Add("Mds-Service-Ldap-sizelimit", strconv.Itoa(m.SizeLimit))
	d.Add("Mds-Service-Ldap-timeout", seconds(m.Timeout))
	d.Add("Mds-Service-Ldap-cachettl", seconds(m.CacheTTL))
	d.Add("Mds-Bind-Method-servers", "ANONYM-ONLY")
	return d
}

// Draft returns the entry to add when the message is sent at the given time.
func (m *Message) Draft(now time.Time) directory.Draft {
	d := m.Describe(strings.TrimSuffix(m.rdn()+","+m.Index, ","))
	now = now.Truncate(time.Second)
	// Whole seconds are what MDS-2 reads; a fraction appears only if a span has one.
	format := func(t time.Time) string { return t.UTC().Format("20060102150405.999Z") }
	d.Add("Mds-validfrom", format(now))
	d.Add("Mds-validto", format(now.Add(m.Valid)))
	d.Add("Mds-keepto", format(now.Add(m.Keep)))
	return d
}

// ParseMessage reads an added entry. Both DNs come back in canonical form, and
// both spans capped at MaxLife.
func ParseMessage(s *schema.Schema, d *directory.Draft) (Message, error) {
	dn, _ := directory.ParseDN(s, d.DN)
	invite := dn.RDN().Key() == inviteRDN
	if !invite && dn.RDN().Key() != registerRDN {
		return Message{}, errors.New("only registrations can be added, and their DN starts with " + registerRDN)
	}
	r := fieldReader{schema: s, draft: d}
	m := Message{
		Invite: invite,
		Index:  r.dn("the DN", d.DN).Parent().String(),
		Service: grip.URL{
			Host: r.host("Mds-Service-hn"),
			Port: r.number("Mds-Service-port", 1, 65535),
			DN:   r.dn("Mds-Service-Ldap-suffix", r.required("Mds-Service-Ldap-suffix")).String(),
		},
		Timeout:   r.seconds("Mds-Service-Ldap-timeout"),
		CacheTTL:  r.seconds("Mds-Service-Ldap-cachettl"),
		SizeLimit: r.number("Mds-Service-Ldap-sizelimit", 0, 1<<31-1),
	}
	if kind := d.Value("Mds-Service-type"); kind != "" && !strings.EqualFold(kind, "ldap") {
		r.fail("Mds-Service-type must be ldap")
	}
	from := r.time("Mds-validfrom")
	if m.Valid = min(r.time("Mds-validto").Sub(from), MaxLife); m.Valid < 0 {
		r.fail("Mds-validto is before Mds-validfrom")
	}
	if m.Keep = m.Valid; d.Value("Mds-keepto") != "" {
		m.Keep = max(m.Valid, min(r.time("Mds-keepto").Sub(from), MaxLife))
	}
	return m, r.err
}

// fieldReader reads a message's attributes and keeps the first complaint.
type fieldReader struct {
	schema *schema.Schema
	draft  *directory.Draft
	err    error
}

func (r *fieldReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *fieldReader) required(name string) string {
	// The copy lets go of the request that the value is a slice of.
	value := strings.Clone(strings.TrimSpace(r.draft.Value(name)))
	if value == "" {
		r.fail("the registration has no %s", name)
	}
	return value
}

func (r *fieldReader) dn(name, text string) directory.DN {
	dn, err := directory.ParseDN(r.schema, strings.Clone(text))
	if err != nil {
		r.fail("%s: %w", name, err)
	}
	return dn
}

func (r *fieldReader) host(name string) string {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789.-_:"
	host := strings.ToLower(strings.Trim(r.required(name), "[]"))
	if len(host) > 253 || host == "" || strings.Trim(host, letters) != "" {
		r.fail("%s is not a host name or an address", name)
	}
	return host
}

// number gives 0 for an absent attribute, if 0 is in range.
func (r *fieldReader) number(name string, least, most int) int {
	if least == 0 && r.draft.Value(name) == "" {
		return 0
	}
	n, err := strconv.Atoi(r.required(name))
	if err != nil || n < least || n > most {
		r.fail("%s is not a whole number from %d to %d", name, least, most)
	}
	return n
}

func (r *fieldReader) seconds(name string) time.Duration {
	return min(time.Duration(r.number(name, 0, 1<<31-1))*time.Second, MaxLife)
}

func (r *fieldReader) time(name string) time.Time {
	value := r.required(name)
	// Some of MDS-2 put a dot before the seconds, which are no fraction of a minute.
	if t, err := time.Parse("200601021504.05Z", value); err == nil {
		return t
	}
	t, valid := schema.ParseTime(value)
	if !valid {
		r.fail("%s is not a time such as 20270102130000Z", name)
	}
	return t
}
