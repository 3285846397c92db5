package mdsconf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	providerBlock = `dn: Mds-Host-hn=node, Mds-Vo-name=local, o=grid
objectclass: GlobusTop
objectclass: GlobusActiveObject
type: exec
path: /opt/libexec
base: describe
args: -devobjs  -validto-secs 60
cachetime: 60
timelimit: 20
`
	registerBlock = `dn: Mds-Vo-Op-name=register, Mds-Vo-name=site, o=grid
regtype: mdsreg2
reghn: index.example.org
regport: 2135
regperiod: 600
type: ldap
hn: node.example.org
port: 2136
rootdn: Mds-Vo-name=local, o=grid
ttl: 1200
timelimit: 20
cachettl: 30
`
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mds.conf")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadProviders(t *testing.T) {
	uncached := strings.NewReplacer("cachetime: 60", "cachetime: 0", "\n", "\r\n").Replace(providerBlock)
	got, err := ReadProviders(schema.New(), file(t, "# Two blocks share a DN.\n"+providerBlock+"\n"+uncached))
	if err != nil || len(got) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	p := got[0]
	if !slices.Equal(p.Command, []string{"/opt/libexec/describe", "-devobjs", "-validto-secs", "60"}) ||
		p.Namespace.String() != "Mds-Host-hn=node,Mds-Vo-name=local,o=grid" || p.CacheTime != time.Minute || p.TimeLimit != 20*time.Second {
		t.Errorf("got %+v", p)
	}
	if got[1].CacheTime != time.Nanosecond {
		t.Errorf("cachetime: 0 gives %v", got[1].CacheTime)
	}
}

func TestReadRegistrations(t *testing.T) {
	got, err := ReadRegistrations(schema.New(), file(t, registerBlock))
	if err != nil || len(got) != 1 {
		t.Fatalf("got %+v, %v", got, err)
	}
	r, m := got[0], got[0].Message
	if r.Index != (grip.URL{Host: "index.example.org", Port: 2135, DN: "Mds-Vo-name=site,o=grid"}) || r.Period != 10*time.Minute ||
		m.Service != (grip.URL{Host: "node.example.org", Port: 2136, DN: "Mds-Vo-name=local,o=grid"}) ||
		m.Valid != 20*time.Minute || m.Timeout != 20*time.Second || m.CacheTTL != 30*time.Second {
		t.Errorf("got %+v", r)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"Mds-Vo-Op-name=register, ", "", ":1: dn must be"},
		{"regtype: mdsreg2", "regtype: soap", ":2: regtype must be"},
		{"index.example.org", "index.example.org/", ":3: reghn must be"},
		{"site, o=grid", "site, o=grid # ours", ":1: dn is followed by a comment"},
		{"local, o=grid", "local, o=grid\t# ours", ":9: rootdn is followed by a comment"},
		{"regport: 2135\n", "", ":1: regport must be given"},
		{"regperiod: 600", "regperiod: 10m", ":5: regperiod must be a whole number"},
		{"ttl: 1200", "tll: 1200", ":10: tll is not one of"},
		{"ttl: 1200", "ttl 1200", ":10: "},
		{"cachettl: 30", "\nhn: other", ":13: hn is given twice"},
	} {
		_, err := ReadRegistrations(schema.New(), file(t, strings.Replace(registerBlock, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %q", c.new, c.old, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(providerBlock)
	f.Add(registerBlock)
	s := schema.New()
	f.Fuzz(func(t *testing.T, text string) {
		path := file(t, text)
		providers, err := ReadProviders(s, path)
		if err == nil && slices.ContainsFunc(providers, func(p Provider) bool { return p.Command[0] == "" || p.CacheTime < 0 }) {
			t.Errorf("an unusable provider in %+v", providers)
		}
		registrations, err := ReadRegistrations(s, path)
		if err == nil && slices.ContainsFunc(registrations, func(r Registration) bool { return r.Index.Host == "" || r.Index.Port == 0 }) {
			t.Errorf("an unusable registration in %+v", registrations)
		}
	})
}
