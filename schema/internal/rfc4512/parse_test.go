package rfc4512

import "testing"

func TestPrintKeepsOnlyFacts(t *testing.T) {
	for text, want := range map[string]string{
		"objectidentifier X 1.9\nattributetype ( x:1 DESC 'd' NAME ('a' 'b') syntax 1.2{9} single-value USAGE dsaoperation X-A 'b')": "( 1.9.1 NAME ( 'a' 'b' ) SYNTAX 1.2 SINGLE-VALUE USAGE dSAOperation )",
		"objectclass ( 1.9 NAME 'c' OBSOLETE SUP 'top' MAY (a$b) MUST ( c ) )":                                                       "( 1.9 NAME 'c' OBSOLETE SUP top STRUCTURAL MUST c MAY ( a $ b ) )",
	} {
		definitions, err := Parse("test", text, Macros{})
		if err != nil || len(definitions) != 1 || definitions[0].String() != want {
			t.Errorf("got %v, %v; want %s", definitions, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("objectidentifier a 1.9\nattributetype ( a:1 NAME ( 'x' 'y' ) DESC 'd' SUP cn EQUALITY e SYNTAX a{1} )\n# c\n")
	f.Add("objectclass ( 1.9 NAME 'z' AUXILIARY MAY ( x $ y ) ) ditcontentrule ( 1.9 AUX ( a $ b ) )")
	f.Fuzz(func(t *testing.T, text string) {
		definitions, _ := Parse("fuzz", text, Macros{})
		for _, d := range definitions {
			if d.Directive == LDAPSyntax {
				continue // never printed
			}
			again, err := Parse("printed", string(d.Directive)+" "+d.String(), Macros{})
			if err != nil || again[0].String() != d.String() {
				t.Errorf("%v was read back as %v: %v", d, again, err)
			}
		}
	})
}
