package grip

import "testing"

// urls maps text to its meaning, or to the zero URL if it is refused.
var urls = map[string]URL{
	"ldap://host":                        {"host", DefaultPort, ""},
	" LDAP://host:389/ ":                 {"host", 389, ""},
	"ldap://[::1]:2170/o=grid":           {"::1", 2170, "o=grid"},
	"ldap://host/Mds-Vo-name=a, o=grid?": {"host", DefaultPort, "Mds-Vo-name=a, o=grid"},
	"ldap://host/cn=a%3Fb/c%23,o=grid":   {"host", DefaultPort, "cn=a?b/c#,o=grid"},
	"ldap://host//x":                     {"host", DefaultPort, "/x"},
	"":                                   {},
	"host:2135":                          {},
	"http://host":                        {},
	"ldap:///o=grid":                     {},
	"ldap://user@host":                   {},
	"ldap://host:0":                      {},
	"ldap://host:65536":                  {},
	"ldap://host/o=grid?cn?sub":          {},
	"ldap://host/cn=a#b":                 {},
}

func TestParseURL(t *testing.T) {
	for text, want := range urls {
		if got, err := ParseURL(text); got != want || (err != nil) != (want == URL{}) {
			t.Errorf("%q: got %#v and error %v, want %#v", text, got, err, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for text := range urls {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := ParseURL(text)
		if err != nil {
			return
		}
		if again, err := ParseURL(u.String()); err != nil || again != u {
			t.Fatalf("%#v is written %s, which reads as %#v; error %v", u, u, again, err)
		}
	})
}
