package grrp_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/schema"
)

const (
	indexSuffix = "Mds-Vo-name=site,o=grid"
	localSuffix = "Mds-Vo-name=local,o=grid"
)

func offer(host string) grrp.Message {
	return grrp.Message{
		Index: indexSuffix, Service: grip.URL{Host: host, Port: 2135, DN: localSuffix},
		Valid: time.Minute, Keep: 2 * time.Minute,
	}
}

// edited returns the add for offer("node.example.org") as a script spells it,
// with some fields overridden by lines of "name=value".
func edited(edits string) *directory.Draft {
	d := directory.Draft{}
	for line := range strings.SplitSeq(edits+`
mds-service-hn=Node.Example.ORG
Mds-Service-port=2135
Mds-Service-Ldap-suffix=mds-vo-name=local, o=grid
Mds-validfrom=20270102130000Z
Mds-validto=20270102130100Z
Mds-keepto=20270102130200Z`, "\n") {
		name, value, _ := strings.Cut(line, "=")
		d.Add(name, value)
	}
	d.DN = cmp.Or(d.Value("dn"), "mds-vo-op-name=Register, mds-vo-name=site, o=grid")
	return &d
}

func TestLifetimes(t *testing.T) {
	s := schema.New()
	times := func(from, to, keep string) string {
		return "Mds-validfrom=" + from + "\nMds-validto=" + to + "\nMds-keepto=" + keep
	}
	for edits, spans := range map[string][2]time.Duration{
		"":                           {time.Minute, 2 * time.Minute},
		"Mds-keepto=":                {time.Minute, time.Minute},
		"Mds-keepto=20270102130001Z": {time.Minute, time.Minute},
		"Mds-keepto=20280102130000Z": {time.Minute, grrp.MaxLife},
		times("19990102130000Z", "19990102130030Z", "19990102130100Z"):    {30 * time.Second, time.Minute},
		times("20990102130000Z", "20990102140030+0100", ""):               {30 * time.Second, 30 * time.Second},
		times("200405032032.53Z", "200405032033.03Z", "200405032033.53Z"): {10 * time.Second, time.Minute},
		times("20270102130000Z", "20270102130000Z", "20270102130000.25Z"): {0, time.Second / 4},
		times("00010101000000Z", "99991231235959Z", ""):                   {grrp.MaxLife, grrp.MaxLife},
	} {
		want := offer("node.example.org")
		want.Valid, want.Keep = spans[0], spans[1]
		if got, err := grrp.ParseMessage(s, edited(edits)); err != nil || got != want {
			t.Errorf("%q: got %+v and error %v, want %+v", edits, got, err, want)
		}
	}
}

var faultyEdits = map[string]string{
	"dn=cn=someone,o=grid":          "only registrations can be added",
	"Mds-Service-hn=":               "has no Mds-Service-hn",
	"Mds-Service-hn=a/b":            "not a host name",
	"Mds-Service-hn=[]":             "not a host name",
	"Mds-Service-port=0":            "from 1 to 65535",
	"Mds-Service-port=65536":        "from 1 to 65535",
	"Mds-Service-type=http":         "must be ldap",
	"Mds-Service-Ldap-suffix=":      "has no Mds-Service-Ldap-suffix",
	"Mds-Service-Ldap-suffix=grid":  "Mds-Service-Ldap-suffix: ",
	"Mds-Service-Ldap-timeout=-1":   "Mds-Service-Ldap-timeout is not a whole number",
	"Mds-Service-Ldap-sizelimit=no": "Mds-Service-Ldap-sizelimit is not a whole number",
	"Mds-validfrom=":                "has no Mds-validfrom",
	"Mds-keepto=tomorrow":           "Mds-keepto is not a time",
	"Mds-validto=20270102125959Z":   "before Mds-validfrom",
}

func TestFaultyMessagesAreRefusedWithTheReason(t *testing.T) {
	s := schema.New()
	for edits, want := range faultyEdits {
		if _, err := grrp.ParseMessage(s, edited(edits)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", edits, err, want)
		}
	}
}

func FuzzParseMessage(f *testing.F) {
	for edits := range faultyEdits {
		f.Add(edits)
	}
	f.Add("Mds-Service-hn=[::1]\nMds-Service-Ldap-timeout=45\nMds-Service-Ldap-cachettl=999999\nMds-Service-Ldap-sizelimit=7")
	f.Add("Mds-validto=20270102130000.25Z")
	s := schema.New()
	f.Fuzz(func(t *testing.T, edits string) {
		m, err := grrp.ParseMessage(s, edited(edits))
		if err != nil || m.Index == "" {
			return
		}
		if m.Valid < 0 || m.Keep < m.Valid || max(m.Keep, m.Timeout, m.CacheTTL) > grrp.MaxLife || m.Service.DN == "" {
			t.Fatalf("accepted %+v", m)
		}
		m.Valid, m.Keep = m.Valid.Truncate(time.Millisecond), m.Keep.Truncate(time.Millisecond)
		sent := m.Draft(time.Now())
		if again, err := grrp.ParseMessage(s, &sent); err != nil || again != m {
			t.Fatalf("%+v came back as %+v, error %v", m, again, err)
		}
	})
}
