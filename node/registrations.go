package node

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/mdsconf"
	"github.com/gridinfo/gridinfo/providers/host"
)

// A registration is what one grrp.Sender is to do. A port of 0 in its message
// stands for the listening one.
type registration struct {
	index   grip.URL
	message grrp.Message
	period  time.Duration
}

// sameAs reports whether an index would take one for a renewal of the other.
func (r registration) sameAs(other registration) bool {
	return r.index == other.index && r.message.Service == other.message.Service
}

func (p *plan) planRegistrations() {
	service, suffixes := p.address("advertise", p.Advertise), p.RegisterSuffix
	if len(suffixes) == 0 {
		// An index that is only the default's is no reason to offer another suffix.
		if suffixes = (List{cmp.Or(p.GIIS, host.DefaultSuffix)}); p.indexesItself {
			suffixes = List{host.DefaultSuffix}
		}
	}
	for _, suffix := range suffixes {
		service.DN = p.dn("register-suffix", suffix).String()
		p.offers = append(p.offers, service)
	}
	for _, text := range p.Register {
		p.registrations = append(p.registrations, p.joining(p.urlWithDN("register", text))...)
	}
	for _, path := range p.MDSRegister {
		blocks, err := mdsconf.ReadRegistrations(p.schema, path)
		p.fail(err)
		for _, block := range blocks {
			p.registrations = append(p.registrations, registration{block.Index, block.Message, cmp.Or(block.Period, p.RegisterPeriod)})
		}
	}
	p.planJoining()
}

// joining returns the registrations by which the server joins an index.
func (p *plan) joining(index grip.URL) (registrations []registration) {
	for _, offer := range p.offers {
		registrations = append(registrations, registration{index, grrp.Message{Service: offer}, p.RegisterPeriod})
	}
	return registrations
}

func (p *plan) planJoining() {
	p.joinPolicy.Dial = p.hosts("allow-join", p.AllowJoin)
	for _, text := range p.AllowJoin {
		if network, err := grrp.ParseNetwork(text); err == nil {
			p.joinPolicy.Networks = append(p.joinPolicy.Networks, network)
		}
	}
	p.address("dns", p.DNS)
	for _, text := range p.Discover {
		finder, err := grrp.NewFinder(p.schema, text)
		p.refuse("discover", err)
		finder.Filter, finder.DNS, finder.Policy = p.filter("discover-filter", p.DiscoverFilter), p.DNS, p.joinPolicy
		p.finders = append(p.finders, finder)
	}
}

// address reads a "host:port" that may be left out.
func (p *plan) address(key, text string) grip.URL {
	if text == "" {
		return grip.URL{}
	}
	name, port, err := net.SplitHostPort(text)
	number, _ := strconv.ParseUint(port, 10, 16)
	if err != nil || strconv.Itoa(int(number)) != port {
		p.refuse(key, fmt.Errorf("%q is not HOST:PORT", text))
	}
	return grip.URL{Host: name, Port: int(number)}
}
