package gen

import "fmt"

const (
	creationTime     = "2024-05-06T10:00:00Z"
	storageShares    = 48
	activitiesOfSite = 30
)

func (g Grid) writeGlue2(w *writer) {
	w.entry("", "o", "glue", "organization")
	w.entry(GlueSuffix, "GLUE2GroupID", "grid", "GLUE2Group")
	for site := range Site(g.Sites) {
		g.writeDomain(w, Glue2TopBase, site)
	}
}

// writeLowerGlue2 adds the trees that a top BDII pulls from a site, and a site from a resource.
func (g Grid) writeLowerGlue2(w *writer) {
	g.writeDomain(w, GlueSuffix, g.SiteLevel())

	site := g.resourceLevel()
	w.reseed(g, site)
	resources := w.entry(GlueSuffix, "GLUE2GroupID", "resource", "GLUE2Group")
	service := g.writeComputingService(w, resources, Service{Site: site})
	activities := w.entry(service, "GLUE2GroupID", "ComputingActivities", "GLUE2Group")
	for job := range activitiesOfSite {
		id := urn("ComputingActivity", site.ClusterHost(), fmt.Sprintf("job%04d", job))
		w.entity(activities, "GLUE2ActivityID", id, "GLUE2Activity", "GLUE2ComputingActivity")
		w.oneOf("GLUE2ComputingActivityState", "emies:accepted", "emies:processing-running", "emies:terminal")
		w.text("GLUE2ComputingActivityOwner", User(w.random.IntN(Users)))
		w.number("GLUE2ComputingActivityExitCode", w.random.IntN(5)-2)
	}
}

// entity starts an entry with what every GLUE 2 entity has.
func (w *writer) entity(parent, attr, id string, classes ...string) string {
	dn := w.entry(parent, attr, id, classes...)
	w.text("GLUE2EntityCreationTime", creationTime)
	w.text("GLUE2EntityValidity", "3600")
	return dn
}

func (g Grid) writeDomain(w *writer, parent string, site Site) {
	w.reseed(g, site)
	domain := w.entity(parent, "GLUE2DomainID", site.Name(), "GLUE2Domain", "GLUE2AdminDomain")
	w.text("GLUE2DomainDescription", "Computing centre "+site.Name())
	w.text("GLUE2DomainWWW", "https://www."+site.Domain())
	w.text("GLUE2EntityOtherInfo", "GRID=EGI", "GRID=WLCG")

	w.entity(domain, "GLUE2LocationID", urn("Location", site.Domain(), "main"), "GLUE2Location")
	w.oneOf("GLUE2LocationCountry", "Sweden", "Italy", "France", "Japan", "Brazil", "Canada")
	w.text("GLUE2LocationLatitude", fmt.Sprintf("%.3f", w.random.Float64()*120-60))
	w.text("GLUE2LocationDomainForeignKey", site.Name())

	w.entity(domain, "GLUE2ContactID", urn("Contact", site.Domain(), "support"), "GLUE2Contact")
	w.text("GLUE2ContactDetail", "mailto:support@"+site.Domain())
	w.oneOf("GLUE2ContactType", "usersupport", "sysadmin", "security")
	w.text("GLUE2ContactDomainForeignKey", site.Name())

	resources := w.entry(domain, "GLUE2GroupID", "resource", "GLUE2Group")
	for number := range ServicesPerSite {
		g.writeComputingService(w, resources, Service{site, number})
	}
	writeStorageService(w, resources, site)
}

// writeEndpoint writes an endpoint of the given class and its access policy.
func writeEndpoint(w *writer, service, serviceID, class, host, interfaceName string) {
	id := urn("Endpoint", host, interfaceName)
	endpoint := w.entity(service, "GLUE2EndpointID", id, "GLUE2Endpoint", class)
	w.text("GLUE2EndpointURL", "https://"+host+":8443/"+interfaceName)
	w.text("GLUE2EndpointInterfaceName", interfaceName)
	w.oneOf("GLUE2EndpointInterfaceVersion", "1.0", "1.1", "2.2")
	w.text("GLUE2EndpointTechnology", "webservice")
	w.text("GLUE2EndpointQualityLevel", "production")
	w.oneOf("GLUE2EndpointHealthState", "ok", "ok", "ok", "warning", "critical")
	w.text("GLUE2EndpointServingState", "production")
	w.text("GLUE2EndpointIssuerCA", "/DC=org/DC=example/CN=Example Grid CA")
	w.text("GLUE2EndpointServiceForeignKey", serviceID)

	w.entity(endpoint, "GLUE2PolicyID", id+":access", "GLUE2Policy", "GLUE2AccessPolicy")
	w.text("GLUE2PolicyScheme", "basic")
	w.text("GLUE2PolicyRule", prefixed("VO:", w.someVOs(3))...)
	w.text("GLUE2AccessPolicyEndpointForeignKey", id)
}

func writeStorageService(w *writer, parent string, site Site) {
	host := site.StorageHost()
	id := urn("StorageService", host, "data")
	service := w.entity(parent, "GLUE2ServiceID", id, "GLUE2Service", "GLUE2StorageService")
	w.oneOf("GLUE2ServiceType", "SRM", "DPM", "org.dcache.storage", "eos")
	w.text("GLUE2ServiceQualityLevel", "production")
	w.text("GLUE2ServiceAdminDomainForeignKey", site.Name())

	writeEndpoint(w, service, id, "GLUE2StorageEndpoint", host, "SRM")

	w.entity(service, "GLUE2ManagerID", urn("StorageManager", host, "pool"), "GLUE2Manager", "GLUE2StorageManager")
	w.oneOf("GLUE2ManagerProductName", "dCache", "DPM", "StoRM")
	w.text("GLUE2ManagerServiceForeignKey", id)

	writeCapacity(w, service, id, "GLUE2StorageServiceCapacity", "StorageServiceForeignKey")

	for _, protocol := range []string{"gsiftp", "https", "xroot", "file"} {
		w.entity(service, "GLUE2StorageAccessProtocolID", urn("Protocol", host, protocol), "GLUE2StorageAccessProtocol")
		w.text("GLUE2StorageAccessProtocolType", protocol)
		w.text("GLUE2StorageAccessProtocolVersion", "1.0")
		w.text("GLUE2StorageAccessProtocolStorageServiceForeignKey", id)
	}
	for _, vo := range w.someVOs(storageShares) {
		shareID := urn("StorageShare", host, vo[:5])
		share := w.entity(service, "GLUE2ShareID", shareID, "GLUE2Share", "GLUE2StorageShare")
		w.text("GLUE2ShareServiceForeignKey", id)
		w.text("GLUE2StorageShareServingState", "production")
		w.text("GLUE2StorageShareSharingID", "dedicated")
		w.oneOf("GLUE2StorageShareAccessLatency", "online", "nearline")
		w.oneOf("GLUE2StorageShareRetentionPolicy", "replica", "custodial")
		w.text("GLUE2StorageShareTag", vo)
		w.text("GLUE2StorageSharePath", "/data/"+vo)
		writeCapacity(w, share, shareID, "GLUE2StorageShareCapacity", "StorageShareForeignKey")
	}
}

// writeCapacity relies on GLUE 2's habit of starting an attribute's name with its class.
func writeCapacity(w *writer, owner, ownerID, class, foreignKey string) {
	w.entity(owner, class+"ID", ownerID+":online", class)
	w.text(class+"Type", "online")
	total := 1000 + w.random.IntN(500_000)
	w.number(class+"TotalSize", total)
	w.below(class+"FreeSize", total)
	w.text(class+foreignKey, ownerID)
}
