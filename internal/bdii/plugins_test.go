package bdii

import (
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/schema"
)

const pluginTarget = "dn: GlueSEUniqueID=disk,o=grid\n"

// applyPlugins returns the entry as plugins, named in this order, leave it.
func applyPlugins(t testing.TB, outputs ...string) (entry directory.Entry, findings int) {
	t.Helper()
	s := schema.New()
	source, out := directory.NewEdition(s, nil), directory.NewEdition(s, nil)
	const static = pluginTarget + "objectClass: GlueSE\nGlueSEUniqueID: disk\nGlueSESizeFree: 1\nGlueSEType: a\nGlueSEType: b\n"
	must(t, ldif.Publish(source, strings.NewReader(static), ""))
	p := plugins{schema: s}
	for i, output := range outputs {
		changes, err := readPlugin(strings.NewReader(output), "", out)
		must(t, err)
		p.set(string(rune('a'+i)), changes)
	}
	entry = p.apply(source.Entries(), out.Report)[0]
	_, findings = out.Findings()
	return entry, findings
}

// The end-to-end tests compare the rules that are BDII's with BDII itself.
func TestPluginRulesThatAreNotBDIIs(t *testing.T) {
	const modify = pluginTarget + "changetype: modify\n"
	for name, c := range map[string]struct {
		output, attribute string
		want              []string
		findings          int
	}{
		"operations apply in order":      {modify + "delete: GlueSEType\nGlueSEType: a\n-\nadd: GlueSEType\nGlueSEType: c\n", "GlueSEType", []string{"b", "c"}, 0},
		"an add with no values":          {modify + "add: GlueSEName\n", "GlueSEName", nil, 0},
		"an invalid replacement":         {pluginTarget + "GlueSESizeFree: 1.5\n", "GlueSESizeFree", []string{"1"}, 1},
		"an invalid value to delete":     {modify + "delete: GlueSESizeFree\nGlueSESizeFree: x\n", "GlueSESizeFree", []string{"1"}, 1},
		"nothing to replace is reported": {pluginTarget + "GlueSEName: x\n", "GlueSEName", nil, 1},
		"a value with no operation":      {modify + "GlueSESizeFree: 2\n", "GlueSESizeFree", []string{"1"}, 1},
		"a bad DN":                       {"dn: disk\nGlueSESizeFree: 2\n", "GlueSESizeFree", []string{"1"}, 1},
	} {
		entry, findings := applyPlugins(t, c.output)
		if got := entry.Values(c.attribute); !slices.Equal(got, c.want) || findings != c.findings {
			t.Errorf("%s: got %q with %d findings, want %q with %d", name, got, findings, c.want, c.findings)
		}
	}
}

func TestLastPluginByNameHasTheLastWord(t *testing.T) {
	entry, _ := applyPlugins(t, pluginTarget+"GlueSESizeFree: 2\n", pluginTarget+"GlueSESizeFree: 3\n")
	if got := entry.Value("GlueSESizeFree"); got != "3" {
		t.Errorf("got %q, want 3", got)
	}
}

func FuzzPlugin(f *testing.F) {
	f.Add("changetype: modify\ndelete: GlueSEUniqueID\n-\ndelete: objectClass\nadd: x\nx:: /w==\nreplace:\n")
	f.Fuzz(func(t *testing.T, text string) {
		if entry, _ := applyPlugins(t, pluginTarget+text); !strings.Contains(pluginTarget, entry.DN().String()+"\n") {
			t.Errorf("a plugin moved the entry to %s", entry.DN())
		}
	})
}
