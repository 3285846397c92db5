package directory

import (
	"slices"

	"github.com/gridinfo/gridinfo/schema"
)

// Container finishes an entry that exists only to have others beneath it. It
// has its RDN's values, the class that such a name usually has, and whatever
// was added before the call.
func (b *Builder) Container(s *schema.Schema, dn DN) Entry {
	class := "extensibleObject"
	b.column(s.ObjectClass)
	for name, value := range dn.RDN().Pairs() {
		// A type past the limit on learning stays in the DN alone.
		if kind, err := s.LearnAttribute(name); err == nil && kind != s.ObjectClass && !kind.Operational {
			b.Add(kind, value)
			class = containerClass(kind.Name)
		}
	}
	b.Add(s.ObjectClass, class)
	return b.Entry(dn)
}

// IsStandIn reports whether an entry is what Container makes of a name that is no
// container's, and so takes the place of something real.
func IsStandIn(e Entry) bool {
	return slices.Equal(e.Values("objectClass"), []string{"extensibleObject"})
}

// containerClass knows only classes that describe no resource, because clients
// would count a made-up site or service as a real one.
func containerClass(naming string) string {
	switch naming {
	case "o":
		return "organization"
	case "ou":
		return "organizationalUnit"
	case "dc":
		return "domain"
	case "Mds-Vo-name":
		return "Mds"
	case "GLUE2GroupID":
		return "GLUE2Group"
	}
	return "extensibleObject"
}
