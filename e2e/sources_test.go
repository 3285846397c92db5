package e2e

import (
	"net"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
)

func TestMDS2Configuration(t *testing.T) {
	t.Parallel()
	const host = "Mds-Host-hn=node.example.org"
	index := harness.Serve(t, "--giis", siteSuffix)
	addr, err := server.FreeAddr()
	harness.Check(t, err)
	_, port, err := net.SplitHostPort(addr)
	harness.Check(t, err)

	f := newFolder(t)
	f.write("describe", "#!/bin/sh\nprintf 'dn: %s\\nobjectClass: MdsHost\\nMds-Cpu-Total-count: %s\\n' \"$2\" \"$4\"\n")
	providers := f.write("grid-info-resource-ldif.conf", "# This host\n"+record(host+", Mds-Vo-name=local, o=grid",
		"objectclass: GlobusTop", "objectclass: GlobusActiveObject", "type: exec", "path: "+f.dir, "base: describe",
		"args: -dn "+host+","+localSuffix+" -cpus 12", "cachetime: 60", "timelimit: 20", "sizelimit: 1"))
	register := f.write("grid-info-resource-register.conf", record("Mds-Vo-Op-name=register, "+siteSuffix,
		"regtype: mdsreg2", "reghn: 127.0.0.1", "regport: "+index.Port(), "regperiod: 1",
		"type: ldap", "hn: 127.0.0.1", "port: "+port, "rootdn: "+localSuffix, "ttl: 60", "timeout: 20", "mode: cachedump", "cachettl: 30"))
	gris, err := server.Command{
		Argv: []string{harness.Binary(t), "serve", "--listen", addr, "--data", f.path("data"), "--mds-providers", providers, "--mds-register", register},
		Addr: addr, Log: f.path("log"),
	}.Start()
	harness.Check(t, err)
	t.Cleanup(gris.Kill)
	awaitValues(t, index, host+","+siteSuffix, "Mds-Cpu-Total-count", "12")
}

func TestSlurmIsServedWhereASiteBDIIPulls(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("bin/scontrol", `#!/bin/sh
case "$*" in
*config) printf 'ClusterName = boreal\nPrivateData = none\nSLURM_VERSION = 23.11.1\n' ;;
*partition) echo 'PartitionName=day AllowGroups=ALL AllowAccounts=ALL Default=YES DefaultTime=NONE Hidden=NO MaxNodes=UNLIMITED MaxTime=1-00:00:00 MaxCPUsPerNode=UNLIMITED Nodes=n1 PreemptMode=OFF State=UP MaxMemPerNode=UNLIMITED' ;;
*node) echo 'NodeName=n1 Arch=x86_64 CoresPerSocket=4 CPUAlloc=3 CPUEfctv=8 CPUTot=8 Gres=(null) OS=Linux RealMemory=16000 AllocMem=0 Sockets=2 Boards=1 State=MIXED ThreadsPerCore=1' ;;
esac
`)
	f.prints("bin/squeue", "RUNNING|3|day\nPENDING|1|day\nPENDING|1|day\n")
	s := harness.Serve(t, "--slurm", "--config", f.write("config.yaml", "slurm:\n  bin-dir: "+f.path("bin")+"\n"))
	share := mustFind(t, s, resourceGroup, "(objectClass=GLUE2ComputingShare)")[0]
	for name, want := range map[string]string{"MappingQueue": "day", "RunningJobs": "1", "WaitingJobs": "2", "FreeSlots": "5"} {
		if got := share.Value("GLUE2ComputingShare" + name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
