package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

// findingsOf returns each finding of `check -o json` as "line attribute", and checks the exit code.
func findingsOf(t *testing.T, out harness.Output) []string {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || out.Code != min(len(report.Findings), exitFailure) {
		t.Fatalf("want JSON, and exit code 1 only with findings, got %v", out)
	}
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprint(f.Line, " ", f.Attribute))
	}
	return found
}

func TestCheckFindsTheSameFaultsEverywhere(t *testing.T) {
	t.Parallel()
	b := newBDII(t)
	const dangling = "GlueForeignKey: GlueSiteUniqueID=nowhere"
	file := b.write("ldif/dirty.ldif", service("tape", "GlueServiceName: caf\xe9", "objectClass: GlueKey", dangling)+bdiiRoots)
	want := []string{"6 GlueServiceName", "0 GlueForeignKey"}
	for name, args := range map[string][]string{
		"file":      {file},
		"folder":    {b.path("ldif")},
		"YAML":      {b.write("site.yaml", "ldif: "+file)},
		"bdii.conf": {"--bdii-conf", b.path("bdii.conf")},
		"server":    {"-H", b.serveBDII().URL()},
	} {
		harness.Check(t, sameSet(name, findingsOf(t, harness.Gridinfo(t, append([]string{"check", "-o", "json"}, args...)...)), want))
	}
	piped := harness.Run(t, "/bin/sh", "-c", `"$0" check -o json - <"$1"`, harness.Binary(t), file)
	harness.Check(t, sameSet("standard input", findingsOf(t, piped), want))
	mustContain(t, harness.Gridinfo(t, "check", file).Stdout, file+":6: "+serviceDN("tape")+": GlueServiceName: ", "findings: 2")
}

func TestCheckOfCleanDataSucceeds(t *testing.T) {
	t.Parallel()
	mustContain(t, succeed(t, "check", harness.WriteFile(t, "clean.ldif", bdiiRoots+service("tape"))), "entries: 5, findings: 0")
}

func TestCheckOfSlapdFindsDanglingKeys(t *testing.T) {
	t.Parallel()
	out := harness.Gridinfo(t, "check", "-o", "json", "-H", slapdWith(t, resourceData).URL())
	harness.Check(t, sameSet("findings", findingsOf(t, out), []string{"0 GLUE2ServiceAdminDomainForeignKey"}))
}
