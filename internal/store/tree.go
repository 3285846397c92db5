package store

// tree links slots into the hierarchy of their DNs. It is all the index that
// scopes need: a subtree is listed by walking down and tested by walking up.
type tree []link

// A link uses root for "none". Siblings keep their order of arrival, and the
// first one's previous is the last.
type link struct {
	parent, firstChild uint32
	next, previous     uint32
	descendants        uint32
}

func (t tree) attach(slot, parent uint32) {
	t[slot] = link{parent: parent, previous: slot}
	if first := t[parent].firstChild; first == root {
		t[parent].firstChild = slot
	} else {
		last := t[first].previous
		t[last].next, t[slot].previous, t[first].previous = slot, last, slot
	}
	for slot != root {
		slot = t[slot].parent
		t[slot].descendants++
	}
}

// detach removes a leaf.
func (t tree) detach(slot uint32) {
	leaf := t[slot]
	first := t[leaf.parent].firstChild
	if slot == first {
		t[leaf.parent].firstChild = leaf.next
	} else {
		t[leaf.previous].next = leaf.next
	}
	if leaf.next == root {
		t[first].previous = leaf.previous
	} else {
		t[leaf.next].previous = leaf.previous
	}
	for slot != root {
		slot = t[slot].parent
		t[slot].descendants--
	}
}

func (t tree) appendChildren(dst []uint32, parent uint32) []uint32 {
	for slot := t[parent].firstChild; slot != root; slot = t[slot].next {
		dst = append(dst, slot)
	}
	return dst
}

func (t tree) appendDescendants(dst []uint32, parent uint32) []uint32 {
	for slot := t[parent].firstChild; slot != root; slot = t[slot].next {
		if dst = append(dst, slot); t[slot].firstChild != root {
			dst = t.appendDescendants(dst, slot)
		}
	}
	return dst
}

// within reports whether slot is ancestor or lies beneath it.
func (t tree) within(slot, ancestor uint32) bool {
	for slot > ancestor {
		slot = t[slot].parent
	}
	return slot == ancestor
}
