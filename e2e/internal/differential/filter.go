package differential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
)

// filter draws a filter that nests at most so deep.
func (d *Drawer) filter(depth int) string {
	if depth == 0 || d.percent(25) {
		return "(" + d.term() + ")"
	}
	if d.percent(25) {
		return "(!" + d.filter(depth-1) + ")"
	}
	parts := []string{"(", pick(d, "&", "|")}
	for range pick(d, 0, 1, 2, 2, 2, 2, 2, 3, 3, 4) {
		parts = append(parts, d.filter(depth-1))
	}
	return strings.Join(parts, "") + ")"
}

func (d *Drawer) term() string {
	attr, value := d.assertion()
	switch roll := d.random.IntN(100); {
	case roll < 15:
		return "objectClass=" + d.className(pick(d, d.focus.Values("objectClass")...))
	case roll < 45:
		return attr + "=" + ldap.EscapeFilter(value)
	case roll < 62:
		return attr + "=" + d.substrings(value)
	case roll < 77:
		return d.ordering(attr, value)
	case roll < 87:
		return attr + "=*"
	case roll < 90:
		return attr + "~=" + ldap.EscapeFilter(value)
	case roll < 95:
		// slapd's extensible match never sees hasSubordinates.
		attr, value = d.assertion("hasSubordinates")
		return d.extensible(attr, "", value)
	default:
		attr, value, _ = strings.Cut(pick(d, entry.RDNs(d.focus.DN)...), "=")
		return d.extensible(d.attributeName(attr), ":dn", d.perturb(value))
	}
}

// assertion draws an attribute and a value that it has, nearly has or cannot have.
// It avoids subschemaSubentry, which slapd returns but never finds equal to anything.
func (d *Drawer) assertion(avoid ...string) (attr, value string) {
	source := d.anyAttribute()
	for source.Name == "subschemaSubentry" || slices.Contains(avoid, source.Name) {
		source = d.anyAttribute()
	}
	if strings.HasSuffix(strings.ToLower(source.Name), "objectclass") {
		return d.attributeName(source.Name), d.className(pick(d, source.Values...))
	}
	return d.attributeName(source.Name), d.valueFor(source)
}

func (d *Drawer) valueFor(attr entry.Attribute) string {
	if d.percent(20) {
		return pick(d, d.values[attr.Name]...)
	}
	return d.perturb(pick(d, attr.Values...))
}

func (d *Drawer) className(name string) string {
	for d.class(name).superior != "" && d.percent(35) {
		name = d.class(name).superior
	}
	switch {
	case d.percent(6):
		return unknownClass
	case d.percent(25):
		return d.respell(d.class(name), name)
	default:
		return name
	}
}

// perturb mostly returns the value itself; else one that some matching rules take as equal, or refuse.
func (d *Drawer) perturb(value string) string {
	if d.percent(65) {
		return value
	}
	if n, err := strconv.Atoi(value); err == nil {
		return pick(d, strconv.Itoa(n+1), strconv.Itoa(n-1), strconv.Itoa(-n-1), "0"+value, "+"+value,
			value+".5", " "+value, "many", "", "99999999999999999999999")
	}
	return pick(d, d.recase(value), d.recase(value), " "+value+"  ", strings.ReplaceAll(value, " ", "  "),
		strings.ReplaceAll(value, " ", ""), value+"x", value+"é", "")
}

// substrings cuts pieces out of a value: any of an initial one, middle ones and a final one.
func (d *Drawer) substrings(value string) string {
	rest := []rune(value)
	if len(rest) == 0 {
		return "*x*"
	}
	take := func() string {
		size := min(len(rest), 1+d.random.IntN(8))
		piece := rest[:size]
		rest = rest[size:]
		return ldap.EscapeFilter(string(piece))
	}
	pattern := "*"
	if d.percent(45) {
		pattern = take() + "*"
	}
	for len(rest) > 0 && (pattern == "*" || d.percent(30)) {
		rest = rest[d.random.IntN(len(rest)):]
		if d.percent(35) {
			return pattern + ldap.EscapeFilter(string(rest))
		}
		pattern += take() + "*"
	}
	return pattern
}

// ordering prefers an attribute that can be ordered, as few can.
func (d *Drawer) ordering(attr, value string) string {
	for range 4 {
		if other := d.anyAttribute(); d.attribute(other.Name).sortable {
			attr, value = d.attributeName(other.Name), d.valueFor(other)
			break
		}
	}
	return attr + pick(d, ">=", "<=") + ldap.EscapeFilter(value)
}

func (d *Drawer) extensible(attr, dn, value string) string {
	rule := ""
	if d.percent(60) {
		rule = ":" + pick(d, "caseIgnoreMatch", "caseExactMatch", "2.5.13.2", "caseIgnoreIA5Match",
			"caseExactIA5Match", "integerMatch", "noSuchMatch")
		if d.percent(20) {
			attr = ""
		}
	}
	return attr + dn + rule + ":=" + ldap.EscapeFilter(value)
}
