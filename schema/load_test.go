package schema

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needFiles(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			t.Skipf("needs Debian's slapd and glue-schema: %v", err)
		}
	}
}

func loadText(t *testing.T, text string) *Schema {
	t.Helper()
	s := New()
	must(t, s.Load("test.schema", strings.NewReader(text)))
	return s
}

func attributeNames(attributes []*Attribute) (names []string) {
	for _, a := range attributes {
		names = append(names, a.Name)
	}
	return names
}

func lineageOf(c *Class) string {
	var names []string
	for _, ancestor := range c.Lineage {
		names = append(names, ancestor.Name)
	}
	return strings.Join(names, " ")
}

func TestLoadDebianFiles(t *testing.T) {
	needFiles(t, debianSchemas+"/core.schema")
	paths, err := filepath.Glob(debianSchemas + "/*.schema")
	must(t, err)
	s := New()
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		if err := s.Load(path, strings.NewReader(string(text))); err != nil {
			t.Error(err)
		}
	}
}

func TestLoadQuirks(t *testing.T) {
	s := loadText(t, "\uFEFF"+strings.ReplaceAll(`# a comment's (
#attributetype ( 1.9.9 NAME 'disabled'
	SUP name )
objectIdentifier Site 1.9
objectidentifier SiteAttr site:1
 	
attributeType ( SiteAttr:1 NAME ( 'rack' 'cabinet' )
	DESC 'one (of many
# så: $ racks'
#	SINGLE-VALUE
	EQUALITY caseExactMatch X-ORIGIN ( 'a' 'b' )
	SYNTAX '1.3.6.1.4.1.1466.115.121.1.15{256}')
attributetype (SiteAttr:2 NAME 'pin' SUP userPassword SINGLE-VALUE)
ldapsyntax ( Site:3 NAME 'Count' X-SUBST '1.3.6.1.4.1.1466.115.121.1.27' )
attributetype ( SiteAttr:3 NAME 'units' SYNTAX Count )
objectClass ( Site:2.1 NAME 'cage' SUP 'Top' DESC 'late' MUST rack MAY (pin$ units))
objectclass ( Site:2.2 NAME 'hall' SUP ( cage $ device ) MUST units )
`, "\n", "\r\n"))

	if rack := s.Attribute("CABINET"); rack == nil || rack.Name != "rack" || rack.OID != "1.9.1.1" || rack.SingleValue {
		t.Errorf("rack = %+v", rack)
	}
	if s.Attribute("disabled") != nil {
		t.Error("a definition in a comment was loaded")
	}
	if pin := s.Attribute("pin"); !pin.Secret || !pin.SingleValue || pin.Equality.Name != "octetStringMatch" {
		t.Errorf("pin = %+v", pin)
	}
	if s.Attribute("units").Syntax.Valid("many") {
		t.Error("X-SUBST was ignored")
	}
	hall := s.Class("hall")
	if got := lineageOf(hall); got != "hall cage top device" || hall.Kind != Structural {
		t.Errorf("hall has lineage %q and kind %v", got, hall.Kind)
	}
	if got := attributeNames(hall.Must); !slices.Equal(got, []string{"units", "rack", "objectClass", "cn"}) {
		t.Errorf("hall must have %v", got)
	}
	if may := attributeNames(hall.May); !slices.Contains(may, "pin") || slices.Contains(may, "units") {
		t.Errorf("hall may have %v", may)
	}
}

func TestLoadErrors(t *testing.T) {
	for text, want := range map[string]string{
		"attributetype ( 2.5.4.3 NAME 'cn' SUP description )":                 "conflicts with the earlier definition ( 2.5.4.3",
		"attributetype ( 1.9 NAME 'cn' SUP name )":                            "conflicts",
		"attributetype ( 2.5.4.3 NAME 'other' SUP name )":                     "conflicts",
		"attributetype ( 2.5.4.3 NAME 'sn' SUP name )":                        "are different things",
		"objectclass ( 2.5.6.6 NAME 'person' AUXILIARY )":                     "conflicts",
		"attributetype ( 1.9 NAME 'a' )":                                      "needs SYNTAX or SUP",
		"attributetype ( 1.9 NAME 'a' SUP a )":                                "SUP a is not defined",
		"attributetype ( 1.9 NAME 'a' SUP ( cn $ sn ) )":                      "more than one SUP",
		"attributetype ( 1.9 NAME 'a' SYNTAX 1.8 )":                           "unknown SYNTAX 1.8",
		"attributetype ( 1.9 NAME 'a' SUP cn ORDERING integerMatch )":         "not a known ordering rule",
		"attributetype ( 1.9 NAME 'a b' SUP cn )":                             "not a valid name",
		"attributetype ( 1.9 NAME 'a' SUP cn USAGE never )":                   "not a USAGE",
		"attributetype ( Nowhere:1 NAME 'a' SUP cn )":                         "objectidentifier",
		"attributetype ( 1.9 NAME 'a' SUP cn":                                 "the end of the file",
		"attributetype ( 1.9 NAME 'a SUP cn )":                                "never closed",
		"attributetype ( 1.9 NAME '" + strings.Repeat("a", 300) + "' SUP o )": "longer than",
		"objectclass ( 1.9 NAME 'a' MAY nothing )":                            "attribute nothing is not defined",
		"objectclass ( 1.9 NAME 'a' SUP nothing )":                            "SUP nothing is not defined",
		"objectclass ( 1.9 NAME 'a' SINGLE-VALUE )":                           "want a keyword",
		"ldapsyntax ( 1.9 DESC 'a' )":                                         "X-SUBST",
		"include other.schema":                                                "want attributetype",
	} {
		err := New().Load("bad.schema", strings.NewReader("# first\n\n"+text))
		if err == nil || !strings.HasPrefix(err.Error(), "bad.schema:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 3", text, err, want)
		}
	}
}

func TestRepeatedClassTakesTheLaterLists(t *testing.T) {
	s := loadText(t, "objectclass ( 2.5.6.6 NAME 'person' SUP top MUST cn MAY GlueCEName )")
	heir := s.Class("inetOrgPerson")
	if slices.Contains(heir.Must, s.Attribute("sn")) || !slices.Contains(heir.May, s.Attribute("GlueCEName")) {
		t.Errorf("must %v, may %v", attributeNames(heir.Must), attributeNames(heir.May))
	}
}

func TestGlobusDefinitionsLoadBesideBDIIs(t *testing.T) {
	s := loadText(t, `
objectclass ( 1.3.6.1.4.1.3536.2.6 NAME 'Mds' ABSTRACT MUST ( Mds-validfrom $ Mds-validto ) MAY Mds-keepto )
objectclass ( 1.3.6.1.4.1.3536.2.6.1.4 NAME 'MdsVo' SUP 'Mds' STRUCTURAL MUST Mds-Vo-name )
attributetype ( 1.9.1 NAME 'Mds-Cpu-Total-count' EQUALITY caseIgnoreMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.44 )`)
	if mds := s.Class("Mds"); mds != s.Class("MdsVo") || mds != s.Class("1.3.6.1.4.1.3536.2.6") || mds.Kind != Structural {
		t.Errorf("Mds = %+v", mds)
	}
	if count := s.Attribute("1.9.1"); count != s.Attribute("Mds-Cpu-Total-count") || count.Equality.Name != "integerMatch" {
		t.Errorf("Mds-Cpu-Total-count = %+v", count)
	}
}

func asFile(sub Subschema) string {
	return "attributetype " + strings.Join(sub.AttributeTypes, "\nattributetype ") +
		"\nobjectclass " + strings.Join(sub.ObjectClasses, "\nobjectclass ")
}

func TestSubschemaLoadsBackAndOmitsTheLearned(t *testing.T) {
	want := New().Subschema()
	s := loadText(t, asFile(want))
	_, err := s.LearnAttribute("novel;x-a")
	must(t, err)
	_, err = s.LearnClass("novel")
	must(t, err)
	if !reflect.DeepEqual(s.Subschema(), want) {
		t.Error("the subschema changed")
	}
	if cn := "( 2.5.4.3 NAME ( 'cn' 'commonName' ) SUP name )"; !slices.Contains(want.AttributeTypes, cn) {
		t.Errorf("no %s", cn)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("objectidentifier a 1.9\nattributetype ( a:1 NAME ( 'x' 'y' ) DESC 'd' SUP cn )\n# c\nobjectclass ( a:2 NAME 'z' MAY ( x $ y ) )")
	f.Add("objectclass ( 2.5.6.0 NAME 'top' ABSTRACT MAY cn )")
	f.Add("ldapsyntax ( 1.9 X-SUBST '1.3.6.1.1.16.1' ) ditcontentrule ( 1.9 AUX ( a $ b ) )")
	f.Fuzz(func(t *testing.T, text string) {
		s := New()
		if err := s.Load("fuzz", strings.NewReader(text)); err != nil {
			if !strings.HasPrefix(err.Error(), "fuzz:") {
				t.Errorf("no position in %q", err)
			}
			return
		}
		must(t, s.Load("printed", strings.NewReader(asFile(s.Subschema()))))
	})
}
