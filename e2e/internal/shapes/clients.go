package shapes

import (
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
)

const (
	clientTarget = 2

	glue = gen.GlueSuffix
	grid = gen.GridSuffix
	// ARC's tools spell the suffix with a capital.
	arcBase = "Mds-Vo-name=local,o=Grid"
)

// Clients lists what deployed grid clients send, over gen.Grid.Mixed. The odd spellings are theirs.
func Clients() []Shape {
	all := slices.Concat(dirac(), ginfo(), lcgInfosites(), lcgInfo(), arc(), probes(), aggregators())
	for i := range all {
		all[i].Target = clientTarget
	}
	return all
}

func dirac() []Shape {
	const shares = "(&(objectClass=GLUE2Share)(|{terms}))"
	return []Shape{
		subtree("DIRAC policies", glue,
			"(&(objectClass=GLUE2Policy)(|(GLUE2PolicyRule=VO:{vo})(GLUE2PolicyRule=vo:{vo})))"),
		subtree("DIRAC shares", glue, shares).repeating(200, "(GLUE2ShareID={share})"),
		subtree("DIRAC shares, empty OR", glue, shares),
		subtree("DIRAC environments", glue, "(&(objectClass=GLUE2ExecutionEnvironment)(|{terms}))").
			repeating(1000, "(GLUE2ResourceID={environment})"),
		subtree("DIRAC occupancy", gen.LocalBase,
			"(&(GlueSAAccessControlBaseRule=VO:{vo})(GlueChunkKey=GlueSEUniqueID={se}))",
			"GlueSATotalOnlineSize", "GlueSAFreeOnlineSize"),
	}
}

func ginfo() []Shape {
	return []Shape{
		subtree("ginfo endpoints", glue, "(&(objectClass=GLUE2Endpoint))"),
		subtree("ginfo endpoints of an interface", glue,
			"(&(objectClass=GLUE2Endpoint)(GLUE2EndpointInterfaceName={interface}))"),
		subtree("ginfo services", glue, "(objectClass=GLUE2Service)"),
		subtree("ginfo sites", glue, "(&(objectClass=GLUE2AdminDomain))"),
		subtree("ginfo storage", glue, "(&(objectClass=GLUE2Service)"+
			anyOf("GLUE2ServiceType", "Storage DPM SRM STaaS org.dcache.storage")+")"),
		subtree("ginfo VO", glue, "(&(objectClass=GLUE2AccessPolicy)(GLUE2PolicyRule=VO:{vo}))"),
	}
}

func lcgInfosites() []Shape {
	return []Shape{
		subtree("lcg-infosites CEs", grid, "(&(ObjectClass=GlueCE)(GlueCEAccessControlBaseRule=VO*:{vo}))"),
		subtree("lcg-infosites subclusters of a site", "mds-vo-name={site},mds-vo-name=local,o=grid",
			"(ObjectClass=GlueSubCluster)"),
		subtree("lcg-infosites VO views", grid, "(&(ObjectClass=GlueVOView)(GlueCEAccessControlBaseRule=VO*:{vo}))"),
		subtree("lcg-infosites SE protocols", grid,
			"(|(&(ObjectClass=GlueSEAccessProtocol)"+anyOf("GlueSEAccessProtocolType", "gsiftp xroot*")+")"+
				"(&(ObjectClass=GlueSEControlProtocol)"+anyOf("GlueSEControlProtocolType", "SRM* xroot*")+"))",
			"GlueChunkKey", "GlueSEAccessProtocolType", "GlueSEControlProtocolType"),
		subtree("lcg-infosites SE areas", grid,
			"(&(ObjectClass=GlueSA)"+anyOf("GlueSAAccessControlBaseRule", "VO*:{vo} {vo}")+")"),
		subtree("lcg-infosites site BDIIs", grid, "(&(objectClass=GlueService)(GlueServiceType=bdii_site))"),
		subtree("lcg-infosites services of a VO", grid, "(&(objectClass=GlueService)(GlueServiceType={service type})"+
			"(|(GlueServiceAccessControlBaseRule=VO*:{vo})(GlueServiceAccessControlRule={vo})))"),
		subtree("lcg-infosites close SEs", grid, "(objectClass=GlueCESEBindGroup)"),
		subtree("lcg-infosites sites", grid, "(objectClass=GlueSite)"),
		subtree("lcg-infosites clusters", grid, "(ObjectClass=GlueCluster)"),
		subtree("lcg-infosites SEs", grid, "(ObjectClass=GlueSE)"),
		subtree("lcg-infosites VO paths", grid,
			"(&(ObjectClass=GlueVOInfo)(GlueVOInfoAccessControlBaseRule=VO*:{vo}))"),
	}
}

func lcgInfo() []Shape {
	return []Shape{
		subtree("lcg-info CEs", grid,
			"(&(&(objectclass=GlueCE)(GlueCEStateFreeCPUs>=10)(GlueCEAccessControlBaseRule=VO:{vo}))"+
				"(|(GlueCEAccessControlBaseRule=VO:{vo})(GlueSAAccessControlBaseRule=VO:{vo})"+
				"(GlueVOInfoAccessControlBaseRule=VO:{vo})(GlueServiceAccessControlBaseRule=VO:{vo})"+
				"(GlueServiceAccessControlRule=VO:{vo})))"),
		subtree("lcg-info VO views", grid, "(&(objectclass=GlueVOView)(GlueCEAccessControlBaseRule=VO:{vo}))"),
		subtree("lcg-info subclusters", grid, "(&(objectclass=GlueSubCluster))"),
		subtree("lcg-info one cluster", grid, "(&(objectclass=GlueCluster)(GlueClusterUniqueID={ce}))"),
		subtree("gfal2 SRM lookup", grid,
			"(|(GlueSEUniqueID=*{se}*)(&(GlueServiceType=srm*)(GlueServiceEndpoint=*://{se}*)))",
			"GlueServiceVersion", "GlueServiceEndpoint", "GlueServiceType"),
	}
}

func arc() []Shape {
	clustersAndQueues := anyOf("objectclass", "nordugrid-cluster nordugrid-queue")
	monitored := strings.Fields(`dn nordugrid-cluster-name nordugrid-cluster-aliasname nordugrid-cluster-totalcpus
		nordugrid-cluster-usedcpus nordugrid-cluster-totaljobs nordugrid-queue-status nordugrid-queue-running
		nordugrid-queue-gridqueued nordugrid-queue-localqueued GLUE2EntityName GLUE2LocationCountry GLUE2ContactDetail
		GLUE2ComputingManagerTotalSlots GLUE2ComputingShareRunningJobs GLUE2ComputingShareWaitingJobs`)
	return []Shape{
		subtree("arcinfo NorduGrid", arcBase, clustersAndQueues),
		subtree("arcinfo GLUE 2", glue,
			"(&(!(GLUE2GroupID=ComputingActivities))(!(ObjectClass=GLUE2ComputingActivity)))"),
		read("arcinfo index", gen.IndexBase, everything),
		subtree("arcinfo one cluster", "{cluster DN}", clustersAndQueues),
		subtree("arcsync jobs of a user", arcBase, "(|(nordugrid-job-globalowner={user})"+
			"(nordugrid-job-globalowner="+strings.Repeat("5e", 64)+")(objectClass=nordugrid-cluster))"),
		subtree("arcstat jobs", arcBase, "(|{terms})").repeating(1000, "(nordugrid-job-globalid={job})"),
		read("ARC monitor index walk", strings.ToLower(gen.IndexBase), "(objectclass=mds*)"),
		subtree("ARC monitor NorduGrid", strings.ToLower(arcBase), clustersAndQueues, monitored...),
		subtree("ARC monitor GLUE 2", glue, anyOf("objectclass",
			"GLUE2ComputingService GLUE2ComputingShare GLUE2manager GLUE2location GLUE2contact GLUE2admindomain"),
			monitored...),
	}
}

func probes() []Shape {
	const ofSE = "(GlueChunkKey=GlueSEUniqueID={se})"
	return []Shape{
		subtree("EGI service count", grid, "(objectClass=GlueService)", "modifyTimestamp"),
		subtree("EGI site count", grid, "(objectClass=GlueSite)", "modifyTimestamp"),
		subtree("EGI freshness", gen.InfosysSuffix, anyOf("objectClass", "UpdateStats InfoSystemStats"),
			"modifyTimestamp"),
		subtree("EGI SRM probe", grid,
			"(|(&"+ofSE+anyOf("GlueSAAccessControlBaseRule", "{vo} VO:{vo}")+")"+
				"(&"+ofSE+anyOf("GlueVOInfoAccessControlBaseRule", "{vo} VO:{vo}")+")"+
				"(&(GlueServiceUniqueID=*://{se}*)(GlueServiceVersion=2.*)(GlueServiceType=srm*)))",
			"GlueServiceEndpoint", "GlueSAPath", "GlueVOInfoPath"),
		subtree("EGI glue-validator", "{site DN}", everything),
		subtree("ARGO SRM endpoints", grid, "(&(objectClass=GlueService)"+anyOf("GlueServiceType", "srm_v1 srm")+")",
			"GlueServiceEndpoint"),
		subtree("ARGO SE paths", grid, "(objectClass=GlueSATop)", "GlueVOInfoAccessControlBaseRule", "GlueVOInfoPath"),
	}
}

func aggregators() []Shape {
	withoutBulk := "(!" + anyOf("objectClass", "GLUE2ApplicationEnvironment GLUE2Activity") + ")"
	return []Shape{
		subtree("BDII GLUE 1 pull", strings.ToLower(gen.ResourceBase),
			anyOf("objectClass", "GlueTop MDS GlueClusterTop GlueCETop GlueGeneralTop GlueSETop GlueSATop")),
		subtree("site BDII GLUE 2 pull", gen.Glue2ResourceBase, withoutBulk),
		subtree("top BDII GLUE 2 pull", "GLUE2DomainId={site-level site},o=glue", withoutBulk),
	}
}

// anyOf is an OR of one attribute over values that spaces separate.
func anyOf(attr, values string) string {
	return "(|(" + attr + "=" + strings.Join(strings.Fields(values), ")("+attr+"=") + "))"
}
