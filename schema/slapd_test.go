package schema

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const debianSchemas = "/etc/ldap/schema"

// An oracle is a private slapd, which settles what the RFCs leave open.
type oracle struct {
	*ldap.Conn
	entries int
}

func startSlapd(t *testing.T) *oracle {
	t.Helper()
	const slapd = "/usr/sbin/slapd"
	needFiles(t, slapd, debianSchemas+"/GLUE20.schema")
	dir := t.TempDir()
	var conf strings.Builder
	for _, name := range strings.Fields("core cosine nis inetorgperson Glue-CORE Glue-MDS Glue-CE GLUE20") {
		fmt.Fprintf(&conf, "include %s/%s.schema\n", debianSchemas, name)
	}
	fmt.Fprintf(&conf, "moduleload back_mdb\ndatabase mdb\nsuffix o=grid\nrootdn o=grid\nrootpw test\ndbnosync\ndirectory %q\n", dir)
	path := filepath.Join(dir, "slapd.conf")
	must(t, os.WriteFile(path, []byte(conf.String()), 0o600))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	url := "ldap://" + listener.Addr().String()
	must(t, listener.Close())
	cmd := exec.Command(slapd, "-d", "0", "-f", path, "-h", url)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	conn, err := ldap.DialURL(url)
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		conn, err = ldap.DialURL(url)
	}
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.Bind("o=grid", "test"))
	root := ldap.NewAddRequest("o=grid", nil)
	root.Attribute("objectClass", []string{"organization"})
	must(t, conn.Add(root))
	return &oracle{Conn: conn}
}

// store adds an entry that holds one value. ok is false if slapd refuses it.
func (o *oracle) store(attribute, value string) (dn string, ok bool) {
	o.entries++
	add := ldap.NewAddRequest(fmt.Sprintf("ou=%d,o=grid", o.entries), nil)
	add.Attribute("objectClass", []string{"organizationalUnit", "extensibleObject"})
	add.Attribute(attribute, []string{value})
	return add.DN, o.Add(add) == nil
}

func (o *oracle) search(t *testing.T, base, filter, attribute string) []*ldap.Entry {
	t.Helper()
	result, err := o.Search(&ldap.SearchRequest{BaseDN: base, Scope: ldap.ScopeWholeSubtree, Filter: filter, Attributes: []string{attribute}})
	must(t, err)
	return result.Entries
}

// defined reports whether a filter is true or false, rather than Undefined.
func (o *oracle) defined(t *testing.T, dn, filter string) bool {
	t.Helper()
	return len(o.search(t, dn, "(|"+filter+"(!"+filter+"))", "1.1")) > 0
}

func randomText(rng *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range 1 + rng.IntN(most) {
		text.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return text.String()
}

// expectSlapdFinds holds matches against slapd, over the values stored by DN. An assertion
// that is not valid must match nothing, even negated.
func expectSlapdFinds(t *testing.T, o *oracle, a *Attribute, stored map[string]string, filter string, valid bool, matches func(string) bool) {
	t.Helper()
	filter = "(" + a.Name + filter + ")"
	if !valid {
		filter = "(|" + filter + "(!" + filter + "))"
	}
	found := o.search(t, "o=grid", filter, "1.1")
	for dn, value := range stored {
		normal, _ := a.Equality.Normalize(value)
		want := slices.ContainsFunc(found, func(e *ldap.Entry) bool { return e.DN == dn })
		if got := valid && matches(normal); got != want {
			t.Errorf("%s on %q: got %v, slapd says %v", filter, value, got, want)
			return
		}
	}
}

func TestMatchingAgreesWithSlapd(t *testing.T) {
	o, s := startSlapd(t), New()
	words := []string{"a", "A", "b", " ", " ", "\t", "é", "É", "e\u0301", "ß", "ss", "\u00a0", "\xff", "", "-"}
	times := []string{"20240229120000Z", "202402291200Z", "2024022912Z", "20240229130000+01", "20240229113000-0030", "20240229120000.50Z",
		"20240229120000,5Z", "20240229120000.0Z", "20240229120060Z", "20240229120100Z", "20230229120000Z", "20240229120000", "20240229120000.Z", "2024", "20240229240000Z"}
	for _, c := range []struct {
		attribute string
		pieces    []string
		most      int
	}{
		{"description", words, 5},
		{"GLUE2EntityName", words, 5},
		{"GlueCEName", words, 5},
		{"memberUid", words, 5},
		{"dnQualifier", words, 4},
		{"postalAddress", []string{"a", "A", " ", "$", "b"}, 5},
		{"telephoneNumber", []string{"1", "2", " ", "-", "+", "x", "X"}, 4},
		{"x121Address", []string{"1", "2", " ", "x"}, 4},
		{"GlueCEStateFreeCPUs", []string{"0", "1", "9", "-", "+", " ", "", "99999999999999999999"}, 3},
		{"Mds-validto", times, 1},
	} {
		t.Run(c.attribute, func(t *testing.T) {
			a, rng := s.Attribute(c.attribute), rand.New(rand.NewPCG(1, 2))
			random := func(most int) string { return randomText(rng, c.pieces, min(most, c.most)) }
			stored := map[string]string{}
			for range 60 {
				value := random(c.most)
				dn, ok := o.store(a.Name, value)
				if ok != a.Syntax.Valid(value) {
					t.Errorf("Valid(%q) = %v", value, !ok)
				}
				if ok {
					stored[dn] = value
				}
			}
			compare := func(filter string, valid bool, matches func(normal string) bool) {
				expectSlapdFinds(t, o, a, stored, filter, valid, matches)
			}
			for range 60 {
				given := random(3)
				escaped := ldap.EscapeFilter(given)
				assertion, valid := a.Equality.Normalize(given)
				compare("="+escaped, valid, func(v string) bool { return v == assertion })
				compare("~="+escaped, valid, func(v string) bool { return a.Equality.Approximates(v, assertion) })
				compare(">="+escaped, valid && a.Ordering != nil, func(v string) bool { return a.Ordering.Compare(v, assertion) >= 0 })
				if given == "" || a.Substring == nil {
					continue
				}
				for at, shape := range [...]string{Initial: "=%s*", Any: "=*%s*", Final: "=*%s"} {
					has := [...]func(string, string) bool{strings.HasPrefix, strings.Contains, strings.HasSuffix}[at]
					part, valid := a.Substring.NormalizePart(given, Position(at))
					compare(fmt.Sprintf(shape, escaped), valid, func(v string) bool { return has(v, part) })
				}
			}
		})
	}
}

func TestSoundsAgreeWithSlapd(t *testing.T) {
	o, rule := startSlapd(t), New().Rule("caseIgnoreMatch")
	rng := rand.New(rand.NewPCG(3, 4))
	pieces := strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z a e i h g c gh gn ed mb ia io 1 .")
	words := map[string]string{}
	for range 2000 {
		word := randomText(rng, pieces, 4)
		dn, _ := o.store("description", word)
		words[dn] = word
	}
	for range 400 {
		assertion := randomText(rng, pieces, 4)
		alike := map[string]bool{}
		for _, e := range o.search(t, "o=grid", "(description~="+assertion+")", "1.1") {
			alike[e.DN] = true
		}
		for dn, word := range words {
			if got := rule.Approximates(word, assertion); got != alike[dn] {
				t.Errorf("%q ~= %q: got %v", word, assertion, got)
				break
			}
		}
	}
}

func TestAppliesToAgreesWithSlapd(t *testing.T) {
	o, s := startSlapd(t), New()
	assertions := map[string]string{
		"caseIgnoreMatch": "a", "caseExactMatch": "a", "caseExactOrderingMatch": "a", "caseIgnoreSubstringsMatch": "a",
		"caseIgnoreIA5Match": "a", "caseExactIA5Match": "a", "caseIgnoreIA5SubstringsMatch": "a", "octetStringMatch": "a",
		"integerMatch": "1", "integerOrderingMatch": "1", "numericStringMatch": "1", "telephoneNumberMatch": "1",
		"booleanMatch": "TRUE", "distinguishedNameMatch": "o=grid", "objectIdentifierMatch": "2.5.6.0",
		"generalizedTimeMatch": "2024022912Z", "generalizedTimeOrderingMatch": "2024022912Z",
	}
	for _, name := range strings.Fields("objectClass cn c mail dnQualifier telephoneNumber x121Address seeAlso postalAddress userPassword " +
		"hasSubordinates GlueCEName GlueCEStateFreeCPUs GLUE2EntityName GLUE2UserDomainLevel Mds-validto") {
		for rule, assertion := range assertions {
			want := o.defined(t, "o=grid", fmt.Sprintf("(%s:%s:=%s)", name, rule, assertion))
			if got := s.Rule(rule).AppliesTo(s.Attribute(name)); got != want {
				t.Errorf("%s applies to %s: got %v", rule, name, got)
			}
		}
	}
}

func TestDNsAgreeWithSlapd(t *testing.T) {
	o, s := startSlapd(t), New()
	rng := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "B", "é", "x", "y", " ", " ", "\t", "\n", ",o=a", " ; L = b", "+ou=c", "+SN=d", "+cn=e", ",2.5.4.3=f", ",OID.2.5.4.3=f", ",cn;lang-en=g",
		",", "+", "=", "#", `"`, `"q,\r"`, "<", `\`, `\,`, `\ `, `\#`, `\=`, `\\`, `\2c`, `\41`, `\20`, `\0A`, `\00`, `\C3\A9`, `\FF`, "/"}
	for range 1500 {
		dn := "commonName=" + randomText(rng, pieces, 4)
		text, key, err := s.CanonicalDN(dn)
		if slices.ContainsFunc(strings.FieldsFunc(text, isSeparator), func(ava string) bool { return strings.HasSuffix(ava, "=") }) {
			continue // slapd refuses empty values
		}
		if regexp.MustCompile(`\\\\\s`).MatchString(dn) {
			continue // slapd takes the space after an escaped backslash for an escaped one
		}
		entry, ok := o.store("seeAlso", dn)
		if ok != (err == nil) {
			t.Errorf("%q: got %q, %v; slapd accepts it: %v", dn, text, err, ok)
		} else if ok {
			found := o.search(t, entry, "(seeAlso="+ldap.EscapeFilter(key)+")", "seeAlso")
			if len(found) == 0 {
				t.Errorf("%q: to slapd the key %q is another DN", dn, key)
			} else if want := found[0].GetAttributeValue("seeAlso"); text != want {
				t.Errorf("%q: got %q, slapd prints %q", dn, text, want)
			}
		}
	}
}

func isSeparator(c rune) bool { return c == ',' || c == '+' }
