package node

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Reload applies a new Config without dropping a client. Sources and
// registrations whose settings are the same carry on. On an error, which
// includes changing what only a restart can change, nothing is applied.
func (n *Node) Reload(config Config) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped {
		return errors.New("the server has been shut down")
	}
	next, err := newPlan(config, n.Schema(), len(n.options.Sources) > 0)
	if err != nil {
		return err
	}
	if key := n.plan.needsRestart(next); key != "" {
		return fmt.Errorf("%s has changed, which takes a restart", key)
	}
	if n.index != nil {
		if err := n.index.SetMembership(n.membership(next)); err != nil {
			return err
		}
	}
	n.plan = next
	n.applySources()
	n.registrar.configure(next)
	return nil
}

// needsRestart returns a key that differs in next but cannot change while the
// server runs, or "".
func (p *plan) needsRestart(next *plan) string {
	switch {
	case p.Listen != next.Listen:
		return "listen"
	case p.Data != next.Data:
		return "data"
	case !slices.Equal(p.Schema, next.Schema):
		return "schema"
	case p.LogFormat != next.LogFormat:
		return "log-format"
	case (p.bdii == nil) != (next.bdii == nil) || p.bdii != nil && *p.bdii != *next.bdii:
		return "the BDII configuration"
	case !reflect.DeepEqual(p.Network, next.Network):
		return "network"
	case p.GIIS != next.GIIS:
		return "giis"
	case p.index == nil:
		return ""
	case p.index.Mode != next.index.Mode:
		return "giis-mode"
	case !reflect.DeepEqual(p.index.View, next.index.View) || p.GIISNoPruning != next.GIISNoPruning:
		return "giis-filter, giis-attribute or giis-no-pruning"
	case p.GIISPoll != next.GIISPoll || p.ChildTimeout != next.ChildTimeout:
		return "giis-poll or child-timeout"
	case p.Timeout != next.Timeout || p.Grace != next.Grace:
		return "an index's timeout or grace"
	}
	return ""
}

// applySources starts the new sources before it removes the old. A search in
// between waits for the new ones, and so never finds neither.
func (n *Node) applySources() {
	wanted := map[string]bool{}
	for _, planned := range n.plan.sources {
		if wanted[planned.settings] = true; n.sources[planned.settings] == nil {
			n.sources[planned.settings] = planned.start(n.gris)
		}
	}
	for settings, source := range n.sources {
		if !wanted[settings] {
			source.Remove()
			delete(n.sources, settings)
		}
	}
}
