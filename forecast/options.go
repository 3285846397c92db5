package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/schema"
)

// DefaultMeasurementsPerMinute is the default of Options.MeasurementsPerMinute.
const DefaultMeasurementsPerMinute = 12

// Options configures a Service. Name and Servers are required.
type Options struct {
	// Name is what this server is called in links. Case does not matter in names.
	Name string `yaml:"network-name"`
	// Servers maps names to "ldap://host:port". It may list this server too, so
	// that one list serves a whole grid.
	Servers map[string]string `yaml:"network-server"`
	// TTL is how long a measurement holds. The default is a minute.
	TTL time.Duration `yaml:"network-ttl"`
	// MeasurementsPerMinute limits the measurements of all links together. A
	// minute's worth may be used at once.
	MeasurementsPerMinute int `yaml:"network-rate"`
}

func (o Options) withDefaults() (Options, error) {
	switch {
	case o.Name == "":
		return o, errors.New("this server has no name; give it the one that the other servers know it by")
	case o.TTL < 0 || o.MeasurementsPerMinute < 0:
		return o, errors.New("network-ttl and network-rate cannot be negative")
	}
	o.TTL = cmp.Or(o.TTL, gris.DefaultTTL)
	o.MeasurementsPerMinute = cmp.Or(o.MeasurementsPerMinute, DefaultMeasurementsPerMinute)
	return o, checkName(o.Name)
}

// A server is one end of a link.
type server struct {
	name string
	// client is nil for this server, which is never dialled.
	client *grip.Client
}

// servers returns every known server, this one included, by its nameKey.
func (o Options) servers(s *schema.Schema) (map[string]*server, error) {
	self := nameKey(o.Name)
	known := map[string]*server{self: {name: o.Name}}
	for _, name := range slices.Sorted(maps.Keys(o.Servers)) {
		if err := checkName(name); err != nil {
			return nil, err
		}
		url, err := grip.ParseURL(o.Servers[name])
		switch key := nameKey(name); {
		case err != nil:
			return nil, fmt.Errorf("server %s: %w", name, err)
		case url.DN != "":
			return nil, fmt.Errorf("server %s: leave the DN out of %s", name, url)
		case key == self:
		case known[key] != nil:
			return nil, fmt.Errorf("the servers %s and %s differ only in case; rename one", known[key].name, name)
		default:
			known[key] = &server{name: name, client: grip.NewClient(s, url.Address())}
		}
	}
	if len(known) == 1 {
		return nil, errors.New("there is no link to measure; list at least one other server")
	}
	return known, nil
}

// These names need no escaping in a DN or a filter.
var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,255}$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name a server; use up to 255 letters, digits, dots, hyphens and underscores", name)
	}
	return nil
}

// nameKey returns a form that is the same for all spellings of a name.
func nameKey(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
