package host

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
)

const megabyte = 1 << 20

// node is an entry before the values beneath it are merged in.
type node struct {
	// class, naming and name identify the entry, and do not merge upward.
	class, naming, name string
	fields              []directory.Field
	children            []*node
}

func newGroup(name string) *node {
	return &node{class: "MdsDeviceGroup", naming: "Mds-Device-Group-name", name: name}
}

func (n *node) addDevice(name string) *node {
	device := &node{class: "MdsDevice", naming: "Mds-Device-name", name: asText(name)}
	n.children = append(n.children, device)
	return device
}

// add gives the node a value, if it is known, and the class that allows it.
func (n *node) add(class, attribute, value string) {
	if value = asText(value); value != "" {
		n.fields = append(n.fields,
			directory.Field{Name: "objectClass", Value: class}, directory.Field{Name: attribute, Value: value})
	}
}

func (n *node) addNumber(class, attribute string, value int64) {
	n.add(class, attribute, strconv.FormatInt(value, 10))
}

func (n *node) addSpace(class, prefix string, s space) {
	n.add(class, prefix+"-sizeMB", strconv.FormatUint(s.size/megabyte, 10))
	n.add(class, prefix+"-freeMB", strconv.FormatUint(s.free/megabyte, 10))
}

// asText makes a directory string of a name from the kernel, which is any bytes.
func asText(name string) string { return strings.ToValidUTF8(strings.TrimSpace(name), "?") }

// publisher turns nodes into entries.
type publisher struct {
	out      *directory.Edition
	validity []directory.Field
}

func (p *publisher) publish(n *node, dn string) error {
	draft := directory.Draft{DN: dn}
	draft.Add("objectClass", n.class)
	draft.Add(n.naming, n.name)
	p.merge(&draft, n, fieldSet{})
	draft.Fields = append(draft.Fields, p.validity...)
	if err := p.out.Add(&draft); err != nil {
		return err
	}
	taken := fieldSet{}
	for _, child := range n.children {
		// The mounts /data and /Data are two, but their names would be one.
		for name, i := child.name, 2; !p.isNew(taken, child.naming, child.name); i++ {
			child.name = fmt.Sprintf("%s (%d)", name, i)
		}
		if err := p.publish(child, childDN(child.naming, child.name, dn)); err != nil {
			return err
		}
	}
	return nil
}

// merge adds the values of a node and of all beneath it, each once.
func (p *publisher) merge(draft *directory.Draft, n *node, seen fieldSet) {
	for _, field := range n.fields {
		if p.isNew(seen, field.Name, field.Value) {
			draft.Fields = append(draft.Fields, field)
		}
	}
	for _, child := range n.children {
		p.merge(draft, child, seen)
	}
}

type fieldSet map[directory.Field]bool

// isNew adds a value to a set, and reports whether the set had none that the
// attribute's matching rule takes for the same.
func (p *publisher) isNew(seen fieldSet, attribute, value string) bool {
	if normal, ok := p.out.Schema().Attribute(attribute).Equality.Normalize(value); ok {
		value = normal
	}
	key := directory.Field{Name: attribute, Value: value}
	known := seen[key]
	seen[key] = true
	return !known
}
