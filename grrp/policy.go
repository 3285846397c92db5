package grrp

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// A Policy says who may register and whom the index dials for them. The zero
// Policy admits loopback only.
type Policy struct {
	// Networks, if set, are where registrations may come from besides loopback.
	Networks []netip.Prefix
	// Dial holds the hosts that the index dials when a registration names them:
	// networks, and names with * as a wildcard. For any other host it dials the
	// address that the registration came from, so that nobody can aim it at a
	// third party.
	Dial []string
}

// ParseNetwork reads a network in CIDR form, or a single address.
func ParseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, fmt.Errorf("%q is not an address or a network such as 192.0.2.0/24", text)
	}
	return network.Masked(), nil
}

// Admits reports whether messages from an address are taken.
func (p *Policy) Admits(from netip.Addr) bool {
	return from.IsLoopback() ||
		slices.ContainsFunc(p.Networks, func(network netip.Prefix) bool { return network.Contains(from.WithZone("")) })
}

// hostToDial returns where to reach a registrant that claims to be at a host.
func (p *Policy) hostToDial(claimed string, from netip.Addr) string {
	if claimed != "localhost" && p.believes(claimed, from) {
		return claimed
	}
	return from.String()
}

// believes reports whether a host may be dialled on the word of an address.
func (p *Policy) believes(claimed string, from netip.Addr) bool {
	address, _ := netip.ParseAddr(claimed)
	allows := func(rule string) bool {
		if network, err := ParseNetwork(rule); err == nil {
			return network.Contains(address)
		}
		matches, _ := path.Match(strings.ToLower(rule), claimed)
		return matches
	}
	// A machine has many loopback addresses, and sends from only one of them.
	return isLoopback(claimed) && from.IsLoopback() || from.IsValid() && address == from || slices.ContainsFunc(p.Dial, allows)
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || host == "localhost"
}
