package gen

import "fmt"

const queuesPerCE = VOsPerSite / 2

// Glue1ServiceTypes lists the services that every site runs beside its SRM.
func Glue1ServiceTypes() []string { return []string{"bdii_site", "org.glite.voms", "MyProxy"} }

// glue1 starts an entry with the auxiliary classes that GLUE 1.3 providers add to all.
func (w *writer) glue1(parent, attr, id string, classes ...string) string {
	dn := w.entry(parent, attr, id, append(classes, "GlueKey", "GlueSchemaVersion")...)
	w.number("GlueSchemaVersionMajor", 1)
	w.number("GlueSchemaVersionMinor", 3)
	return dn
}

func writeGlue1Site(w *writer, base string, site Site) {
	vos := make([]string, VOsPerSite)
	for i := range vos {
		vos[i] = site.VO(i)
	}
	w.glue1(base, "GlueSiteUniqueID", site.Name(), "GlueTop", "GlueSite")
	w.text("GlueSiteName", site.Name())
	w.text("GlueSiteDescription", "Computing centre "+site.Name())
	w.oneOf("GlueSiteLocation", "Lund, Sweden", "Bari, Italy", "Lyon, France")
	w.text("GlueSiteOtherInfo", "GRID=EGI", "GRID=WLCG")

	for number := range ServicesPerSite {
		s := Service{site, number}
		writeGlue1Cluster(w, base, s)
		for queue := range queuesPerCE {
			writeGlue1Queue(w, base, s, queue, vos[2*queue:2*queue+2])
		}
	}
	writeGlue1Storage(w, base, site, vos)
	writeGlue1Service(w, base, "httpg://"+site.StorageHost()+":8446/srm/managerv2", "SRM", vos)
	for _, kind := range Glue1ServiceTypes() {
		writeGlue1Service(w, base, "https://services."+site.Domain()+"/"+kind, kind, vos)
	}
}

func writeGlue1Cluster(w *writer, base string, s Service) {
	cluster := w.glue1(base, "GlueClusterUniqueID", s.Host(), "GlueClusterTop", "GlueCluster")
	w.text("GlueClusterName", s.Host())
	w.text("GlueForeignKey", "GlueSiteUniqueID="+s.Site.Name())

	w.glue1(cluster, "GlueSubClusterUniqueID", s.Host(), "GlueClusterTop", "GlueSubCluster", "GlueHostMainMemory")
	w.text("GlueChunkKey", "GlueClusterUniqueID="+s.Host())
	w.below("GlueSubClusterLogicalCPUs", 8000)
	w.number("GlueHostMainMemoryRAMSize", 16_384<<w.random.IntN(5))
	w.oneOf("GlueHostOperatingSystemName", "AlmaLinux", "CentOS", "ScientificSL")
	w.oneOf("GlueHostNetworkAdapterInboundIP", "TRUE", "FALSE")
	w.text("GlueHostApplicationSoftwareRunTimeEnvironment", prefixed("VO-", w.someVOs(12))...)
}

func writeGlue1Queue(w *writer, base string, s Service, queue int, vos []string) {
	id := fmt.Sprintf("%s:2811/nordugrid-SLURM-queue%02d", s.Host(), queue)
	ce := w.glue1(base, "GlueCEUniqueID", id, "GlueCETop", "GlueCE", "GlueCEAccessControlBase", "GlueCEState")
	w.text("GlueCEInfoHostName", s.Host())
	w.oneOf("GlueCEInfoLRMSType", "slurm", "condor", "pbs")
	w.oneOf("GlueCEStateStatus", "Production", "Production", "Production", "Draining")
	w.below("GlueCEInfoTotalCPUs", 8000)
	w.below("GlueCEPolicyMaxWallClockTime", 5760)
	writeGlue1State(w)
	w.text("GlueCEAccessControlBaseRule", prefixed("VO:", vos)...)
	w.text("GlueForeignKey", "GlueClusterUniqueID="+s.Host())

	for _, vo := range vos {
		w.glue1(ce, "GlueVOViewLocalID", vo, "GlueCETop", "GlueVOView", "GlueCEState")
		w.text("GlueCEAccessControlBaseRule", "VO:"+vo)
		w.text("GlueChunkKey", "GlueCEUniqueID="+id)
		writeGlue1State(w)
	}

	group := w.glue1(base, "GlueCESEBindGroupCEUniqueID", id, "GlueGeneralTop", "GlueCESEBindGroup")
	w.text("GlueCESEBindGroupSEUniqueID", s.Site.StorageHost())
	w.glue1(group, "GlueCESEBindSEUniqueID", s.Site.StorageHost(), "GlueGeneralTop", "GlueCESEBind")
	w.text("GlueCESEBindCEUniqueID", id)
}

func writeGlue1State(w *writer) {
	w.below("GlueCEStateFreeCPUs", 100)
	w.below("GlueCEStateRunningJobs", 2000)
	w.below("GlueCEStateWaitingJobs", WaitingJobsLimit)
	w.below("GlueCEStateEstimatedResponseTime", 100_000)
}

func writeGlue1Storage(w *writer, base string, site Site, vos []string) {
	host := site.StorageHost()
	chunk := "GlueSEUniqueID=" + host
	se := w.glue1(base, "GlueSEUniqueID", host, "GlueSETop", "GlueSE")
	w.oneOf("GlueSEImplementationName", "dCache", "DPM", "StoRM")
	w.below("GlueSESizeTotal", 5_000_000)
	w.text("GlueForeignKey", "GlueSiteUniqueID="+site.Name())

	for _, protocol := range []string{"gsiftp", "xroot", "https"} {
		w.glue1(se, "GlueSEAccessProtocolLocalID", protocol, "GlueSETop", "GlueSEAccessProtocol")
		w.text("GlueSEAccessProtocolType", protocol)
		w.text("GlueChunkKey", chunk)
	}
	w.glue1(se, "GlueSEControlProtocolLocalID", "srmv2", "GlueSETop", "GlueSEControlProtocol")
	w.text("GlueSEControlProtocolType", "SRM")
	w.text("GlueChunkKey", chunk)

	for _, vo := range vos {
		area := w.glue1(se, "GlueSALocalID", vo+":online", "GlueSATop", "GlueSA")
		w.text("GlueSAPath", "/data/"+vo)
		w.below("GlueSATotalOnlineSize", 500_000)
		w.below("GlueSAFreeOnlineSize", 100_000)
		w.text("GlueSAAccessControlBaseRule", vo, "VO:"+vo)
		w.text("GlueChunkKey", chunk)

		w.glue1(area, "GlueVOInfoLocalID", vo, "GlueSATop", "GlueVOInfo")
		w.text("GlueVOInfoPath", "/data/"+vo)
		w.text("GlueVOInfoAccessControlBaseRule", "VO:"+vo)
		w.text("GlueChunkKey", chunk, "GlueSALocalID="+vo+":online")
	}
}

func writeGlue1Service(w *writer, base, url, kind string, vos []string) {
	w.glue1(base, "GlueServiceUniqueID", url, "GlueTop", "GlueService")
	w.text("GlueServiceType", kind)
	w.text("GlueServiceEndpoint", url)
	w.oneOf("GlueServiceVersion", "2.2.0", "2.2.0", "1.1.0")
	w.oneOf("GlueServiceStatus", "OK", "OK", "Warning")
	w.text("GlueServiceAccessControlRule", vos...)
	w.text("GlueServiceAccessControlBaseRule", prefixed("VO:", vos)...)
}
