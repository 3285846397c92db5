package differential

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	unknownAttribute = "noSuchAttribute"
	unknownClass     = "noSuchClass"
)

// Drawer draws requests. Each is built around one entry, so that many of them find something.
type Drawer struct {
	*Vocabulary
	random *rand.Rand
	focus  entry.Entry
}

// NewDrawer returns a Drawer whose requests follow from the source of randomness alone.
func NewDrawer(vocabulary *Vocabulary, random *rand.Rand) *Drawer {
	return &Drawer{Vocabulary: vocabulary, random: random}
}

// Search draws a search.
func (d *Drawer) Search() wire.Search {
	d.focus = d.anyEntry()
	s := wire.Search{Filter: d.filter(d.random.IntN(4)), Attrs: d.attributeList(), TypesOnly: d.percent(5)}
	s.Scope = pick(d, wire.Base, wire.One, wire.Sub, wire.Sub, wire.Sub, wire.Children)
	s.Base = d.disguise(d.baseFor(s.Scope))
	switch roll := d.random.IntN(100); {
	case roll < 8:
		s.SizeLimit = pick(d, 1, 2, 3, 10, 50)
	case roll < 16:
		s.PageSize = d.pageSize()
	case roll < 28:
		d.addSort(&s)
	}
	return s
}

// Compare draws a compare.
func (d *Drawer) Compare() wire.Compare {
	d.focus = d.anyEntry()
	// slapd is unwilling to compare entryDN, which no RFC asks of a server, and its
	// compare of hasSubordinates succeeds on an entry that does not exist.
	attr, value := d.assertion("entryDN", "hasSubordinates")
	return wire.Compare{DN: d.disguise(d.focus.DN), Attr: attr, Value: value}
}

func (d *Drawer) pageSize() uint32 { return pick[uint32](d, 2, 7, 100) }

// addSort asks for the keys as well, because their sequence is what gets compared.
func (d *Drawer) addSort(s *wire.Search) {
	for _, i := range d.random.Perm(len(d.focus.Attrs)) {
		if name := d.focus.Attrs[i].Name; d.attribute(name).sortable && len(s.Sort) < 2 {
			s.Sort = append(s.Sort, wire.SortKey{Attr: name, Reverse: d.percent(40)})
			s.Attrs = append(s.Attrs, name)
		}
	}
	s.TypesOnly = false
	if d.percent(25) {
		s.PageSize = d.pageSize()
	}
}

// baseFor mostly returns a base from which the scope reaches the focus.
func (d *Drawer) baseFor(scope wire.Scope) string {
	rdns := entry.RDNs(d.focus.DN)
	levelsUp := d.random.IntN(len(rdns))
	if scope == wire.Base && d.percent(90) {
		levelsUp = 0
	}
	if scope == wire.One && d.percent(80) {
		levelsUp = min(1, len(rdns)-1)
	}
	return strings.Join(rdns[levelsUp:], ",")
}

// disguise sometimes respells a DN, and sometimes turns it into a missing or a malformed one.
// It never uses an attribute type that no schema knows: gridinfo serves those, and so answers
// noSuchObject where slapd answers invalidDNSyntax.
func (d *Drawer) disguise(dn string) string {
	rdns := entry.RDNs(dn)
	i := d.random.IntN(len(rdns))
	attr, value, _ := strings.Cut(rdns[i], "=")
	switch d.random.IntN(30) {
	case 0:
		return d.recase(dn)
	case 1:
		return strings.Join(rdns, pick(d, ", ", " , ", "  ,"))
	case 2:
		rdns[i] = attr + " = " + value
	case 3, 4:
		rdns[i] = d.respell(d.attribute(attr), attr) + "=" + value
	case 5:
		rdns[i] = attr + "=" + d.recase(value)
	case 6:
		rdns[i] = attr + "=" + strings.NewReplacer("e", `\65`, ":", `\3a`).Replace(value)
	case 7:
		rdns[i] = attr + "=absent"
	case 8:
		return pick(d, "cn=absent,", "cn=absent,ou=absent,") + dn
	case 9:
		return pick(d, "no equals sign", ","+dn, dn+",", "cn=a,,"+dn, "=x,"+dn, `cn=\zz,`+dn, "cn=a+,"+dn)
	}
	return strings.Join(rdns, ",")
}

func (d *Drawer) attributeList() []string {
	if d.percent(30) {
		return nil
	}
	var list []string
	for range 1 + d.random.IntN(3) {
		if d.percent(35) {
			list = append(list, pick(d, "*", "+", "1.1", "1.1", "dn", "name", unknownAttribute))
		} else {
			list = append(list, d.attributeName(d.anyAttribute().Name))
		}
	}
	return list
}

func (d *Drawer) anyEntry() entry.Entry { return pick(d, pick(d, d.kinds...)...) }

// anyAttribute mostly returns an attribute of the focus, and seldom an operational one.
func (d *Drawer) anyAttribute() entry.Attribute {
	e := d.focus
	if d.percent(12) {
		e = d.anyEntry()
	}
	for {
		if attr := pick(d, e.Attrs...); !slices.Contains(operational, attr.Name) || d.percent(15) {
			return attr
		}
	}
}

// attributeName mostly returns the name itself; else another spelling, a supertype or no type at all.
func (d *Drawer) attributeName(name string) string {
	switch attr := d.attribute(name); {
	case d.percent(3):
		return unknownAttribute
	case attr.superior != "" && d.percent(25):
		return attr.superior
	case d.percent(25):
		return d.respell(attr, name)
	default:
		return name
	}
}

// respell returns an alias, the OID or another case of a name.
func (d *Drawer) respell(def definition, name string) string {
	if def.oid == "" {
		return d.recase(name)
	}
	return pick(d, def.oid, pick(d, def.names...), d.recase(name))
}

func (d *Drawer) recase(text string) string {
	return pick(d, strings.ToLower(text), strings.ToUpper(text))
}

func (d *Drawer) percent(chance int) bool { return d.random.IntN(100) < chance }

func pick[T any](d *Drawer, choices ...T) T { return choices[d.random.IntN(len(choices))] }
