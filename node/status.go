package node

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/schema"
)

// oidStatus is the extended operation whose response is a Status in JSON.
const oidStatus = schema.Arc + ".4.1"

// Status describes a server.
type Status struct {
	Version string `json:"version"`
	// Now is the server's clock, against which the other times give ages.
	Now     time.Time `json:"now"`
	Started time.Time `json:"started"`
	Entries int       `json:"entries"`
	// Index and Mode are empty when the server is no index.
	Index string    `json:"index,omitempty"`
	Mode  giis.Mode `json:"mode,omitempty"`

	Sources       []gris.Status       `json:"sources"`
	Children      []giis.ChildStatus  `json:"children"`
	Registrations []grrp.SenderStatus `json:"registrations"`
}

// Status describes the server. It runs no provider.
func (n *Node) Status() Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	status := Status{
		Version: n.options.Version, Now: time.Now(), Started: n.started, Entries: n.gris.Len(),
		Sources: n.gris.Status(), Children: []giis.ChildStatus{}, Registrations: []grrp.SenderStatus{},
	}
	if n.index != nil {
		status.Index, status.Mode, status.Children = n.plan.index.Suffix.String(), n.plan.index.Mode, n.index.Status()
	}
	if n.bdii != nil {
		status.Children = append(status.Children, n.bdii.Children()...)
	}
	if n.links != nil {
		status.Sources = append(status.Sources, n.links.Status()...)
	}
	if n.registrar != nil {
		status.Registrations = n.registrar.status()
	}
	return status
}

func (n *Node) serveStatus(context.Context, string, netip.Addr) (string, error) {
	encoded, err := json.Marshal(n.Status())
	return string(encoded), err
}

// FetchStatus asks a server for its Status.
func FetchStatus(ctx context.Context, client *grip.Client) (Status, error) {
	var status Status
	encoded, err := client.Extended(ctx, oidStatus, "")
	switch {
	case directory.ResultOf(err).Code == directory.ProtocolError:
		return status, fmt.Errorf("the server is not gridinfo: %w", err)
	case err != nil:
		return status, err
	}
	return status, json.Unmarshal([]byte(encoded), &status)
}
