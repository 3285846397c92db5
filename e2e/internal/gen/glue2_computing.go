package gen

import (
	"fmt"
	"slices"
)

const applicationsPerService = 40

// The ranges of a computing share's numbers, from which a scheduler's selectivity follows.
const (
	FreeSlotsLimit   = 1000
	WaitingJobsLimit = 500
)

// ComputingInterfaces lists the endpoints of every computing service.
func ComputingInterfaces() []string {
	return []string{"org.nordugrid.arcrest", "org.nordugrid.gridftpjob", "org.ogf.glue.emies"}
}

// WallTimes lists the limits that shares have, in seconds, all equally common.
func WallTimes() []int { return []int{3600, 21_600, 43_200, 86_400, 172_800, 345_600} }

func (g Grid) writeComputingService(w *writer, parent string, s Service) string {
	service := w.entity(parent, "GLUE2ServiceID", s.ID(), "GLUE2Service", "GLUE2ComputingService")
	w.text("GLUE2EntityName", s.Host())
	w.oneOf("GLUE2ServiceType", "org.nordugrid.arex", "org.opensciencegrid.htcondorce")
	w.text("GLUE2ServiceQualityLevel", "production")
	w.text("GLUE2ServiceCapability", "executionmanagement.jobexecution", "information.discovery.resource")
	w.text("GLUE2ServiceAdminDomainForeignKey", s.Site.Name())
	w.below("GLUE2ComputingServiceTotalJobs", 20_000)

	for _, name := range ComputingInterfaces() {
		writeEndpoint(w, service, s.ID(), "GLUE2ComputingEndpoint", s.Host(), name)
	}
	writeComputingManager(w, service, s)
	for number := range SharesPerService {
		g.writeComputingShare(w, service, s, number)
	}
	return service
}

func writeComputingManager(w *writer, service string, s Service) {
	id := urn("Manager", s.Host(), "lrms")
	manager := w.entity(service, "GLUE2ManagerID", id, "GLUE2Manager", "GLUE2ComputingManager")
	w.oneOf("GLUE2ManagerProductName", "slurm", "HTCondor", "torque", "SGE")
	w.text("GLUE2ManagerServiceForeignKey", s.ID())
	w.below("GLUE2ComputingManagerTotalSlots", 30_000)

	for number := range EnvironmentsPerService {
		w.entity(manager, "GLUE2ResourceID", s.EnvironmentID(number), "GLUE2Resource", "GLUE2ExecutionEnvironment")
		w.text("GLUE2ResourceManagerForeignKey", id)
		w.oneOf("GLUE2ExecutionEnvironmentPlatform", "amd64", "amd64", "aarch64")
		w.number("GLUE2ExecutionEnvironmentMainMemorySize", 16_384<<w.random.IntN(5))
		w.text("GLUE2ExecutionEnvironmentOSFamily", "linux")
		w.oneOf("GLUE2ExecutionEnvironmentOSName", "AlmaLinux", "CentOS", "debian")
		w.oneOf("GLUE2ExecutionEnvironmentConnectivityIn", "TRUE", "FALSE")
		w.text("GLUE2ExecutionEnvironmentConnectivityOut", "TRUE")
	}
	for number := range applicationsPerService {
		applicationID := urn("AppEnv", s.Host(), fmt.Sprintf("rte%02d", number))
		w.entity(manager, "GLUE2ApplicationEnvironmentID", applicationID, "GLUE2ApplicationEnvironment")
		w.text("GLUE2ApplicationEnvironmentAppName", fmt.Sprintf("APPS/HEP/SUITE-%03d", w.random.IntN(500)))
		w.text("GLUE2ApplicationEnvironmentAppVersion", fmt.Sprintf("%d.%d", w.random.IntN(20), w.random.IntN(10)))
		w.oneOf("GLUE2ApplicationEnvironmentState", "installedverified", "installednotverified")
		w.text("GLUE2ApplicationEnvironmentComputingManagerForeignKey", id)
	}
}

func (g Grid) writeComputingShare(w *writer, service string, s Service, number int) {
	const class = "GLUE2ComputingShare"
	id := s.ShareID(number)
	queue := fmt.Sprintf("queue%02d", number)
	share := w.entry(service, "GLUE2ShareID", id, "GLUE2Share", class)
	w.text("GLUE2EntityCreationTime", g.ShareTime())
	w.text("GLUE2EntityValidity", "600")
	w.text("GLUE2EntityName", queue)
	w.text("GLUE2ShareServiceForeignKey", s.ID())
	w.text("GLUE2ShareResourceForeignKey", s.EnvironmentID(number%EnvironmentsPerService))
	w.text(class+"MappingQueue", queue)
	w.oneOf(class+"ServingState", append(slices.Repeat([]string{"production"}, 9), "draining")...)
	w.oneOf(class+"SchedulingPolicy", "fairshare", "fifo")

	wallTimes := WallTimes()
	wallTime := wallTimes[w.random.IntN(len(wallTimes))]
	w.number(class+"MaxWallTime", wallTime)
	w.number(class+"DefaultWallTime", wallTime/2)
	w.number(class+"MaxCPUTime", wallTime*8)
	w.number(class+"MaxMainMemory", 2048<<w.random.IntN(5))
	w.number(class+"MaxSlotsPerJob", 1<<w.random.IntN(7))
	w.below(class+"MaxRunningJobs", 10_000)
	w.below(class+"MaxTotalJobs", 50_000)

	// A revision shifts the draws and makes no more of them, so later entries stay the same.
	state := func(limit int) int { return (w.random.IntN(limit) + 37*g.Revision) % limit }
	running, waiting := state(2000), state(WaitingJobsLimit)
	w.number(class+"RunningJobs", running)
	w.number(class+"WaitingJobs", waiting)
	w.number(class+"TotalJobs", running+waiting)
	w.number(class+"UsedSlots", running)
	w.number(class+"FreeSlots", state(FreeSlotsLimit))
	w.number(class+"EstimatedAverageWaitingTime", waiting*30)
	w.number(class+"EstimatedWorstWaitingTime", waiting*90)

	vo := VO(w.random.IntN(VOs))
	w.entity(share, "GLUE2PolicyID", urn("Policy", s.Host(), queue), "GLUE2Policy", "GLUE2MappingPolicy")
	w.text("GLUE2PolicyScheme", "basic")
	w.text("GLUE2PolicyRule", "VO:"+vo)
	w.text("GLUE2PolicyUserDomainForeignKey", vo)
	w.text("GLUE2MappingPolicyShareForeignKey", id)
}
