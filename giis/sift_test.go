package giis_test

import (
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/internal/searchtest"
)

// After a restart an index has a new ID, which reaches the far side of a loop as
// a change of one entry.
func TestAPushedLoopHidesAndRevealsItsWholeSubtree(t *testing.T) {
	g := newGRIS(t, testSchema(), services(t, east, "cn=e:OK", "cn=echo,ou=back:OK")...)
	publish := g.Publisher("root", 2)
	mark := func(id string) {
		publish([]directory.Entry{
			searchtest.Entry(t, testSchema(), "ou=back,"+east, "objectClass=organizationalUnit", directory.IndexIDAttribute+"="+id),
		})
	}
	x := indexAt(t, top, giis.Options{Membership: giis.Membership{Fixed: []grip.URL{serveSummarized(t, east, g)}}})
	x.await("cn=e,east:OK", "cn=echo,ou=back,east:OK")
	q := x.query(top, directory.ScopeBase, "(objectClass=*)")
	q.Attributes = []string{directory.IndexIDAttribute}
	root, _ := x.ask(q)
	mark(root.Found[0].Value(directory.IndexIDAttribute))
	x.await("cn=e,east:OK")
	mark("another")
	x.await("cn=e,east:OK", "cn=echo,ou=back,east:OK")
}
