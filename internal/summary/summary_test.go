package summary

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/internal/store"
	"github.com/gridinfo/gridinfo/schema"
)

// The index has a schema of its own, which has learned nothing from the entries.
var serverSchema, indexSchema = sync.OnceValue(schema.New), sync.OnceValue(schema.New)

var fields = []string{
	"cn=Red Fox", "cn=b", "sn=RED  fox", "uidNumber=7", "colour=Blue", "labeledURI=Case", "telephoneNumber=1 2-3",
	"objectClass=inetOrgPerson", "objectClass=Kite", "seeAlso=CN=b, o=grid", "userPassword=b",
}

func drawFilter(t *rapid.T, depth int) string {
	if shape := rapid.SampledFrom([]string{"", "", "&", "|", "!"}).Draw(t, "shape"); depth > 0 && shape == "!" {
		return "(!" + drawFilter(t, depth-1) + ")"
	} else if depth > 0 && shape != "" {
		return "(" + shape + drawFilter(t, depth-1) + drawFilter(t, depth-1) + ")"
	}
	return "(" + rapid.SampledFrom([]string{
		"cn=red fox", "commonName=B", "2.5.4.3=b", "name=red fox", "name=U1", "sn~=red fax", "sn=r*x", "uidNumber=7", "uidNumber>=3",
		"COLOUR=blue", "colour=*", "colour<=c", "labeledURI=Case", "telephoneNumber=123", "seeAlso=cn=B,o=grid", "ou=u0", "ou:dn:=u1", "o=GRID",
		"objectClass=person", "objectClass=kite", "objectClass=top", "objectClass=2.5.6.5", "objectClass~=device", "objectClass=*",
		"structuralObjectClass=device", "gridinfoSource=site", "cn=absent",
	}).Draw(t, "term") + ")"
}

func TestASummaryNeverDeniesAMatch(t *testing.T) {
	searchtest.FixSeed()
	s, pruned := serverSchema(), 0
	rapid.Check(t, func(t *rapid.T) {
		var entries []directory.Entry
		for i := range rapid.IntRange(1, 3).Draw(t, "entries") {
			chosen := rapid.SliceOfNDistinct(rapid.SampledFrom(fields), 0, 4, rapid.ID).Draw(t, "fields")
			entries = append(entries, searchtest.Entry(t, s, fmt.Sprintf("cn=e,ou=u%d,o=grid", i), append(chosen, "objectClass=device")...))
		}
		held := store.New(s)
		held.NewSource("site", 0).Replace(entries)
		summary, err := decode(build(s, entries).encode())
		if err != nil {
			t.Fatal(err)
		}
		for range 30 {
			q := searchtest.Query(t, s, "o=grid", directory.ScopeSubtree, drawFilter(t, 2))
			if summary.MayMatch(indexSchema(), &q.Filter) {
				continue
			}
			var answer directory.Answer
			if pruned++; held.Search(t.Context(), q, &answer) != nil || len(answer.Found) > 0 {
				t.Fatalf("%s is denied, yet finds %q", q.Filter, searchtest.Names(answer.Found))
			}
		}
	})
	if pruned == 0 {
		t.Error("no filter was ruled out")
	}
	if Fingerprint(s) != Fingerprint(indexSchema()) {
		t.Error("learning names changed the schema's fingerprint")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("")
	f.Add((&Summary{Version: '\n', Unstable: []string{"cn", "sn"}, Bits: []byte("\n\xff")}).encode())
	f.Add(build(serverSchema(), nil).encode())
	f.Fuzz(func(t *testing.T, encoded string) {
		summary, err := decode(encoded)
		if err != nil {
			return
		}
		summary.has(key("cn", encoded))
		if again, err := decode(summary.encode()); err != nil || !reflect.DeepEqual(again, summary) {
			t.Fatalf("%+v came back as %+v, error %v", summary, again, err)
		}
	})
}
