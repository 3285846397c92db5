package grip

import (
	"context"
	"net/netip"
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
)

func TestBinds(t *testing.T) {
	f := serveSite(t)
	w := f.wire()
	for version, want := range map[int]directory.Code{2: directory.Success, 3: directory.Success, 4: directory.ProtocolError} {
		w.send(envelope(1, rawBind(version)), rawLookup(2, admin))
		w.expect(1, want, 0)
		w.expect(2, directory.Success, 1)
	}
	w.send(envelope(3, "\x42\x00"))
	w.expectEnd()

	c := f.ldap()
	for want, err := range map[directory.Code]error{
		directory.Success:                c.UnauthenticatedBind(""),
		directory.UnwillingToPerform:     c.UnauthenticatedBind(admin),
		directory.InvalidCredentials:     c.Bind(admin, "hunter2"),
		directory.AuthMethodNotSupported: c.ExternalBind(),
	} {
		if codeOf(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCompare(t *testing.T) {
	c := serveSite(t).ldap()
	for _, test := range []struct {
		dn, attribute, value string
		want                 directory.Code
	}{
		{admin, "sn", "SMITH", directory.CompareTrue},
		{admin, "name", "admin", directory.CompareTrue},
		{admin, "objectClass", "person", directory.CompareTrue},
		{admin, "hasSubordinates", "FALSE", directory.CompareTrue},
		{"", "vendorName", "gridinfo", directory.CompareTrue},
		{admin, "sn", "Jones", directory.CompareFalse},
		{admin, "mail", "a@example.org", directory.NoSuchAttribute},
		{admin, "unheardOf", "x", directory.UndefinedAttributeType},
		{admin, "uidNumber", "ten", directory.InvalidAttributeSyntax},
		{"cn=nobody," + site, "sn", "x", directory.NoSuchObject},
		{"nobody", "sn", "x", directory.InvalidDNSyntax},
	} {
		equal, err := c.Compare(test.dn, test.attribute, test.value)
		got := codeOf(err)
		if err == nil {
			got = map[bool]directory.Code{true: directory.CompareTrue, false: directory.CompareFalse}[equal]
		}
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestWritesAreRefused(t *testing.T) {
	c := serveSite(t).ldap()
	for name, err := range map[string]error{
		"add":    c.Add(ldap.NewAddRequest(admin, nil)),
		"modify": c.Modify(ldap.NewModifyRequest(admin, nil)),
		"delete": c.Del(ldap.NewDelRequest(admin, nil)),
		"rename": c.ModifyDN(ldap.NewModifyDNRequest(admin, "cn=other", true, "")),
	} {
		if codeOf(err) != directory.UnwillingToPerform {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

type addFunc func(*directory.Draft, netip.Addr) error

func (f addFunc) Add(_ context.Context, entry *directory.Draft, from netip.Addr) error {
	return f(entry, from)
}

func TestLargeAddReachesTheAdder(t *testing.T) {
	large := strings.Repeat("x", 100_000)
	c := serve(t, ServerOptions{Adder: addFunc(func(d *directory.Draft, from netip.Addr) error {
		if d.DN != admin || len(d.Fields) != 3 || d.Value("sn") != large || from.String() != "127.0.0.1" {
			t.Errorf("got %s with %d values from %s", d.DN, len(d.Fields), from)
		}
		return directory.Errorf(directory.Busy, "later")
	})}).ldap()
	add := ldap.NewAddRequest(admin, nil)
	add.Attribute("cn", []string{"a", "b"})
	add.Attribute("sn", []string{large})
	if err := c.Add(add); codeOf(err) != directory.Busy {
		t.Errorf("got %v, want the Adder's error", err)
	}
}

func TestUnknownControlsMatterOnlyWhenCritical(t *testing.T) {
	f := serveSite(t)
	c := f.ldap()
	for control, want := range map[ldap.Control]directory.Code{
		ldap.NewControlString("1.2.3", false, ""): directory.Success,
		ldap.NewControlString("1.2.3", true, ""):  directory.UnavailableCriticalExtension,
		ldap.NewControlManageDsaIT(true):          directory.Success,
	} {
		r := request(admin, ldap.ScopeBaseObject, "(cn=*)")
		r.Controls = []ldap.Control{control}
		if result, err := c.Search(r); codeOf(err) != want || (len(result.Entries) == 1) != (err == nil) {
			t.Errorf("%s: %d entries and %v", control, len(result.Entries), err)
		}
	}
	w := f.wire()
	w.send(envelope(1, rawBind(3), rawCritical(oidPaging, "")))
	w.expect(1, directory.UnavailableCriticalExtension, 0)
}

func TestPanicCostsOnlyItsConnection(t *testing.T) {
	f := serve(t, ServerOptions{Searcher: searchFunc(func(context.Context, *directory.Query, directory.Sink) error { panic("a bug") })})
	victim, other := f.wire(), f.wire()
	victim.send(rawLookup(1, site))
	victim.expectEnd()
	other.send(rawLookup(1, ""))
	other.expect(1, directory.Success, 1)
}
