package slurm

import (
	"strings"
	"testing"
	"time"
)

func TestSeconds(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "90": 5400, "90:30": 5430, "02:03:04": 7384, "1-2": 93600, "1-2:03": 93780,
		"1-02:03:04": 93784, "400-00:00:00": 34560000, "UNLIMITED": unlimited, "infinite": unlimited,
	} {
		var v values
		if got := v.seconds("MaxTime", text); got != want || v.err != nil {
			t.Errorf("%q: got %d, %v, want %d", text, got, v.err, want)
		}
	}
	for _, text := range []string{"", "INVALID", "-5", "1-", "1:2:3:4", "1-2-3", "1h", "99999999999"} {
		var v values
		if got := v.seconds("MaxTime", text); v.err == nil {
			t.Errorf("%q: got %d, want an error", text, got)
		}
	}
}

func TestHosts(t *testing.T) {
	// An empty string wants an error.
	for text, want := range map[string]string{
		"a": "a", "a,b": "a b", "n[9-11]": "n9 n10 n11", "n[08-10,003],x": "n08 n09 n10 n003 x",
		"r[1-2]n[5,7]-ib": "r1n5-ib r2n5-ib r1n7-ib r2n7-ib",
		"n[1-2":           "", "n[]": "", "n[2-1]": "", "n[a]": "", "n[1-2000]x[1-2000]": "",
	} {
		var v values
		if got := strings.Join(v.hosts("Nodes", text), " "); got != want || (v.err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v, want %q", text, got, v.err, want)
		}
	}
}

func TestAvailability(t *testing.T) {
	for want, states := range map[availability]string{
		open:     "idle mixed allocated+completing idle+cloud+powered_down IDLE+DYNAMIC_NORM",
		setAside: "idle+reserved mixed+planned",
		unavailable: "down unknown future idle+drain mixed+fail idle+not_responding idle+maintenance+reserved " +
			"idle+invalid_reg mixed+reboot_requested idle+powering_down idle+novel",
	} {
		for state := range strings.FieldsSeq(states) {
			if got := availabilityOf(state); got != want {
				t.Errorf("%s: got %d, want %d", state, got, want)
			}
		}
	}
}

func TestPlatformIsUndefinedUnlessNodesAgree(t *testing.T) {
	for _, reported := range []map[string]struct{}{nil, {"x86_64": {}, "aarch64": {}}} {
		if got := platformOf(&nodeKind{architectures: reported}); got != "UNDEFINEDVALUE" {
			t.Errorf("%v: got %q", reported, got)
		}
	}
}

type parser = func(*cluster, string) error

func TestMalformedLinesAreRefused(t *testing.T) {
	for _, test := range []struct {
		parse      parser
		line, want string
	}{
		{(*cluster).parseSetting, "MaxMemPerNode = 4G", "MaxMemPerNode"},
		{(*cluster).parsePartition, "{", "not a partition"},
		{(*cluster).parsePartition, "PartitionName=p AllowGroups=ALL State=UP", "MaxTime"},
		{(*cluster).parseNode, "NodeName=c1 CPUTot=many", "node c1: CPUTot"},
		{(*cluster).parseNode, fixture(t, "node") + "NodeName=c1 in a comment", "twice"},
		{(*cluster).parseJob, "RUNNING|1", "not a job"},
		{(*cluster).parseJob, "RUNNING|-1|batch", "CPUs"},
	} {
		if err := parseInto(samplePartitions(t), test.parse, test.line); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want an error about %s", test.line, err, test.want)
		}
	}
}

func parseInto(c *cluster, parse parser, output string) error {
	return parseLines(strings.NewReader(output), func(line string) error { return parse(c, line) })
}

func samplePartitions(t *testing.T) *cluster {
	t.Helper()
	c := newCluster(0)
	must(t, parseInto(c, (*cluster).parsePartition, fixture(t, "partition")))
	return c
}

// fuzzParser checks that whatever a parser accepts gives distinct entries and
// no negative figure.
func fuzzParser(f *testing.F, seed string, parse parser) {
	f.Add(fixture(f, seed))
	f.Fuzz(func(t *testing.T, output string) {
		c := samplePartitions(t)
		if parseInto(c, parse, output) != nil {
			return
		}
		r := rendering{cluster: c, created: time.Now()}
		seen := map[string]bool{}
		for _, e := range r.entities() {
			if seen[e.DN] {
				t.Errorf("two entries are named %s", e.DN)
			}
			seen[e.DN] = true
			for _, field := range e.Fields {
				isText := strings.HasSuffix(field.Name, "Name") || strings.HasSuffix(field.Name, "Version") ||
					strings.HasSuffix(field.Name, "Queue") || strings.HasSuffix(field.Name, "Key")
				if !isText && strings.HasPrefix(field.Value, "-") {
					t.Errorf("%s: %s is %s", e.DN, field.Name, field.Value)
				}
			}
		}
	})
}

func FuzzSetting(f *testing.F)   { fuzzParser(f, "config", (*cluster).parseSetting) }
func FuzzPartition(f *testing.F) { fuzzParser(f, "partition", (*cluster).parsePartition) }
func FuzzNode(f *testing.F)      { fuzzParser(f, "node", (*cluster).parseNode) }
func FuzzJob(f *testing.F)       { fuzzParser(f, "squeue", (*cluster).parseJob) }
