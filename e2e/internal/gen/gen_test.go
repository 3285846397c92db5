package gen

import (
	"strings"
	"testing"
)

func records(t *testing.T, tree Tree) []string {
	t.Helper()
	var ldif strings.Builder
	if err := tree.Write(&ldif); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(ldif.String()), "\n\n")
}

// Published figures are for 400 sites: 200,402 entries and about 165 MB.
func TestSizeOfGlue2(t *testing.T) {
	const sites = 4
	entries := records(t, Grid{Sites: sites}.Glue2())
	if want := 2 + 501*sites; len(entries) != want {
		t.Errorf("got %d entries, want %d", len(entries), want)
	}
	if megabytes := len(strings.Join(entries, "\n\n")) * (400 / sites) / 1e6; megabytes < 160 || megabytes > 170 {
		t.Errorf("400 sites would be %d MB", megabytes)
	}
}

func TestRevisionChangesTheComputingSharesOnly(t *testing.T) {
	before := records(t, Grid{Sites: 2}.Glue2())
	after := records(t, Grid{Sites: 2, Revision: 1}.Glue2())
	for i := range before {
		isShare := strings.Contains(before[i], "objectClass: GLUE2ComputingShare\n")
		if changed := before[i] != after[i]; changed != isShare {
			t.Fatalf("changed is %t for:\n%s", changed, before[i])
		}
	}
}
