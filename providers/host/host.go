// Package host describes this computer in the tree and names of Globus MDS-2:
// a host entry, groups of devices beneath it, and the operating system.
//
// Every entry also holds the values of those beneath it, as sets, so that one
// filter can ask about a whole computer. A part of the machine that cannot be
// read is left out and reported as a finding, and the rest is still published.
package host

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

// DefaultSuffix is where MDS-2 puts a computer's own description.
const DefaultSuffix = "Mds-Vo-name=local,o=grid"

// Options says where the description goes and how long it holds.
type Options struct {
	// Suffix is the parent of the host entry, and is not itself published. The
	// default is DefaultSuffix.
	Suffix string
	// Hostname defaults to the kernel's. It is never looked up in the DNS.
	Hostname string
	// TTL is the time from Mds-validfrom to Mds-validto, and Keep the time from
	// there to Mds-keepto.
	TTL, Keep time.Duration
}

// A Provider describes the computer that it runs on.
type Provider struct {
	options Options
	mounts  *mountProber
}

// New returns a Provider for this computer.
func New(o Options) *Provider {
	o.Suffix = cmp.Or(o.Suffix, DefaultSuffix)
	if o.Hostname == "" {
		name, _ := os.Hostname() // A nameless computer is still worth describing.
		o.Hostname = cmp.Or(name, "localhost")
	}
	return &Provider{options: o, mounts: newMountProber(measureMount)}
}

// DN returns the name of the host entry, beneath which all the others lie.
func (p *Provider) DN() string { return childDN(hostNaming, p.options.Hostname, p.options.Suffix) }

func childDN(naming, name, parent string) string {
	return naming + "=" + schema.EscapeDNValue(name) + "," + parent
}

// Provide reads the machine and publishes its description.
func (p *Provider) Provide(ctx context.Context, out *directory.Edition) error {
	now := time.Now()
	m := readMachine(ctx, p.mounts)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.render(out, &m, now)
}

func (p *Provider) render(out *directory.Edition, m *machine, now time.Time) error {
	for _, fault := range m.faults {
		out.Report(directory.Finding{DN: p.DN(), Cause: fault.Error() + "; left out"})
	}
	validTo := now.Add(p.options.TTL)
	tree := publisher{out: out, validity: []directory.Field{
		{Name: "Mds-validfrom", Value: directory.FormatTime(now)},
		{Name: "Mds-validto", Value: directory.FormatTime(validTo)},
		{Name: "Mds-keepto", Value: directory.FormatTime(validTo.Add(p.options.Keep))},
	}}
	return tree.publish(describeHost(p.options.Hostname, m), p.DN())
}
