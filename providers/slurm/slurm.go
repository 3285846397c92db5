// Package slurm describes a Slurm cluster as a GLUE 2 computing service, with a
// share for each partition and an execution environment for each kind of node.
//
// Users' names, jobs' names and reasons are never read, so none can be published
// or mistaken for a field. A record that is not understood fails the whole run,
// because a total that lacks some records would still look true.
package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// DefaultSuffix is where a site BDII looks for a resource's GLUE 2 entries.
const DefaultSuffix = "GLUE2GroupID=resource,o=glue"

// Options configure a Provider. All are optional.
type Options struct {
	// Suffix is the parent of the service's entry.
	Suffix string `yaml:"suffix"`
	// Site is the ID of the admin domain. The default is the cluster's name.
	Site string `yaml:"site"`
	// Hostname makes the IDs unique in the grid. The default is this computer's.
	Hostname string `yaml:"hostname"`
	// VOs may use every partition. Each is a name, or a whole policy rule such
	// as "fqan:/atlas/Role=pilot".
	VOs []string `yaml:"vos"`
	// PartitionVOs replaces VOs for the partitions that it names.
	PartitionVOs map[string][]string `yaml:"partition-vos"`
	// OSName and OSVersion give the nodes' distribution, which Slurm does not know.
	OSName    string `yaml:"os-name"`
	OSVersion string `yaml:"os-version"`
	// BinDir holds scontrol and squeue. The default is to search PATH.
	BinDir string `yaml:"bin-dir"`
	// TTL is published as every entry's validity, unless it is zero.
	TTL time.Duration `yaml:"-"`
}

// A Provider publishes one cluster. It keeps nothing between runs.
type Provider struct {
	options Options
}

// New returns a provider. Slurm is not asked anything until Provide.
func New(o Options) *Provider {
	o.Suffix = cmp.Or(o.Suffix, DefaultSuffix)
	if o.Hostname == "" {
		name, _ := os.Hostname()
		o.Hostname = cmp.Or(name, "localhost")
	}
	return &Provider{options: o}
}

// DN returns the name of the service's entry, beneath which all others lie.
func (p *Provider) DN() string {
	return childDN("GLUE2ServiceID", p.options.serviceID(), p.options.Suffix)
}

// Provide asks Slurm for its state and adds the entries to out. After an error,
// out should be discarded.
func (p *Provider) Provide(ctx context.Context, out *directory.Edition) error {
	asked := time.Now()
	c, err := survey(ctx, p.options.BinDir)
	if err != nil {
		return err
	}
	p.reportSetupFaults(c, out)
	r := rendering{Options: p.options, cluster: c, serviceDN: p.DN(), created: asked}
	for _, e := range r.entities() {
		if err := out.Add(&e.Draft); err != nil {
			return err
		}
	}
	return nil
}

func (p *Provider) reportSetupFaults(c *cluster, out *directory.Edition) {
	if !c.seesAllJobs() {
		out.Report(directory.Finding{DN: p.DN(), Cause: "Slurm's PrivateData hides other users' jobs; " +
			"job counts are left out unless gridinfo runs as SlurmUser or root"})
	}
	for _, name := range slices.Sorted(maps.Keys(p.options.PartitionVOs)) {
		if c.partitions[name] == nil {
			out.Report(directory.Finding{DN: p.DN(), Cause: fmt.Sprintf(
				"partition-vos names %q, but Slurm has no such partition, or hides it", name)})
		}
	}
}
