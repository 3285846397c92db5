package node

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gridinfo/gridinfo/forecast"
	"github.com/gridinfo/gridinfo/providers/slurm"
)

// Config describes a server. Its keys in YAML are the names of the flags of
// "gridinfo serve"; docs/configuration.md explains each. The zero Config
// describes this computer and indexes it, on loopback.
type Config struct {
	Listen    string `yaml:"listen"`
	Advertise string `yaml:"advertise"`
	Data      string `yaml:"data"`
	Schema    List   `yaml:"schema"`
	LogLevel  string `yaml:"log-level"`
	LogFormat string `yaml:"log-format"`

	Host        bool             `yaml:"host"`
	LDIF        List             `yaml:"ldif"`
	Exec        List             `yaml:"exec"`
	Stream      List             `yaml:"stream"`
	Providers   []ProviderConfig `yaml:"providers"`
	TTL         time.Duration    `yaml:"ttl"`
	Timeout     time.Duration    `yaml:"timeout"`
	Grace       time.Duration    `yaml:"grace"`
	DeleteDelay time.Duration    `yaml:"delete-delay"`
	Slurm       SlurmConfig      `yaml:"slurm"`

	Network forecast.Options `yaml:",inline"`

	BDIIConf     string `yaml:"bdii-conf"`
	SiteURLs     string `yaml:"site-urls"`
	SiteName     string `yaml:"site-name"`
	TopURLs      string `yaml:"top-urls"`
	MDSProviders List   `yaml:"mds-providers"`
	MDSRegister  List   `yaml:"mds-register"`

	GIIS          string        `yaml:"giis"`
	GIISMode      string        `yaml:"giis-mode"`
	GIISPoll      time.Duration `yaml:"giis-poll"`
	GIISFilter    string        `yaml:"giis-filter"`
	GIISAttribute List          `yaml:"giis-attribute"`
	GIISNoPruning bool          `yaml:"giis-no-pruning"`
	Child         List          `yaml:"child"`
	ChildTimeout  time.Duration `yaml:"child-timeout"`
	AllowRegister List          `yaml:"allow-register"`
	AllowDial     List          `yaml:"allow-dial"`
	Replicas      []List        `yaml:"replicas"`

	Register       List          `yaml:"register"`
	RegisterSuffix List          `yaml:"register-suffix"`
	RegisterPeriod time.Duration `yaml:"register-period"`
	Discover       List          `yaml:"discover"`
	DiscoverFilter string        `yaml:"discover-filter"`
	DNS            string        `yaml:"dns"`
	AllowJoin      List          `yaml:"allow-join"`
}

// ProviderConfig is a program with settings of its own. Those left out are the
// Config's.
type ProviderConfig struct {
	Name       string        `yaml:"name"`
	Exec       string        `yaml:"exec"`
	Stream     bool          `yaml:"stream"`
	Namespace  List          `yaml:"namespace"`
	TTL        time.Duration `yaml:"ttl"`
	Timeout    time.Duration `yaml:"timeout"`
	Grace      time.Duration `yaml:"grace"`
	Background bool          `yaml:"background"`
	MaxBytes   int64         `yaml:"max-bytes"`
	MaxEntries int           `yaml:"max-entries"`
}

// SlurmConfig is the Slurm provider. In YAML it is true, false or its settings.
type SlurmConfig struct {
	Enabled       bool `yaml:"-"`
	slurm.Options `yaml:",inline"`
	Period        time.Duration `yaml:"ttl"`
	Timeout       time.Duration `yaml:"timeout"`
}

// UnmarshalYAML has the older of the library's two forms, which alone keeps
// unknown keys an error.
func (c *SlurmConfig) UnmarshalYAML(decode func(any) error) error {
	if decode(&c.Enabled) == nil {
		return nil
	}
	type settings SlurmConfig
	c.Enabled = true
	return decode((*settings)(c))
}

// A List is a repeatable setting. In YAML, one value needs no brackets.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	for i, item := range node.Content {
		// YAML cuts [a=1,b=2] at the comma, which nobody who writes a DN means.
		if node.Style == yaml.FlowStyle && i > 0 && item.Style == 0 && looksLikeRDN.MatchString(item.Value) && node.Content[i-1].Style == 0 {
			return fmt.Errorf("line %d: inside [ ], put quotes around a value that holds a comma", item.Line)
		}
	}
	return node.Decode((*[]string)(l))
}

var looksLikeRDN = regexp.MustCompile(`^[\w-]+=`)

// ReadConfig reads a YAML file. A key that means nothing is an error.
func ReadConfig(path string) (Config, error) {
	var config Config
	file, err := os.Open(path)
	if err != nil {
		return config, err
	}
	defer func() { _ = file.Close() }()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return config, fmt.Errorf("%s: %s", path, inUsersWords(err))
	}
	for {
		var more yaml.Node
		switch err := decoder.Decode(&more); {
		case errors.Is(err, io.EOF):
			return config, nil
		case err != nil:
			return config, fmt.Errorf("%s: %s", path, inUsersWords(err))
		case more.Content[0].Tag != "!!null":
			return config, fmt.Errorf("%s: line %d: a second YAML document starts here; remove the ---", path, more.Line)
		}
	}
}

// inUsersWords takes Go's type names out of the YAML library's messages.
func inUsersWords(err error) string {
	text := err.Error()
	for _, rewrite := range [][2]string{
		{`^yaml: (unmarshal errors:\s+)?`, ""},
		{`field (.+) not found in type \S+`, `unknown key "$1"`},
		{`cannot unmarshal !!\w+ (.*) into time.Duration`, "$1 is not a duration such as 30s or 5m"},
		{`cannot unmarshal !!\w+ (.*) into bool`, "$1 is not true or false"},
		{`cannot unmarshal !!\w+ (.*) into int\d*`, "$1 is not a whole number"},
		{`cannot unmarshal .* into node\.\S+`, `expected "key: value" lines`},
		{`cannot unmarshal .* into \[\]\S+`, "expected a list"},
		{`cannot unmarshal .* into string`, `expected one value; quote it if it holds ": "`},
	} {
		text = regexp.MustCompile(rewrite[0]).ReplaceAllString(text, rewrite[1])
	}
	return text
}
