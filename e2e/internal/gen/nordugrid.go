package gen

import "fmt"

const queuesPerCluster = 2

func writeCluster(w *writer, site Site) {
	host := site.ClusterHost()
	cluster := w.entry(LocalBase, "nordugrid-cluster-name", host, "Mds", "nordugrid-cluster")
	w.text("nordugrid-cluster-aliasname", "Cluster of "+site.Name())
	w.text("nordugrid-cluster-contactstring", "gsiftp://"+host+":2811/jobs")
	w.text("nordugrid-cluster-support", "support@"+site.Domain())
	w.oneOf("nordugrid-cluster-lrms-type", "SLURM", "condor", "fork")
	w.oneOf("nordugrid-cluster-architecture", "x86_64", "aarch64")
	w.oneOf("nordugrid-cluster-homogeneity", "TRUE", "FALSE")
	w.below("nordugrid-cluster-totalcpus", 8000)
	w.below("nordugrid-cluster-usedcpus", 4000)
	w.text("nordugrid-cluster-runtimeenvironment", prefixed("APPS/", w.someVOs(8))...)
	w.validity()

	for number := range queuesPerCluster {
		name := fmt.Sprintf("Queue%d", number)
		queue := w.entry(cluster, "nordugrid-queue-name", name, "Mds", "nordugrid-queue")
		w.oneOf("nordugrid-queue-status", "active", "active", "inactive, grid-manager is down")
		w.below("nordugrid-queue-running", 2000)
		w.below("nordugrid-queue-gridqueued", WaitingJobsLimit)
		w.below("nordugrid-queue-maxwalltime", 5760)
		w.validity()

		jobs := w.entry(queue, "nordugrid-info-group-name", "jobs", "Mds", "nordugrid-info-group")
		w.validity()
		for job := number; job < JobsPerCluster; job += queuesPerCluster {
			writeJob(w, jobs, site, name, job)
		}
	}
}

func writeJob(w *writer, parent string, site Site, queue string, job int) {
	w.entry(parent, "nordugrid-job-globalid", site.JobID(job), "Mds", "nordugrid-job")
	w.text("nordugrid-job-globalowner", User(w.random.IntN(Users)))
	w.oneOf("nordugrid-job-status", "ACCEPTED", "INLRMS:Q", "INLRMS:R", "FINISHED", "FAILED")
	w.text("nordugrid-job-jobname", fmt.Sprintf("analysis (run %d)", w.random.IntN(1000)))
	w.text("nordugrid-job-execcluster", site.ClusterHost())
	w.text("nordugrid-job-execqueue", queue)
	w.text("nordugrid-job-submissiontime", fmt.Sprintf("202405%02d%02d0000Z", 1+w.random.IntN(5), w.random.IntN(24)))
	w.below("nordugrid-job-usedwalltime", 3000)
	w.below("nordugrid-job-usedmem", 4_000_000)
	w.validity()
}
