package grrp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/internal/lease"
	"github.com/gridinfo/gridinfo/schema"
)

// maxFound limits how many indexes one directory can make a server join.
const maxFound = 64

// A Finder discovers indexes to join: those that are registered with another
// index, or those that a domain's SRV records name.
type Finder struct {
	// Filter chooses among an index's registrations.
	Filter directory.Filter
	// Policy says which of the hosts that an index lists may be joined.
	Policy Policy
	// DNS is the "host:port" of the name server, if not the system's.
	DNS string

	schema *schema.Schema
	url    grip.URL
	suffix directory.DN
	bySRV  bool
}

// NewFinder takes "ldap://host:port/INDEX", or "srv://DOMAIN/SUFFIX" for the
// indexes with that suffix at the targets of _gridinfo._tcp.DOMAIN.
func NewFinder(s *schema.Schema, source string) (f Finder, err error) {
	f.schema = s
	if rest, isSRV := strings.CutPrefix(source, "srv://"); isSRV {
		source, f.bySRV = "ldap://"+rest, true
	}
	if f.url, err = grip.ParseURL(source); err != nil {
		return f, err
	}
	if f.suffix, err = directory.ParseDN(s, f.url.DN); err == nil && f.suffix.IsRoot() {
		err = errors.New("the URL must end with an index's suffix")
	}
	return f, err
}

// Run looks at once and then every period, until ctx ends, and tells found the
// whole result each time. A look that fails changes nothing.
func (f *Finder) Run(ctx context.Context, period time.Duration, log *slog.Logger, found func([]grip.URL)) {
	complaint := ""
	lease.Renew(ctx, cmp.Or(period, DefaultPeriod), func() (bool, error) {
		limited, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		find := f.askIndex
		if f.bySRV {
			find = f.askDNS
		}
		indexes, refused, err := find(limited)
		if err == nil {
			found(indexes[:min(len(indexes), maxFound)])
		}
		if problem := cmp.Or(err, refused); problem == nil {
			complaint = ""
		} else if ctx.Err() == nil && problem.Error() != complaint {
			complaint = problem.Error()
			log.Warn("trouble finding indexes to join", "at", f.url.Host, "error", problem)
		}
		return false, err
	})
}

func (f *Finder) askDNS(ctx context.Context) (indexes []grip.URL, refused, err error) {
	resolver := net.DefaultResolver
	if f.DNS != "" {
		resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, f.DNS)
		}}
	}
	// Every target is joined, whatever its priority: a standby index needs the data too.
	_, records, err := resolver.LookupSRV(ctx, "gridinfo", "tcp", strings.TrimSuffix(f.url.Host, ".")+".")
	for _, record := range records {
		if host := strings.TrimSuffix(record.Target, "."); host != "" {
			indexes = append(indexes, grip.URL{Host: host, Port: int(record.Port), DN: f.suffix.String()})
		}
	}
	return indexes, nil, err
}

// askIndex sends the status query, which an index answers in every mode.
func (f *Finder) askIndex(ctx context.Context) (indexes []grip.URL, refused, err error) {
	client := grip.NewClient(f.schema, f.url.Address())
	defer client.Close()
	var listed directory.Answer
	q := directory.Query{Base: f.suffix, Filter: f.Filter, Attributes: []string{directory.RegistrationStatus}, SizeLimit: maxRegistrations}
	if err := client.Search(ctx, &q, &listed); err != nil {
		return nil, nil, err
	}
	// A loopback address means this machine only to an index that is on it.
	var teller netip.Addr
	if isLoopback(f.url.Host) {
		teller = netip.IPv6Loopback()
	}
	for _, entry := range listed.Found {
		port, _ := strconv.Atoi(entry.Value("Mds-Service-port"))
		suffix, _ := directory.ParseDN(f.schema, entry.Value("Mds-Service-Ldap-suffix"))
		index := grip.URL{Host: strings.ToLower(entry.Value("Mds-Service-hn")), Port: port, DN: suffix.String()}
		// As to ARC's clients, a registrant is an index if a VO other than "local" names it.
		name, isVO := strings.CutPrefix(suffix.RDN().Key(), "Mds-Vo-name=")
		switch {
		case !isVO || name == "local" || entry.Value("Mds-Reg-status") != string(Valid):
		case f.Policy.believes(index.Host, teller) || strings.EqualFold(index.Host, f.url.Host):
			indexes = append(indexes, index)
		default:
			refused = fmt.Errorf("%s is not joined, as --allow-join does not cover its host", index)
		}
	}
	return indexes, refused, nil
}
