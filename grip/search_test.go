package grip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

func request(base string, scope int, filter string, attributes ...string) *ldap.SearchRequest {
	return &ldap.SearchRequest{BaseDN: base, Scope: scope, Filter: filter, Attributes: attributes}
}

func codeOf(err error) directory.Code {
	if result, ok := errors.AsType[*ldap.Error](err); ok {
		return directory.Code(result.ResultCode)
	}
	return directory.ResultOf(err).Code
}

func lookUp(t *testing.T, c *ldap.Conn, r *ldap.SearchRequest) *ldap.Entry {
	t.Helper()
	result, err := c.Search(r)
	if err != nil || len(result.Entries) != 1 {
		t.Fatalf("%+v: got %+v and error %v, want one entry", r, result, err)
	}
	return result.Entries[0]
}

func TestScopesAndLimits(t *testing.T) {
	c := serveSite(t).ldap()
	for _, test := range []struct {
		base                  string
		scope, limit, entries int
		code                  directory.Code
	}{
		{queues, ldap.ScopeBaseObject, 0, 1, directory.Success},
		{site, ldap.ScopeSingleLevel, 0, 3, directory.Success},
		{queues, ldap.ScopeWholeSubtree, 0, 3, directory.Success},
		{queues, ldap.ScopeChildren, 0, 2, directory.Success},
		{queues, ldap.ScopeWholeSubtree, 3, 3, directory.Success},
		{queues, ldap.ScopeWholeSubtree, 2, 2, directory.SizeLimitExceeded},
		{nodes, ldap.ScopeSingleLevel, 300, 300, directory.SizeLimitExceeded},
		{queues, ldap.ScopeBaseObject, -1, 0, directory.ProtocolError},
		{queues, 4, 0, 0, directory.ProtocolError},
		{"not a DN", ldap.ScopeBaseObject, 0, 0, directory.InvalidDNSyntax},
		{"", ldap.ScopeWholeSubtree, 0, 0, directory.NoSuchObject},
		{"cn=subschema", ldap.ScopeSingleLevel, 0, 0, directory.Success},
	} {
		r := request(test.base, test.scope, "(objectClass=*)")
		r.SizeLimit = test.limit
		if result, err := c.Search(r); codeOf(err) != test.code || len(result.Entries) != test.entries {
			t.Errorf("%+v: got %d entries and %v", test, len(result.Entries), err)
		}
	}
	_, err := c.Search(request("cn=a,OU=QUEUES,"+site, ldap.ScopeBaseObject, "(cn=*)"))
	if result, ok := errors.AsType[*ldap.Error](err); !ok || result.MatchedDN != queues {
		t.Errorf("got %#v, want %s as the matched DN", err, queues)
	}
}

func TestTimeLimit(t *testing.T) {
	f, _ := serveGate(t)
	r := request("ou=held", ldap.ScopeBaseObject, "(cn=*)")
	r.TimeLimit = 1
	if _, err := f.ldap().Search(r); codeOf(err) != directory.TimeLimitExceeded {
		t.Errorf("got %v", err)
	}
}

func TestChoiceOfAttributes(t *testing.T) {
	c := serveSite(t).ldap()
	const user = "objectClass cn sn uidNumber"
	const operational = "structuralObjectClass entryUUID createTimestamp modifyTimestamp entryDN subschemaSubentry hasSubordinates gridinfoSource"
	for asked, want := range map[string]string{
		"": user, "*": user, "+": operational, "* +": user + " " + operational, "* entrydn": user + " entryDN",
		"1.1": "", "1.1 sn": "sn", "SURNAME sn 2.5.4.4": "sn", "name": "cn sn", "unheardOf": "",
	} {
		for _, typesOnly := range []bool{false, true} {
			r := request(admin, ldap.ScopeBaseObject, "(cn=*)", strings.Fields(asked)...)
			r.TypesOnly = typesOnly
			var got []string
			for _, a := range lookUp(t, c, r).Attributes {
				if got = append(got, a.Name); (len(a.Values) == 0) != typesOnly {
					t.Errorf("%q with typesOnly %t: %s has the values %q", asked, typesOnly, a.Name, a.Values)
				}
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
				t.Errorf("%q selected %q, want %q", asked, got, want)
			}
		}
	}
}

func TestPasswordsStayHidden(t *testing.T) {
	options := siteOptions(t)
	// This Searcher sends more than it is asked for, so the server has to hide it.
	entry := searchtest.Entry(t, options.Schema, admin, "userPassword=hunter2", "userPassword;x-old=hunter2", "authPassword=hunter2")
	options.Searcher = searchFunc(func(_ context.Context, _ *directory.Query, out directory.Sink) error {
		return out.Entries([]directory.Entry{entry})
	})
	f := serve(t, options)
	c, w := f.ldap(), f.wire()
	for _, name := range []string{"userPassword", "2.5.4.35", "USERPASSWORD;X-OLD", "authPassword"} {
		r := request(admin, ldap.ScopeBaseObject, "(cn=*)", name, "*", "+")
		for _, r.TypesOnly = range []bool{false, true} {
			if got := lookUp(t, c, r).Attributes; len(got) > 0 {
				t.Errorf("asking for %s returned %s", name, got[0].Name)
			}
		}
		if _, err := c.Compare(admin, name, "hunter2"); codeOf(err) != directory.InsufficientAccessRights {
			t.Errorf("comparing %s gave %v", name, err)
		}
		key := element(0x30, text(name), element(0x80, "octetStringOrderingMatch"))
		w.send(envelope(1, rawSearch(admin, 0, anyEntry), rawCritical(oidSort, element(0x30, key))))
		w.expect(1, directory.UnavailableCriticalExtension, 0)
	}
}

func TestRootDSEAndSubschema(t *testing.T) {
	c := serveSite(t).ldap()
	root := lookUp(t, c, request("", ldap.ScopeBaseObject, "(objectClass=*)", "+"))
	for name, want := range map[string]string{
		"namingContexts": "o=grid", "supportedLDAPVersion": "3", "supportedControl": ldap.ControlTypePaging, "vendorVersion": "1.2.3",
	} {
		if got := root.GetAttributeValues(name); !slices.Contains(got, want) {
			t.Errorf("%s is %q, want %q in it", name, got, want)
		}
	}
	if plain := lookUp(t, c, request("", ldap.ScopeBaseObject, "(objectClass=*)")); len(plain.Attributes) != 1 {
		t.Errorf("the root DSE shows %d attributes unasked, want objectClass alone", len(plain.Attributes))
	}
	if result, err := c.Search(request("", ldap.ScopeBaseObject, "(objectClass=person)")); err != nil || len(result.Entries) > 0 {
		t.Errorf("the root DSE ignores the filter; error %v", err)
	}
	subschema := lookUp(t, c, request(root.GetAttributeValue("subschemaSubentry"), ldap.ScopeBaseObject, "(objectClass=subschema)", "+"))
	for name, want := range map[string]string{"attributeTypes": "'GlueCEUniqueID'", "objectClasses": "'GlueCE'", "matchingRules": "'integerMatch'"} {
		if !strings.Contains(strings.Join(subschema.GetAttributeValues(name), ""), want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}

func TestOrOfTenThousandTerms(t *testing.T) {
	w := serveSite(t).wire()
	terms := make([]string, 10_000)
	for i := range terms {
		terms[i] = element(0xa3, text("cn"), text(fmt.Sprint("n", 2*i)))
	}
	w.send(envelope(1, rawSearch(site, 2, element(0xa1, terms...))))
	w.expect(1, directory.Success, searchtest.NodeCount/2)
}

func TestGapsAndReferralsInBothVersions(t *testing.T) {
	w := serve(t, ServerOptions{Searcher: searchFunc(func(_ context.Context, q *directory.Query, out directory.Sink) error {
		if q.Base.String() == "o=away" {
			return out.Referral([]string{"ldap://away.invalid/o=away"})
		}
		return out.Missing(directory.Gap{Source: "child", Reason: "silent"})
	})}).wire()
	const note = "incomplete answer: child is missing: silent"
	w.send(rawLookup(1, "o=grid"), rawLookup(2, "o=away"), envelope(3, rawBind(2)), rawLookup(4, "o=grid"), rawLookup(5, "o=away"))
	if e := w.expect(1, directory.Success, 0); e.message != note || len(e.controls) != 1 {
		t.Errorf("a gap in version 3: %+v", e)
	}
	if e := w.expect(2, directory.Success, 0); e.references != 1 {
		t.Errorf("a referral in version 3: %+v", e)
	}
	w.expect(3, directory.Success, 0)
	if e := w.expect(4, directory.Success, 0); e.message != note || len(e.controls) != 0 {
		t.Errorf("a gap in version 2: %+v", e)
	}
	if e := w.expect(5, ldapV2PartialResults, 0); e.references != 0 || e.message != "Referral:\nldap://away.invalid/o=away" {
		t.Errorf("a referral in version 2: %+v", e)
	}
}

const ldapV2PartialResults = 9
