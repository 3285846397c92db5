package grip

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	asn1 "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
)

func namesIn(result *ldap.SearchResult) (names []string) {
	for _, entry := range result.Entries {
		names = append(names, entry.GetAttributeValue("cn"))
	}
	return names
}

func sortBy(keys ...*ldap.SortKey) []ldap.Control {
	return []ldap.Control{ldap.NewControlServerSideSortingWithSortKeys(keys)}
}

// page asks for one page, and returns its size and the next cookie.
func page(c *ldap.Conn, r ldap.SearchRequest, size uint32, cookie string) (entries int, next string, code directory.Code) {
	r.Controls = []ldap.Control{&ldap.ControlPaging{PagingSize: size, Cookie: []byte(cookie)}}
	result, err := c.Search(&r)
	if paging, ok := ldap.FindControl(result.Controls, ldap.ControlTypePaging).(*ldap.ControlPaging); ok {
		next = string(paging.Cookie)
	}
	return len(result.Entries), next, codeOf(err)
}

func TestPagesMakeUpTheSortedAnswer(t *testing.T) {
	c := serveSite(t).ldap()
	var want []string
	for i := range searchtest.NodeCount {
		want = append(want, fmt.Sprint("n", searchtest.NodeCount-1-i))
	}
	for _, size := range []uint32{7, 200, 1<<31 - 1} {
		for limit, code := range map[int]directory.Code{searchtest.NodeCount: directory.Success, 200: directory.SizeLimitExceeded} {
			r := request(nodes, ldap.ScopeSingleLevel, "(cn=*)", "cn")
			r.SizeLimit, r.Controls = limit, sortBy(&ldap.SortKey{AttributeType: "gidNumber", Reverse: true})
			if result, err := c.SearchWithPaging(r, size); codeOf(err) != code || !slices.Equal(namesIn(result), want[:limit]) {
				t.Errorf("pages of %d up to %d: %d entries and %v", size, limit, len(result.Entries), err)
			}
		}
	}
}

func TestChangesBetweenPagesSkipNothing(t *testing.T) {
	options := siteOptions(t)
	source := options.Searcher.(*store.Store).NewSource("passing", 1)
	source.Replace([]directory.Entry{searchtest.Entry(t, options.Schema, "cn=passing,"+queues, "cn=passing")})
	c, r := serve(t, options).ldap(), *request(queues, ldap.ScopeSingleLevel, "(cn=*)")
	_, cookie, _ := page(c, r, 1, "")
	source.Replace(nil)
	if entries, next, code := page(c, r, 10, cookie); entries != 2 || next != "" || code != directory.Success {
		t.Errorf("the last page has %d entries, cookie %q and %s", entries, next, code)
	}
}

func TestPagingCookies(t *testing.T) {
	f := serveSite(t)
	c, r := f.ldap(), *request(nodes, ldap.ScopeSingleLevel, "(cn=*)")
	for name, spoil := range map[string]func(cookie string){
		"used": func(cookie string) { page(c, r, 1, cookie) },
		"ended": func(cookie string) {
			if entries, next, code := page(c, r, 0, cookie); entries != 0 || next != "" || code != directory.Success {
				t.Errorf("ending a paged search gave %d entries, cookie %q and %s", entries, next, code)
			}
		},
		"crowded out": func(string) {
			for range maxPagedSearches {
				page(c, r, 1, "")
			}
		},
		"of another search":     func(string) { r.TypesOnly = !r.TypesOnly },
		"of another connection": func(string) { c = f.ldap() },
	} {
		_, cookie, _ := page(c, r, 1, "")
		spoil(cookie)
		if entries, _, code := page(c, r, 1, cookie); entries != 0 || code != directory.UnwillingToPerform {
			t.Errorf("a cookie that is %s gave %d entries and %s", name, entries, code)
		}
	}
	for _, size := range []uint32{0, 1} {
		if _, _, code := page(c, *request("o=nowhere", ldap.ScopeBaseObject, "(cn=*)"), size, ""); code != directory.NoSuchObject {
			t.Errorf("a page of %d from a missing base gave %s", size, code)
		}
	}
}

func TestSortOrders(t *testing.T) {
	c := serveSite(t).ldap()
	const byText = "caseIgnoreOrderingMatch"
	for _, test := range []struct {
		keys []*ldap.SortKey
		want string
	}{
		{[]*ldap.SortKey{{AttributeType: "uidNumber"}}, "short long admin"},
		{[]*ldap.SortKey{{AttributeType: "name", MatchingRule: byText}}, "admin long short"},
		// The least of several values counts, and no value is greater than any.
		{[]*ldap.SortKey{{AttributeType: "description", MatchingRule: byText}}, "long short admin"},
		{[]*ldap.SortKey{{AttributeType: "description", MatchingRule: byText, Reverse: true}}, "admin short long"},
		{[]*ldap.SortKey{{AttributeType: "sn", MatchingRule: byText}, {AttributeType: "uidNumber"}}, "admin short long"},
		{[]*ldap.SortKey{{AttributeType: "gridinfoStaleSince"}, {AttributeType: "uidNumber", Reverse: true}}, "admin long short"},
	} {
		r := request(site, ldap.ScopeWholeSubtree, "(uidNumber=*)", "cn")
		r.Controls = sortBy(test.keys...)
		result, err := c.Search(r)
		must(t, err)
		if got := strings.Join(namesIn(result), " "); got != test.want || len(result.Entries[0].Attributes) != 1 {
			t.Errorf("by %+v: %q with %d attributes, want %q with cn alone", test.keys[0], got, len(result.Entries[0].Attributes), test.want)
		}
	}
}

func TestSortResults(t *testing.T) {
	w := serveSite(t).wire()
	key := func(name string) string { return element(0x30, text(name)) }
	for keys, want := range map[string]directory.Code{
		key("uidNumber"):                    directory.Success,
		key("unheardOf"):                    directory.NoSuchAttribute,
		key("cn"):                           directory.InappropriateMatching,
		key("uidNumber") + key("UIDNUMBER"): directory.UnwillingToPerform,
	} {
		search, value := rawSearch(queues, 1, anyEntry), element(0x30, keys)
		w.send(envelope(1, search, element(0xa0, element(0x30, text(oidSort), text(value)))))
		lenient := w.expect(1, directory.Success, 2)
		w.send(envelope(2, search, rawCritical(oidSort, value)))
		strict := w.next()
		if refused := strict.code == directory.UnavailableCriticalExtension && strict.entries == 0; refused == (want == directory.Success) {
			t.Errorf("%q as a critical control: %+v", keys, strict)
		}
		for _, e := range []ending{lenient, strict} {
			if got := asn1.DecodePacket(e.controls[0].Children[1].Data.Bytes()).Children[0].Value; got != int64(want) {
				t.Errorf("%q has the sort result %v, want %s", keys, got, want)
			}
		}
	}
	w.send(envelope(3, rawSearch(admin, 1, anyEntry), rawCritical(oidSort, element(0x30, key("uidNumber")))))
	if e := w.expect(3, directory.Success, 0); len(e.controls) > 0 {
		t.Error("an empty answer has a sort result")
	}
}
