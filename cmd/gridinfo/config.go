package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/node"
)

// addConfigFlags defines the flags that describe a server. The function that it
// returns reads the --config file and lays the given flags over it.
func addConfigFlags(flags *pflag.FlagSet) func() (node.Config, error) {
	flags.SortFlags = false
	path := flags.String("config", "", "read settings from this YAML `FILE`")
	bindConfig(flags, new(node.Config))
	return func() (config node.Config, err error) {
		if *path != "" {
			if config, err = node.ReadConfig(*path); err != nil {
				return config, err
			}
		}
		overlay := pflag.NewFlagSet("", pflag.ContinueOnError)
		bindConfig(overlay, &config)
		flags.Visit(func(given *pflag.Flag) {
			if overlay.Lookup(given.Name) == nil {
				return
			}
			values := []string{given.Value.String()}
			if repeated, isList := given.Value.(interface{ GetSlice() []string }); isList {
				values = repeated.GetSlice()
			}
			for _, value := range values {
				err = errors.Join(err, overlay.Set(given.Name, value))
			}
		})
		return config, err
	}
}

// bindConfig leaves c as it is until a flag is set; package node has the defaults.
func bindConfig(flags *pflag.FlagSet, c *node.Config) {
	text := func(field *string, name, usage string) { flags.StringVar(field, name, *field, usage) }
	list := func(field *node.List, name, usage string) {
		flags.StringArrayVar((*[]string)(field), name, *field, usage+"; repeatable")
	}
	duration := func(field *time.Duration, name, usage string, usual time.Duration) {
		flags.Var((*positiveDuration)(field), name, fmt.Sprintf("%s (default %s)", usage, usual))
	}
	text(&c.Listen, "listen", "serve LDAP on `HOST:PORT` (default "+node.DefaultListen+")")
	text(&c.Data, "data", "keep what outlives a restart in `DIR` (default ~/.local/state/gridinfo)")
	list(&c.Schema, "schema", "load more schema from an OpenLDAP schema `FILE`")

	flags.BoolVar(&c.Host, "host", c.Host, "describe this computer under Mds-Vo-name=local,o=grid")
	flags.BoolVar(&c.Slurm.Enabled, "slurm", c.Slurm.Enabled, "describe this Slurm cluster in GLUE 2, under o=glue")
	list(&c.LDIF, "ldif", "serve an LDIF file, or a folder of them, at `PATH`, and follow its changes")
	list(&c.Exec, "exec", "serve the LDIF that a shell `COMMAND` prints")
	list(&c.Stream, "stream", "follow the LDIF entries and changes that a long-running shell `COMMAND` prints")
	duration(&c.TTL, "ttl", "how long a provider's output holds", gris.DefaultTTL)
	duration(&c.Timeout, "timeout", "the time limit for running a provider or copying a child", gris.DefaultTimeout)
	duration(&c.Grace, "grace", "how long a failed source's last good data stays", gris.DefaultGrace)
	duration(&c.DeleteDelay, "delete-delay", "how long an entry stays, its state Unknown, after its provider drops it", 0)

	text(&c.BDIIConf, "bdii-conf", "stand in for the BDII that this bdii.conf `FILE` describes, and listen where it would")
	text(&c.SiteURLs, "site-urls", "be a site BDII for the children in this `FILE`")
	text(&c.SiteName, "site-name", "the site's `NAME` (default SITE_NAME in glite-info-site-defaults.conf)")
	text(&c.TopURLs, "top-urls", "be a top BDII for the children in this `FILE`")
	list(&c.MDSProviders, "mds-providers", "run the providers in a grid-info-resource-ldif.conf `FILE`")
	list(&c.MDSRegister, "mds-register", "register as a grid-info-resource-register.conf `FILE` says")

	text(&c.GIIS, "giis", "be an index with this `SUFFIX`")
	text(&c.GIISMode, "giis-mode", fmt.Sprintf("how the index answers: a `MODE` of %v (default %s)", giis.Modes(), giis.Mirror))
	duration(&c.GIISPoll, "giis-poll", "the longest that a copy of a child goes unrefreshed", giis.DefaultPoll)
	text(&c.GIISFilter, "giis-filter", "copy only the entries that match this `FILTER`")
	list(&c.GIISAttribute, "giis-attribute", "copy only this `ATTRIBUTE`")
	flags.BoolVar(&c.GIISNoPruning, "giis-no-pruning", c.GIISNoPruning, "chain searches even to children that cannot match")
	list(&c.Child, "child", "index the server at `URL`, ldap://host:port/SUFFIX, though it does not register")
	duration(&c.ChildTimeout, "child-timeout", "how long a search waits for a child", giis.DefaultDeadline)
	list(&c.AllowRegister, "allow-register", "take registrations from this `CIDR` as well as from loopback")
	list(&c.AllowDial, "allow-dial", "dial a `HOST` (a CIDR, or a name with *) that a registration names, though it came from elsewhere")

	list(&c.Register, "register", "stay registered with the index at `URL`, ldap://host:port/SUFFIX")
	list(&c.RegisterSuffix, "register-suffix", "offer this `DN` (default the --giis suffix, else Mds-Vo-name=local,o=grid)")
	duration(&c.RegisterPeriod, "register-period", "how often to renew; a registration lives two periods", grrp.DefaultPeriod)
	text(&c.Advertise, "advertise", "tell indexes that this server is at `HOST:PORT`")
	list(&c.Discover, "discover", "register with the indexes that `URL` lists: ldap://host:port/INDEX, or srv://DOMAIN/SUFFIX")
	text(&c.DiscoverFilter, "discover-filter", "of an index's registrations, join only those that match this `FILTER`")
	text(&c.DNS, "dns", "look up SRV records at `HOST:PORT` and not with the system's resolver")
	list(&c.AllowJoin, "allow-join", "take invitations from, and join indexes at, this `HOST` (a CIDR, or a name with *) as well as loopback")

	text(&c.Network.Name, "network-name", "this server's `NAME` in links, which are measured under o=network")
	flags.Var(&namedURLs{into: &c.Network.Servers}, "network-server", "a server that links may lead to, as `NAME=URL`; repeatable")
	duration(&c.Network.TTL, "network-ttl", "how long a link's measurement holds", gris.DefaultTTL)
	flags.IntVar(&c.Network.MeasurementsPerMinute, "network-rate", c.Network.MeasurementsPerMinute, "measure at most `N` links a minute (default 12)")

	text(&c.LogLevel, "log-level", "log at this `LEVEL` and above: debug, info, warn or error (default info)")
	text(&c.LogFormat, "log-format", "log in this `FORMAT`: text or json (default text)")
}

// positiveDuration refuses zero, which in a Config stands for the default.
type positiveDuration time.Duration

func (d *positiveDuration) Type() string { return "DURATION" }

func (d *positiveDuration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *positiveDuration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("give a length of time above zero, such as 500ms, 30s or 5m")
	}
	*d = positiveDuration(parsed)
	return nil
}

// namedURLs is a repeatable NAME=URL. Its first use replaces the file's map.
type namedURLs struct {
	into  *map[string]string
	given []string
}

func (n *namedURLs) Type() string       { return "NAME=URL" }
func (n *namedURLs) String() string     { return strings.Join(n.given, " ") }
func (n *namedURLs) GetSlice() []string { return n.given }

func (n *namedURLs) Set(text string) error {
	name, url, found := strings.Cut(text, "=")
	if !found {
		return errors.New("give NAME=ldap://host:port")
	}
	if n.given = append(n.given, text); len(n.given) == 1 {
		*n.into = map[string]string{}
	}
	(*n.into)[name] = url
	return nil
}
