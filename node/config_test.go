package node_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/node"
	"github.com/gridinfo/gridinfo/providers/slurm"
)

func TestReadConfig(t *testing.T) {
	for name, test := range map[string]struct {
		text string
		want node.Config
	}{
		"empty":          {"", node.Config{}},
		"only comments":  {"# host: true\n", node.Config{}},
		"empty values":   {"ldif:\nslurm:\n", node.Config{}},
		"document marks": {"---\nhost: true\n---\n", node.Config{Host: true}},
		"CRLF":           {"giis: o=grid\r\nttl: 5s\r\n", node.Config{GIIS: "o=grid", TTL: 5 * time.Second}},
		"BOM":            {"\ufeffhost: true", node.Config{Host: true}},
		"one value":      {"register-suffix: ou=a,o=grid", node.Config{RegisterSuffix: node.List{"ou=a,o=grid"}}},
		"block list":     {"register-suffix:\n- ou=a,o=grid\n- o=b", node.Config{RegisterSuffix: node.List{"ou=a,o=grid", "o=b"}}},
		"quoted DNs":     {"register-suffix: ['ou=a,o=grid', o=b]", node.Config{RegisterSuffix: node.List{"ou=a,o=grid", "o=b"}}},
		"plain list":     {"ldif: [a, b]", node.Config{LDIF: node.List{"a", "b"}}},
		"slurm on":       {"slurm: true", node.Config{Slurm: node.SlurmConfig{Enabled: true}}},
		"slurm off":      {"slurm: false", node.Config{}},
		"slurm block": {"slurm:\n  site: X\n  ttl: 1m", node.Config{
			Slurm: node.SlurmConfig{Enabled: true, Options: slurm.Options{Site: "X"}, Period: time.Minute},
		}},
		"provider": {"providers:\n- exec: p\n  namespace: ou=a,o=grid\n  max-entries: 3", node.Config{
			Providers: []node.ProviderConfig{{Exec: "p", Namespace: node.List{"ou=a,o=grid"}, MaxEntries: 3}},
		}},
	} {
		got, err := node.ReadConfig(write(t, test.text))
		if diff := cmp.Diff(test.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestReadConfigSaysWhatIsWrongAndWhere(t *testing.T) {
	for text, want := range map[string]string{
		"host: true\nlisen: x":                    `line 2: unknown key "lisen"`,
		"slurm:\n  sight: X":                      `line 2: unknown key "sight"`,
		"providers:\n- exec: p\n  tll: 1s":        `line 3: unknown key "tll"`,
		"ttl: 60":                                 "line 1: `60` is not a duration",
		"host: maybe":                             "line 1: `maybe` is not true or false",
		"providers:\n- max-entries: many":         "line 2: `many` is not a whole number",
		"giis: [a, b]":                            "line 1: expected one value",
		"ldif:\n  a: b":                           "line 2: expected a list",
		"exec:\n- echo dn: o=grid":                "line 2: expected one value; quote it",
		"just words":                              `line 1: expected "key: value" lines`,
		"\nregister-suffix: [ou=a,o=grid]":        "line 2: inside [ ], put quotes",
		"child: [ldap://127.0.0.1:1/ou=a,o=grid]": "line 1: inside [ ], put quotes",
		"ldif: a\nldif: b":                        `line 2: mapping key "ldif" already defined`,
		"host: true\n---\nttl: 1s":                "line 2: a second YAML document",
	} {
		path := write(t, text)
		if _, err := node.ReadConfig(path); err == nil || !strings.HasPrefix(err.Error(), path+": "+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, err := node.ReadConfig(t.TempDir() + "/absent"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestAWrongSettingIsNamed(t *testing.T) {
	const index = "giis: o=grid\n"
	for text, key := range map[string]string{
		"listen: nowhere":                        "listen",
		"ttl: -1s":                               "ttl",
		"providers: [{exec: p, grace: -1s}]":     "providers[0]",
		"providers: [{name: p}]":                 "exec",
		"providers: [{exec: p, namespace: bad}]": "namespace",
		"ldif: ''":                               "ldif",
		"register-period: 13h":                   "register-period",
		"advertise: 127.0.0.1":                   "advertise",
		"advertise: 127.0.0.1:70000":             "advertise",
		"register: ldap://127.0.0.1:1":           "register ldap://127.0.0.1:1",
		"site-name: X":                           "site-name",
		"giis: bad":                              "giis",
		"giis-mode: copy":                        "giis-mode",
		"child: ldap://127.0.0.1:1/o=grid":       "giis",
		index + "child: 127.0.0.1":               "child",
		index + "allow-register: everyone":       "allow-register",
		index + "allow-dial: 127.0.0.0/33":       "allow-dial",
		index + "replicas: ['ldap://127.0.0.1:1', 'ldap://127.0.0.1:2']": "replicas",
	} {
		config, err := node.ReadConfig(write(t, text))
		if err != nil {
			t.Fatal(err)
		}
		n, err := node.Start(onLoopback(t, config), quiet)
		if err == nil {
			err = n.Shutdown(t.Context())
		}
		if wrong, is := errors.AsType[*node.SettingError](err); !is || wrong.Key != key {
			t.Errorf("%q: got %v, want an error in %s", text, err, key)
		}
	}
}
