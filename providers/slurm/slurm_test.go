package slurm

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func everyOption(t *testing.T) Options {
	return Options{
		Site: "EXAMPLE-SITE", Hostname: "ce", OSName: "almalinux", OSVersion: "9.4",
		VOs:          []string{"atlas", "ops", "vo:ops"},
		PartitionVOs: map[string][]string{"gpu": {"fqan:/cms/Role=pilot"}, "empty": {}},
		BinDir:       fakeSlurm(t, nil), TTL: 90 * time.Second,
	}
}

func TestFigures(t *testing.T) {
	entries := provide(t, everyOption(t))
	const cpuNodes = "urn:ogf:ExecutionEnvironment:ce:16cpu-2socket-64000mib"
	gpuNodes := "urn:ogf:ExecutionEnvironment:ce:" + hardware{8, 1, 128000, "gpu:a100:4"}.name()
	for _, test := range []struct {
		id, prefix string
		want       figures
	}{
		{"Service:ce:slurm", "GLUE2", figures{"EntityName": "aurora", "EntityValidity": "90", "ServiceAdminDomainForeignKey": "EXAMPLE-SITE"}},
		{"Service:ce:slurm", "GLUE2ComputingService", figures{
			"TotalJobs": "10", "RunningJobs": "4", "WaitingJobs": "4", "SuspendedJobs": "1", "StagingJobs": "1"}},
		{"Manager:ce:slurm", "GLUE2Manager", figures{"ProductName": "slurm", "ProductVersion": "24.05.4"}},
		{"Manager:ce:slurm", "GLUE2ComputingManager", figures{
			"TotalLogicalCPUs": "112", "TotalPhysicalCPUs": "14", "TotalSlots": "72",
			"Homogeneous": "false", "LogicalCPUDistribution": "8:2,16:6"}},
		{"Share:ce:batch", "GLUE2ComputingShare", figures{
			"ServingState": "production", "MaxWallTime": "216000", "DefaultWallTime": "3600", "Preemption": "false",
			"MaxSlotsPerJob": "94", "MaxMainMemory": "33554", "FreeSlots": "28", "UsedSlots": "6", "RequestedSlots": "9",
			"TotalJobs": "7", "RunningJobs": "3", "WaitingJobs": "3", "ExecutionEnvironmentForeignKey": cpuNodes}},
		{"Share:ce:gpu", "GLUE2ComputingShare", figures{
			"MaxWallTime": "14400", "DefaultWallTime": "14400", "Preemption": "true",
			"MaxSlotsPerJob": "24", "MaxMainMemory": "52428", "FreeSlots": "24", "UsedSlots": "8", "RequestedSlots": "6",
			"RunningJobs": "1", "WaitingJobs": "2", "SuspendedJobs": "1", "ExecutionEnvironmentForeignKey": cpuNodes + " " + gpuNodes}},
		{"Share:ce:old%20a%7Cb+c", "GLUE2ComputingShare", figures{
			"MappingQueue": "old a|b+c", "ServingState": "draining", "FreeSlots": "0", "Preemption": "false",
			"MaxWallTime": "", "DefaultWallTime": "", "MaxMainMemory": "1677"}},
		{"Share:ce:empty", "GLUE2ComputingShare", figures{
			"ServingState": "closed", "TotalJobs": "0", "MaxSlotsPerJob": "", "ExecutionEnvironmentForeignKey": ""}},
		{"Policy:ce:batch", "GLUE2Policy", figures{"Rule": "vo:atlas vo:ops"}},
		{"Policy:ce:gpu", "GLUE2Policy", figures{"Rule": "fqan:/cms/Role=pilot"}},
		{cpuNodes, "GLUE2ExecutionEnvironment", figures{
			"Platform": "amd64", "OSName": "almalinux", "OSVersion": "9.4", "MainMemorySize": "67108", "LogicalCPUs": "16",
			"PhysicalCPUs": "2", "TotalInstances": "6", "UsedInstances": "1", "UnavailableInstances": "2"}},
		{gpuNodes, "GLUE2ExecutionEnvironment", figures{
			"Platform": "aarch64", "TotalInstances": "2", "UsedInstances": "1", "UnavailableInstances": "1"}},
		{gpuNodes, "GLUE2Entity", figures{"OtherInfo": "gres=gpu:a100:4"}},
	} {
		check(t, entries, test.id, test.prefix, test.want)
	}
	// The service, the manager, 2 kinds of node, 4 shares and 3 policies.
	if len(entries) != 11 {
		t.Errorf("got %d entries, want 11", len(entries))
	}
	for _, entry := range entries {
		if text := fmt.Sprint(entry.Draft()); strings.Contains(text, "staff") || strings.Contains(text, "alice") {
			t.Errorf("a hidden partition or a user is published: %s", text)
		}
	}
}

func TestForeignKeysNameEntriesOfTheRightClass(t *testing.T) {
	entries := provide(t, everyOption(t))
	classes := map[string][]string{}
	for _, entry := range entries {
		classes[idOf(entry)] = entry.Values("objectClass")
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		for _, field := range entry.Draft().Fields {
			link, isKey := strings.CutSuffix(field.Name, "ForeignKey")
			if !isKey || link == "GLUE2ServiceAdminDomain" {
				continue
			}
			seen[link] = true
			if !slices.ContainsFunc(classes[field.Value], func(class string) bool {
				return strings.HasSuffix(link, strings.TrimPrefix(class, "GLUE2"))
			}) {
				t.Errorf("%s: %s names %q, of classes %v", idOf(entry), field.Name, field.Value, classes[field.Value])
			}
		}
	}
	if len(seen) != 9 {
		t.Errorf("got the keys %v, want 9", seen)
	}
}

func TestDefaultsOnAnEmptyCluster(t *testing.T) {
	o := Options{BinDir: fakeSlurm(t, outputs{"partition": "No partitions in the system\n", "node": "No nodes in the system\n", "squeue": ""})}
	entries := provide(t, o)
	host, err := os.Hostname()
	must(t, err)
	want := "GLUE2ServiceID=urn:ogf:ComputingService:" + host + ":slurm,GLUE2GroupID=resource,o=glue"
	if got := entries[0].DN().String(); got != want || New(o).DN() != want {
		t.Errorf("the entry is %q and DN() is %q, want %q", got, New(o).DN(), want)
	}
	check(t, entries, ":slurm", "GLUE2", figures{
		"ServiceAdminDomainForeignKey": "aurora", "EntityValidity": "", "ComputingServiceTotalJobs": "0"})
}

func TestFailuresNameTheirCause(t *testing.T) {
	for _, test := range []struct{ program, script, want string }{
		{"scontrol", "echo hello", "scontrol show config: the output has no ClusterName"},
		{"scontrol", "echo 'Unable to contact slurm controller' >&2; exit 1", `it said "Unable to contact slurm controller"`},
		{"squeue", "echo 'RUNNING|1|batch'; exit 1", "squeue: the program failed"},
		{"squeue", "echo 'RUNNING|1|batch'; echo 'RUNNING|2K|batch'", `squeue: line 2: CPUs: "2K" is not a number`},
	} {
		dir := fakeSlurm(t, nil)
		writeScript(t, dir, test.program, test.script)
		err := New(Options{BinDir: dir}).Provide(t.Context(), directory.NewEdition(schema.New(), nil))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.script, err, test.want)
		}
	}
}

func TestOutputVariablesAreRemoved(t *testing.T) {
	for _, name := range []string{"SQUEUE_USERS", "SCONTROL_FUTURE", "SLURM_CLUSTERS", "SLURM_CONF"} {
		t.Setenv(name, "x")
	}
	dir := fakeSlurm(t, nil)
	writeScript(t, dir, "squeue", `env | sed -nE 's/^(SQUEUE_|SCONTROL_|SLURM_CLUSTERS).*/RUNNING|1|batch/p; s/^SLURM_CONF=.*/PENDING|1|batch/p'`)
	check(t, provide(t, Options{BinDir: dir}), ":batch", "GLUE2ComputingShare", figures{"RunningJobs": "0", "WaitingJobs": "1"})
}

func TestUnknownPartitionInOptionsIsReported(t *testing.T) {
	out := directory.NewEdition(schema.New(), nil)
	must(t, New(Options{BinDir: fakeSlurm(t, nil), PartitionVOs: map[string][]string{"bacth": {"ops"}}}).Provide(t.Context(), out))
	if findings, total := out.Findings(); total != 1 || !strings.Contains(findings[0].Cause, `"bacth"`) {
		t.Errorf("findings: %v", findings)
	}
}

func TestPrivateJobsAreNotMiscounted(t *testing.T) {
	for uid, trusted := range map[int]bool{0: true, 64030: true, 4030: false} {
		c := newCluster(uid)
		must(t, parseLines(strings.NewReader(fixture(t, "config")+"PrivateData = accounts,jobs"), c.parseSetting))
		out := directory.NewEdition(schema.New(), nil)
		New(Options{}).reportSetupFaults(c, out)
		_, findings := out.Findings()
		r := rendering{cluster: c}
		service, share := r.service().Value("GLUE2ComputingServiceTotalJobs"), r.share(&partition{}).Value("GLUE2ComputingShareUsedSlots")
		if (service != "") != trusted || (share != "") != trusted || (findings == 0) != trusted {
			t.Errorf("user %d: counts %q and %q, and %d findings", uid, service, share, findings)
		}
	}
}

func BenchmarkProvide(b *testing.B) {
	for _, nodes := range []int{1_000, 10_000} {
		b.Run(fmt.Sprintf("%d nodes, %d jobs", nodes, 20*nodes), func(b *testing.B) {
			var records strings.Builder
			for i := range nodes {
				fmt.Fprintf(&records, "NodeName=n%d Arch=x86_64 CPUAlloc=10 CPUEfctv=64 CPUTot=64 Gres=gpu:2(S:0-1) RealMemory=%d "+
					"AllocMem=4000 Sockets=2 State=MIXED ThreadsPerCore=1 %s\n", i, 64000*(1+i%8), strings.Repeat("Key=value ", 50))
			}
			p := New(Options{BinDir: fakeSlurm(b, outputs{
				"partition": strings.ReplaceAll(fixture(b, "partition"), "Nodes=c[", fmt.Sprintf("Nodes=n[0-%d],c[", nodes-1)),
				"node":      records.String(),
				"squeue":    strings.Repeat("RUNNING|1|batch\nPENDING|8|batch,gpu\n", 10*nodes),
			})})
			s := schema.New()
			b.ReportAllocs()
			for b.Loop() {
				must(b, p.Provide(b.Context(), directory.NewEdition(s, nil)))
			}
		})
	}
}
