package grip

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// DefaultPort is the port of MDS-2, which a URL without one means.
const DefaultPort = 2135

// A URL names a server and a DN on it (RFC 4516).
type URL struct {
	Host string `json:"host"`
	Port int    `json:"port"`
	DN   string `json:"dn"`
}

// ParseURL reads "ldap://host:port/DN". The port and the DN may be left out.
func ParseURL(text string) (URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Scheme != "ldap" || parsed.Hostname() == "" || parsed.User != nil {
		return URL{}, fmt.Errorf("%q is not a URL such as ldap://host:%d/o=grid", text, DefaultPort)
	}
	if strings.Trim(parsed.RawQuery, "?") != "" || parsed.Fragment != "" {
		return URL{}, fmt.Errorf("%q goes on after its DN; write ? as %%3F and # as %%23 if they belong to it", text)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), strconv.Itoa(DefaultPort)), 10, 16)
	if err != nil || port == 0 {
		return URL{}, fmt.Errorf("the port in %q is not between 1 and 65535", text)
	}
	return URL{Host: parsed.Hostname(), Port: int(port), DN: strings.TrimPrefix(parsed.Path, "/")}, nil
}

// Address returns "host:port".
func (u URL) Address() string { return net.JoinHostPort(u.Host, strconv.Itoa(u.Port)) }

// String returns the URL with its DN escaped.
func (u URL) String() string {
	whole := url.URL{Scheme: "ldap", Host: u.Address()}
	if u.DN != "" {
		whole.Path = "/" + u.DN
	}
	return whole.String()
}

// networkOf keeps 0.0.0.0 to IPv4. Given "tcp", Go would listen on IPv6 as well.
func networkOf(address string) string {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Is4() {
		return "tcp4"
	}
	return "tcp"
}
