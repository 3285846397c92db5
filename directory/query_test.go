package directory_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func TestScopes(t *testing.T) {
	s := schema.New()
	dns := map[string]string{
		"parent": "o=grid", "base": "ou=a,o=grid", "child": "cn=b,ou=a,o=grid", "deep": "cn=c,cn=b,ou=a,o=grid", "sibling": "ou=z,o=grid",
	}
	for scope, covered := range map[directory.Scope]map[string]bool{
		directory.ScopeBase:     {"base": true},
		directory.ScopeOne:      {"child": true},
		directory.ScopeSubtree:  {"base": true, "child": true, "deep": true},
		directory.ScopeChildren: {"child": true, "deep": true},
	} {
		q := directory.Query{Base: parseDN(t, s, dns["base"]), Scope: scope}
		for name, text := range dns {
			dn, meets := parseDN(t, s, text), covered[name] || name == "parent" || name == "base"
			if q.Covers(dn) != covered[name] || q.Meets(dn) != meets {
				t.Errorf("%s of %s: covers %t, meets %t", scope, name, q.Covers(dn), q.Meets(dn))
			}
		}
	}
	if q := (directory.Query{Scope: directory.ScopeOne}); q.Covers(directory.DN{}) {
		t.Error("the root is its own child")
	}
}

func TestPatienceOnlyShortensAWait(t *testing.T) {
	for patience, want := range map[time.Duration]time.Duration{
		0: time.Minute, time.Hour: time.Minute, directory.PatienceWithin(5 * time.Second): 4 * time.Second,
	} {
		if q := (directory.Query{Patience: patience}); q.Wait(time.Minute) != want {
			t.Errorf("with %v of patience, the wait is %v", patience, q.Wait(time.Minute))
		}
	}
}

func TestAnswerReplays(t *testing.T) {
	want := directory.Answer{
		Found:     []directory.Entry{build(t, schema.New(), new(directory.Builder), "o=grid", "o=grid")},
		Referrals: [][]string{{"ldap://a.invalid"}, {"ldap://b.invalid"}},
		Gaps:      []directory.Gap{{Source: "a"}},
	}
	var got directory.Answer
	if err := want.Replay(&got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestResultOf(t *testing.T) {
	for err, want := range map[error]directory.Error{
		nil:                      {},
		errors.New("broken"):     {Code: directory.Other, Message: "broken"},
		context.DeadlineExceeded: {Code: directory.TimeLimitExceeded},
		fmt.Errorf("wrapped: %w", directory.Errorf(directory.Busy, "%d waiting", 3)): {Code: directory.Busy, Message: "3 waiting"},
	} {
		if got := directory.ResultOf(err); !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v", err, got)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, test := range []struct {
		value any
		want  string
	}{
		{directory.Finding{File: "f", Line: 2, DN: "o=é", Attribute: "cn", Cause: "bad"}, "f:2: o=é: cn: bad"},
		{directory.Finding{Line: 2, Cause: "bad"}, "line 2: bad"},
		{directory.Finding{DN: "o=a\n\x1b", Cause: "\xff"}, `"o=a\n\x1b": "\xff"`},
		{directory.Gap{Source: "a", Reason: "silent"}, "a is missing: silent"},
		{directory.Gap{Source: "a", Reason: "x\n", Stale: true}, `a is stale: "x\n"`},
		{&directory.Error{Code: directory.NoSuchObject}, "No Such Object (32)"},
		{directory.Errorf(1<<16, "odd"), "result code 65536: odd"},
		{[]directory.Scope{0, 1, 2, 3, 4}, "[base one sub children scope 4]"},
		{directory.FormatTime(time.Date(2004, 5, 3, 1, 2, 3, 9, time.FixedZone("", 3600))), "20040503000203Z"},
	} {
		if got := fmt.Sprint(test.value); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
