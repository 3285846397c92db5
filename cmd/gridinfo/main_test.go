package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/gridinfo/gridinfo/node"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestExitCodesAndMessages(t *testing.T) {
	const clean = "dn: o=grid\nobjectClass: organization\no: grid\n"
	for _, c := range []struct {
		args        []string
		stdin, want string
		code        int
	}{
		{[]string{"check", "-"}, clean, "entries: 1, findings: 0", 0},
		{[]string{"check", "-o", "json", "-"}, clean, `"findings": []`, 0},
		{[]string{"check", "-"}, clean + "\n" + clean, "-:5: o=grid: ", 1},
		{[]string{"check", "-"}, "", "no text", 1},
		{[]string{"check", "absent.ldif"}, "", "absent.ldif", 1},
		{[]string{"check", writeFile(t, "a.yaml", "host: true\nlsiten: x\n")}, "", "line 2", 1},
		{[]string{"check"}, "", "name files", 2},
		{[]string{"check", "-H", "ldap://127.0.0.1", "-"}, "", "name files", 2},
		{[]string{"check", "-o", "xml", "-"}, "", "table, json", 2},
		{[]string{"check", "-H", "index"}, "", "not a URL", 2},
		{[]string{"serve", "--ttl", "0"}, "", "above zero", 2},
		{[]string{"serve", "--log-level", "loud"}, "", "loud", 2},
	} {
		var output strings.Builder
		root := rootCommand()
		root.SetArgs(c.args)
		root.SetIn(strings.NewReader(c.stdin))
		root.SetOut(&output)
		root.SetErr(&output)
		if code := run(t.Context(), root); code != c.code || !strings.Contains(output.String(), c.want) {
			t.Errorf("%q: want exit code %d and %q, got %d and:\n%s", c.args, c.code, c.want, code, &output)
		}
	}
}

func TestFlagsWinOverTheFile(t *testing.T) {
	path := writeFile(t, "a.yaml", "ttl: 5s\ngrace: 7s\nhost: true\nldif: [a, b]\nexec: kept\n")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	read := addConfigFlags(flags)
	if err := flags.Parse([]string{"--config", path, "--ttl", "9s", "--host=false", "--ldif", "c,d", "--ldif", "e"}); err != nil {
		t.Fatal(err)
	}
	// A reload reads again.
	for range 2 {
		c, err := read()
		if err != nil || c.TTL != 9*time.Second || c.Grace != 7*time.Second || c.Host ||
			!slices.Equal(c.LDIF, node.List{"c,d", "e"}) || !slices.Equal(c.Exec, node.List{"kept"}) {
			t.Errorf("got %+v, %v", c, err)
		}
	}
}

func TestEveryFlagIsAKey(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	bindConfig(flags, new(node.Config))
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, err := node.ReadConfig(writeFile(t, "a.yaml", flag.Name+":\n")); err != nil {
			t.Error(err)
		}
	})
}

func TestUsersOwnGroupBeatsTheFolders(t *testing.T) {
	const root, unlisted, fallback = 0, 1<<31 - 7, 4321
	if got := groupsOf(root, fallback); slices.Contains(got, fallback) {
		t.Errorf("root's groups are %v", got)
	}
	if got := groupsOf(unlisted, fallback); !slices.Equal(got, []int{fallback}) {
		t.Errorf("an unlisted user's groups are %v", got)
	}
}
