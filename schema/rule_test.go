package schema

import (
	"flag"
	"math"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const invalid = "(invalid)"

// check runs a property with a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

func TestNormalize(t *testing.T) {
	s := New()
	for _, c := range []struct{ rule, value, want string }{
		{"caseIgnoreMatch", "  Two   Words ", "two words"},
		{"caseIgnoreMatch", "E\u0301\u00a0\uFB01ß", "é fiß"},
		{"caseIgnoreMatch", "   ", " "},
		{"caseIgnoreMatch", "", invalid},
		{"caseIgnoreMatch", "\xff", invalid},
		{"caseExactMatch", " Két  Szó", "Két Szó"},
		{"caseIgnoreIA5Match", "  ", ""},
		{"caseIgnoreIA5Match", "é", invalid},
		{"caseIgnoreListMatch", "1 Main St $ Geneva", "1 main st$geneva"},
		{"integerMatch", "-120", "-120"},
		{"integerMatch", "010", invalid},
		{"integerMatch", "-0", invalid},
		{"integerMatch", "9.5", invalid},
		{"booleanMatch", "TRUE", "TRUE"},
		{"booleanMatch", "true", invalid},
		{"bitStringMatch", "'01'B", "'01'B"},
		{"bitStringMatch", "'B", invalid},
		{"numericStringMatch", "1 2", "12"},
		{"telephoneNumberMatch", "+41 22-767", "+4122767"},
		{"octetStringMatch", "\xff A", "\xff A"},
		{"UUIDMatch", "597AE2F6-16A6-1027-98F4-D28B5365DC14", "597ae2f6-16a6-1027-98f4-d28b5365dc14"},
		{"generalizedTimeMatch", "2024010100+0130", "20231231223000Z"},
		{"generalizedTimeMatch", "200405032032.53Z", "20040503203231.8Z"},
		{"generalizedTimeMatch", "2004050320,51Z", "20040503203036Z"},
		{"generalizedTimeMatch", "20161231235960.500Z", "20161231235960.5Z"},
		{"generalizedTimeMatch", "20230229000000Z", invalid},
		{"generalizedTimeMatch", "99991231235959-01", invalid},
		{"objectIdentifierMatch", "MDSVO", "1.3.6.1.4.1.3536.2.6.1.4"},
		{"objectIdentifierMatch", "Unknown", "unknown"},
		{"objectIdentifierMatch", "a b", invalid},
		{"objectIdentifierFirstComponentMatch", "( 2.5.4.3 NAME 'cn' )", "2.5.4.3"},
		{"objectIdentifierFirstComponentMatch", "cn", "2.5.4.3"},
		{"distinguishedNameMatch", "CN=A, O=Grid", "cn=a,o=grid"},
		{"distinguishedNameMatch", "grid", invalid},
		{"uniqueMemberMatch", "CN=A#'01'B", "cn=a#'01'B"},
	} {
		rule := s.Rule(c.rule)
		got, ok := rule.Normalize(c.value)
		if appended, appendedOK := rule.Append([]byte("X "), c.value); string(appended) != "X "+got || appendedOK != ok {
			t.Errorf("%s: Append(%q) = %q, but Normalize gives %q", c.rule, c.value, appended, got)
		}
		if !ok {
			got = invalid
		}
		if got != c.want {
			t.Errorf("%s: Normalize(%q) = %q, want %q", c.rule, c.value, got, c.want)
		}
	}
}

func TestNormalizePart(t *testing.T) {
	s := New()
	for _, c := range []struct {
		attribute, part string
		at              Position
		want            string
	}{
		{"cn", "  A  ", Initial, "a "},
		{"cn", "  A  ", Any, " a "},
		{"cn", "  A  ", Final, " a"},
		{"cn", "", Any, invalid},
		{"GlueCEName", "  A  ", Any, "a"},
		{"Mds-Service-port", "21", Initial, "21"},
		{"Mds-Service-port", "02", Final, invalid},
	} {
		got, ok := s.Attribute(c.attribute).Substring.NormalizePart(c.part, c.at)
		if !ok {
			got = invalid
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestApproximates(t *testing.T) {
	rule := New().Rule("caseExactMatch")
	for _, c := range []struct {
		value, assertion string
		want             bool
	}{
		{"John Smith", "jon smyth", true},
		{"John Q Smith", "Smith", true},
		{"John Smith", "Smith John", false},
		{"Zürich", "surik", false},
		{"Müller", "Miller", true},
		{"production", "draining", false},
		{"John", " ", false},
	} {
		if got := rule.Approximates(c.value, c.assertion); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestCanSort(t *testing.T) {
	s := New()
	text, name := s.Rule("caseIgnoreOrderingMatch"), s.Attribute("GlueCEName")
	if !text.CanSort(name) || text.AppliesTo(name) || text.CanSort(s.Attribute("uidNumber")) || name.Equality.CanSort(name) {
		t.Error("a string ordering must sort IA5 strings, and no more")
	}
}

func TestNormalFormsAreNormal(t *testing.T) {
	s := New()
	check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`[aAİ™¨ 01$\x{301}-]*`)).Draw(t, "value")
		for _, rule := range s.rules {
			if normal, ok := rule.Normalize(value); ok {
				if again, _ := rule.Normalize(normal); again != normal {
					t.Fatalf("%s: %q, then %q", rule.Name, normal, again)
				}
			}
		}
	})
}

func checkOrder(t *rapid.T, rule *Rule, a, b string, want int) {
	if got := rule.Compare(a, b); got != want {
		t.Fatalf("Compare(%q, %q) = %d, want %d", a, b, got, want)
	}
	aRank, exact := rule.Rank(a)
	bRank, _ := rule.Rank(b)
	if aRank == 0 || aRank == math.MaxUint64 || want <= 0 && aRank > bRank || want >= 0 && aRank < bRank || exact && want != 0 && aRank == bRank {
		t.Fatalf("%q has rank %d and %q has %d", a, aRank, b, bRank)
	}
}

func TestIntegerOrder(t *testing.T) {
	rule := New().Rule("integerOrderingMatch")
	integers := rapid.StringMatching(`0|-?[1-9][0-9]{0,24}|-?922337203685477580[4-9]`)
	check(t, func(t *rapid.T) {
		a, b := integers.Draw(t, "a"), integers.Draw(t, "b")
		x, _ := new(big.Int).SetString(a, 10)
		y, _ := new(big.Int).SetString(b, 10)
		checkOrder(t, rule, a, b, x.Cmp(y))
	})
}

func TestTimeOrder(t *testing.T) {
	rule := New().Rule("generalizedTimeOrderingMatch")
	check(t, func(t *rapid.T) {
		normal := func(moment time.Time) string {
			zone := time.FixedZone("", 60*rapid.IntRange(-720, 720).Draw(t, "zone"))
			text := moment.In(zone).Format("20060102150405.999Z0700")
			if parsed, _ := ParseTime(text); !parsed.Equal(moment) {
				t.Fatalf("ParseTime(%q) = %v", text, parsed)
			}
			normal, _ := rule.Normalize(text)
			return normal
		}
		a := time.Unix(rapid.Int64Range(0, 1e11).Draw(t, "a"), 0)
		b := a.Add(time.Duration(rapid.IntRange(-8, 8).Draw(t, "steps")) * 250 * time.Millisecond)
		checkOrder(t, rule, normal(a), normal(b), a.Compare(b))
	})
}
