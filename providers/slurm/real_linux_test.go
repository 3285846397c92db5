package slurm

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const slurmConf = `ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[3]d
SlurmdPort=%[4]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
DefMemPerCPU=100
MaxMemPerCPU=250
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=4096
PartitionName=main Nodes=n1 Default=YES MaxTime=1-12 DefaultTime=30
PartitionName=big Nodes=n1 MaxMemPerNode=3000 MaxCPUsPerNode=6
PartitionName=later Nodes=n1 State=DOWN
PartitionName=secret Nodes=n1 Hidden=YES
`

// startSlurm runs a private one-node cluster, and points SLURM_CONF at it.
func startSlurm(t *testing.T) (dir string) {
	needFiles(t, "slurmctld slurmd slurm-client munge libnss-wrapper", "/usr/sbin/slurmctld", "/usr/sbin/slurmd",
		"/usr/bin/sinfo", "/usr/sbin/munged", "/usr/lib/*/libnss_wrapper.so")
	me, err := user.Current()
	must(t, err)
	dir = socketDir(t)
	ports := freePorts(t, 2)
	conf := filepath.Join(dir, "slurm.conf")
	must(t, os.WriteFile(conf, fmt.Appendf(nil, slurmConf, dir, me.Username, ports[0], ports[1]), 0o600))
	must(t, os.WriteFile(dir+"/key", []byte(rand.Text()+rand.Text()), 0o600))
	t.Setenv("SLURM_CONF", conf)
	t.Chdir(dir)
	t.Cleanup(func() { killStragglers(t, dir) })

	// --force accepts a socket in a folder that other users cannot enter.
	startDaemon(t, nil, "/usr/sbin/munged", "--foreground", "--force", "--origin=127.0.0.1", "--socket="+dir+"/munge",
		"--key-file="+dir+"/key", "--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/seed")
	waitFor(t, "munged", func() bool { return exec.Command("/usr/bin/munge", "-n", "-S", dir+"/munge").Run() == nil })

	// Slurm binds either every address or that of the computer's name, so the
	// daemons are told that the name is localhost.
	asLocalhost := []string{"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME=localhost"}
	startDaemon(t, asLocalhost, "/usr/sbin/slurmctld", "-D", "-i")
	waitForLoopbackListener(t, ports[0])
	startDaemon(t, asLocalhost, "/usr/sbin/slurmd", "-D", "-N", "n1")
	waitForLoopbackListener(t, ports[1])
	waitFor(t, "the node", func() bool { return run(t, "sinfo", "-h", "-p", "main", "-o", "%T") == "idle" })
	return dir
}

func waitForLoopbackListener(t *testing.T, port int) {
	t.Helper()
	waitFor(t, fmt.Sprintf("a listener on 127.0.0.1:%d", port), func() bool {
		sockets, err := os.ReadFile("/proc/net/tcp")
		must(t, err)
		return bytes.Contains(sockets, fmt.Appendf(nil, " 0100007F:%04X 00000000:0000 0A ", port))
	})
}

// killStragglers ends the helpers and jobs that the daemons have detached. They
// are known by working in dir, which is private to this test.
func killStragglers(t *testing.T, dir string) {
	waitFor(t, "Slurm's processes to end", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		found := false
		for _, process := range processes {
			pid, err := strconv.Atoi(filepath.Base(process))
			must(t, err)
			if folder, _ := os.Readlink(process + "/cwd"); pid != os.Getpid() && strings.HasPrefix(folder+"/", dir+"/") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				found = true
			}
		}
		return !found
	})
}

func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.Command("/usr/bin/"+program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v: %s", program, arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestRealSlurm(t *testing.T) {
	dir := startSlurm(t)
	submit := func(arguments ...string) {
		run(t, "sbatch", append(arguments, "--chdir", dir, "--job-name", "private\nRUNNING|99|main",
			"--wrap", "touch started.$SLURM_JOB_ID; exec sleep 120")...)
	}
	submit("--cpus-per-task=2")
	submit("--array=1-9:2%1") // Of five tasks, one runs.
	submit("--hold", "--partition=main,big,secret,main", "--cpus-per-task=3")
	submit("--partition=later")
	submit("--hold", "--partition=secret")
	waitFor(t, "two jobs to start", func() bool {
		started, _ := filepath.Glob(dir + "/started.*")
		return len(started) == 2
	})
	t.Setenv("SQUEUE_USERS", "nobody")
	t.Setenv("SQUEUE_PRIORITY", "1")

	const share, environment = "GLUE2ComputingShare", "GLUE2ExecutionEnvironment"
	options := Options{Hostname: "ce", BinDir: "/usr/bin"}
	entries := provide(t, options)
	check(t, entries, "Service:ce:slurm", "GLUE2", figures{"EntityName": "trial",
		"ComputingServiceRunningJobs": "2", "ComputingServiceWaitingJobs": "6", "ComputingServiceTotalJobs": "8"})
	check(t, entries, "Manager:ce:slurm", "GLUE2ComputingManager", figures{"TotalLogicalCPUs": "8", "TotalSlots": "8"})
	check(t, entries, ":main", share, figures{"ServingState": "production", "MaxWallTime": "129600", "DefaultWallTime": "1800",
		"MaxMainMemory": "2097", "RunningJobs": "2", "WaitingJobs": "5", "UsedSlots": "3", "RequestedSlots": "7", "FreeSlots": "5"})
	check(t, entries, ":big", share, figures{"MaxWallTime": "", "MaxMainMemory": "3145", "MaxSlotsPerJob": "6",
		"RunningJobs": "0", "WaitingJobs": "1", "FreeSlots": "5"})
	check(t, entries, ":later", share, figures{"ServingState": "queueing", "WaitingJobs": "1", "FreeSlots": "0"})
	check(t, entries, ":8cpu-2socket-4096mib", environment, figures{"MainMemorySize": "4294", "TotalInstances": "1", "UnavailableInstances": "0"})
	for _, entry := range entries {
		for _, unwanted := range []string{"secret", "private", "UNDEFINEDVALUE"} {
			if text := fmt.Sprint(entry.Draft()); strings.Contains(text, unwanted) {
				t.Errorf("%q is published: %s", unwanted, text)
			}
		}
	}

	run(t, "scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=fan State=IDLE CPUAlloc=0\nNodeName=n1", "Comment=see\nNodeName=n2 too")
	entries = provide(t, options)
	check(t, entries, ":main", share, figures{"FreeSlots": "0", "RunningJobs": "2", "UsedSlots": "3"})
	check(t, entries, "Manager:ce:slurm", "GLUE2ComputingManager", figures{"TotalLogicalCPUs": "8", "TotalSlots": "3"})
	check(t, entries, ":8cpu-2socket-4096mib", environment, figures{"TotalInstances": "1", "UnavailableInstances": "1"})
}
