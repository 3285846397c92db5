package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/giis"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/bdii"
	"github.com/gridinfo/gridinfo/schema"
)

// DefaultListen is where a server listens unless told otherwise.
const DefaultListen = "127.0.0.1:2135"

// defaultIndex is the index that a server with no configuration runs.
const defaultIndex = "Mds-Vo-name=site,o=grid"

// A SettingError is a setting that cannot be right, as opposed to a failure of
// something that it names.
type SettingError struct {
	Key string
	Err error
}

func (e *SettingError) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// A plan is a Config that has been checked and given its defaults.
type plan struct {
	Config
	schema  *schema.Schema
	sources []plannedSource
	// index is nil when the server is no index.
	index *giis.Options
	// indexesItself says that the server's own GRIS is a child of its index.
	indexesItself bool
	registrations []registration
	// offers is what the server registers with an index that it is invited to or finds.
	offers     []grip.URL
	finders    []grrp.Finder
	joinPolicy grrp.Policy
	// bdii is nil when the server stands in for no BDII.
	bdii *bdii.Options
	// problem is the first wrong setting found.
	problem error
}

func newPlan(config Config, s *schema.Schema, embedded bool) (*plan, error) {
	p := &plan{Config: config, schema: s}
	p.checkDurations()
	p.planBDII()
	p.Listen = cmp.Or(p.Listen, DefaultListen)
	p.TTL = cmp.Or(p.TTL, gris.DefaultTTL)
	if _, _, err := net.SplitHostPort(p.Listen); err != nil {
		p.refuse("listen", fmt.Errorf("%q is not HOST:PORT", p.Listen))
	}
	if p.GIIS == "" && len(p.Child)+len(p.AllowRegister)+len(p.GIISFilter)+len(p.GIISAttribute) > 0 {
		p.refuse("giis", errors.New("child, allow-register, giis-filter and giis-attribute are for an index; give its suffix, such as "+defaultIndex))
	}
	p.planSources()
	if len(p.sources) == 0 && p.GIIS == "" && p.bdii == nil && !embedded {
		p.Host, p.indexesItself = true, len(p.Register)+len(p.MDSRegister)+len(p.Discover) == 0
		p.planSources()
	}
	if p.indexesItself {
		p.GIIS = defaultIndex
	}
	p.planIndex()
	p.planRegistrations()
	return p, p.problem
}

func (p *plan) refuse(key string, err error) {
	if err != nil {
		p.fail(&SettingError{key, err})
	}
}

func (p *plan) fail(err error) {
	if p.problem == nil {
		p.problem = err
	}
}

func (p *plan) planBDII() {
	if p.SiteName != "" && p.BDIIConf+p.SiteURLs == "" {
		p.refuse("site-name", errors.New("it goes with site-urls"))
	}
	if p.BDIIConf+p.SiteURLs+p.TopURLs == "" {
		return
	}
	p.bdii = &bdii.Options{
		SiteURLs: p.SiteURLs, SiteName: p.SiteName, TopURLs: p.TopURLs,
		Poll: p.GIISPoll, Deadline: p.ChildTimeout, Timeout: p.Timeout, Grace: p.Grace, DeleteDelay: p.DeleteDelay,
	}
	p.mustExist("site-urls", p.SiteURLs)
	p.mustExist("top-urls", p.TopURLs)
	if p.BDIIConf != "" {
		conf, err := bdii.ReadConf(p.BDIIConf)
		p.fail(err)
		p.bdii.Conf, p.Listen = conf, cmp.Or(p.Listen, conf.Listen)
		if p.Data == "" && conf.VarDir != "" {
			p.Data = filepath.Join(conf.VarDir, "gridinfo")
		}
	}
	p.fail(p.bdii.FindLists())
}

func (p *plan) mustExist(key, path string) {
	if _, err := os.Stat(path); err != nil && path != "" {
		p.fail(fmt.Errorf("%s: %w", key, err))
	}
}

func (p *plan) checkDurations() {
	durations := map[string]time.Duration{
		"ttl": p.TTL, "timeout": p.Timeout, "grace": p.Grace, "delete-delay": p.DeleteDelay,
		"slurm":     min(p.Slurm.Period, p.Slurm.Timeout),
		"giis-poll": p.GIISPoll, "child-timeout": p.ChildTimeout, "register-period": p.RegisterPeriod,
	}
	for i, provider := range p.Providers {
		durations[fmt.Sprintf("providers[%d]", i)] = min(provider.TTL, provider.Timeout, provider.Grace)
	}
	for _, key := range slices.Sorted(maps.Keys(durations)) {
		if durations[key] < 0 {
			p.refuse(key, fmt.Errorf("%s is negative", durations[key]))
		}
	}
	if p.RegisterPeriod > grrp.MaxLife/2 {
		p.refuse("register-period", fmt.Errorf("an index forgets a registration after %s, so use half of that at most", grrp.MaxLife))
	}
}

func (p *plan) dn(key, text string) directory.DN {
	dn, err := directory.ParseDN(p.schema, text)
	if err == nil && dn.IsRoot() {
		err = errors.New("the DN is missing; it looks like " + defaultIndex)
	}
	p.refuse(key, err)
	return dn
}

// urlWithDN reads a URL that must name a suffix.
func (p *plan) urlWithDN(key, text string) grip.URL {
	url, err := grip.ParseURL(text)
	p.refuse(key, err)
	url.DN = p.dn(key+" "+text, url.DN).String()
	return url
}

// hosts checks a list of networks and name patterns.
func (p *plan) hosts(key string, list []string) []string {
	for _, text := range list {
		// No host name has a slash, so this can only be meant as a network.
		if _, err := grrp.ParseNetwork(text); strings.Contains(text, "/") {
			p.refuse(key, err)
		}
	}
	return list
}

// filter gives the zero Filter, which matches everything, for "".
func (p *plan) filter(key, text string) (f directory.Filter) {
	if text != "" {
		var err error
		f, err = directory.ParseFilter(text)
		p.refuse(key, err)
	}
	return f
}

func (p *plan) view(mode giis.Mode) *giis.View {
	if p.GIISFilter == "" && len(p.GIISAttribute) == 0 {
		return nil
	}
	if mode != giis.Mirror && mode != giis.Cache {
		p.refuse("giis-mode", errors.New("giis-filter and giis-attribute need a mode that copies: mirror or cache"))
	}
	view := &giis.View{Filter: p.filter("giis-filter", p.GIISFilter)}
	for _, names := range p.GIISAttribute {
		view.Attributes = append(view.Attributes, strings.Fields(strings.ReplaceAll(names, ",", " "))...)
	}
	return view
}

func (p *plan) planIndex() {
	mode, err := giis.ParseMode(cmp.Or(p.GIISMode, string(giis.Mirror)))
	if p.refuse("giis-mode", err); p.GIIS == "" {
		return
	}
	p.index = &giis.Options{
		Suffix: p.dn("giis", p.GIIS), Mode: mode, Deadline: p.ChildTimeout, Poll: p.GIISPoll,
		View: p.view(mode), NoPruning: p.GIISNoPruning,
		Copying: gris.SourceOptions{Timeout: p.Timeout, Grace: p.Grace, Warm: mode == giis.Mirror && !p.indexesItself},
	}
	for _, text := range p.Child {
		p.index.Fixed = append(p.index.Fixed, p.urlWithDN("child", text))
	}
	for _, text := range p.AllowRegister {
		network, err := grrp.ParseNetwork(text)
		p.refuse("allow-register", err)
		p.index.Policy.Networks = append(p.index.Policy.Networks, network)
	}
	p.index.Policy.Dial = p.hosts("allow-dial", p.AllowDial)
	for _, group := range p.Replicas {
		if len(group) < 2 {
			p.refuse("replicas", errors.New("each item is a group of two or more servers, such as [ldap://a:2135, ldap://b:2135]"))
		}
		var servers []grip.URL
		for _, text := range group {
			url, err := grip.ParseURL(text)
			p.refuse("replicas", err)
			servers = append(servers, url)
		}
		p.index.Replicas = append(p.index.Replicas, servers)
	}
}

// dataDir is the folder given, or else gridinfo's in the user's state folder.
func (p *plan) dataDir() (string, error) {
	if p.Data != "" {
		return p.Data, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "gridinfo"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", &SettingError{"data", fmt.Errorf("name a folder, since %w", err)}
	}
	return filepath.Join(home, ".local", "state", "gridinfo"), nil
}

func loadSchema(files []string) (*schema.Schema, error) {
	s := schema.New()
	for _, path := range files {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		if err := errors.Join(s.Load(path, file), file.Close()); err != nil {
			return nil, err
		}
	}
	return s, nil
}
