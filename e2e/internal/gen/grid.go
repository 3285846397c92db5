// Package gen writes seeded LDIF that slapd accepts with its schema checks on. The same Grid
// always gives the same bytes. Names follow from numbers, so that a query can name an entry
// without reading the data, and every host is under a reserved domain that nobody can dial.
package gen

import "fmt"

// The suffixes that hold the data.
const (
	GlueSuffix    = "o=glue"
	GridSuffix    = "o=grid"
	InfosysSuffix = "o=infosys"
	PeopleSuffix  = "dc=example"
)

// Fixed places in the trees.
const (
	LocalBase         = "Mds-Vo-name=local," + GridSuffix
	ResourceBase      = "Mds-Vo-name=resource," + GridSuffix
	IndexBase         = "Mds-Vo-name=index," + GridSuffix
	Glue2TopBase      = "GLUE2GroupID=grid," + GlueSuffix
	Glue2ResourceBase = "GLUE2GroupID=resource," + GlueSuffix
)

// The shape of a site.
const (
	VOs                    = 200
	ServicesPerSite        = 4
	SharesPerService       = 24
	EnvironmentsPerService = 2
	JobsPerCluster         = 40
	VOsPerSite             = 6
	Users                  = 50
)

// Grid chooses the data.
type Grid struct {
	Seed  uint64
	Sites int
	// Revision changes the state of every GLUE 2 computing share, and nothing else.
	Revision int
}

// Tree is the data under one suffix.
type Tree struct {
	Suffix string
	write  func(*writer)
}

// Glue2 is a top BDII's GLUE 2 tree: two roots, and 501 entries a site.
func (g Grid) Glue2() Tree { return Tree{GlueSuffix, g.writeGlue2} }

// Mixed is all that grid clients ask for: GLUE 2 at three levels, GLUE 1.3, NorduGrid,
// MDS hosts and a BDII's statistics.
func (g Grid) Mixed() []Tree {
	return []Tree{
		{GlueSuffix, func(w *writer) {
			g.writeGlue2(w)
			g.writeLowerGlue2(w)
		}},
		{GridSuffix, g.writeMDS},
		{InfosysSuffix, writeStatistics},
	}
}

// People is inetOrgPerson and NIS data, with the awkward names and values that grids lack.
func (g Grid) People() Tree { return Tree{PeopleSuffix, g.writePeople} }

// Shares is the number of GLUE 2 computing shares in Glue2.
func (g Grid) Shares() int { return g.Sites * ServicesPerSite * SharesPerService }

// SiteLevel is the extra site that Mixed publishes as a site BDII would, directly under o=glue.
func (g Grid) SiteLevel() Site { return Site(g.Sites) }

// resourceLevel is the extra site that Mixed publishes as a resource BDII would.
func (g Grid) resourceLevel() Site { return Site(g.Sites + 1) }

// ShareTime is the GLUE2EntityCreationTime of the computing shares, which tells revisions apart.
func (g Grid) ShareTime() string { return fmt.Sprintf("2024-05-06T10:%02d:30Z", g.Revision%60) }

// VO names a virtual organisation.
func VO(n int) string { return fmt.Sprintf("vo%03d.example.org", n%VOs) }

// User is the certificate subject of an owner of jobs.
func User(n int) string { return fmt.Sprintf("/DC=org/DC=example/OU=Users/CN=User %02d", n) }

// Site is a site's number.
type Site int

// Name is the site's name in GLUE.
func (s Site) Name() string { return fmt.Sprintf("SITE-%04d", int(s)) }

// VO names one of the VOs that the site supports in GLUE 1.
func (s Site) VO(n int) string { return VO(int(s) + n*(VOs/VOsPerSite)) }

// Domain is the DNS domain of the site's hosts.
func (s Site) Domain() string { return fmt.Sprintf("site%04d.example.org", int(s)) }

// Glue2DN is the site's entry in a top BDII.
func (s Site) Glue2DN() string { return "GLUE2DomainID=" + s.Name() + "," + Glue2TopBase }

// StorageHost is the site's storage element.
func (s Site) StorageHost() string { return "se." + s.Domain() }

// ClusterHost is the site's ARC cluster.
func (s Site) ClusterHost() string { return "arc." + s.Domain() }

// ClusterDN is the NorduGrid entry of that cluster.
func (s Site) ClusterDN() string {
	return "nordugrid-cluster-name=" + s.ClusterHost() + "," + LocalBase
}

// JobID names a job of that cluster.
func (s Site) JobID(n int) string {
	return fmt.Sprintf("gsiftp://%s:2811/jobs/%08x", s.ClusterHost(), (n+1)*40_503)
}

// Service is one of a site's computing services.
type Service struct {
	Site   Site
	Number int
}

// Host is the machine that runs the service.
func (s Service) Host() string { return fmt.Sprintf("ce%d.%s", s.Number, s.Site.Domain()) }

// ShareID names one of the service's shares.
func (s Service) ShareID(n int) string {
	return urn("ComputingShare", s.Host(), fmt.Sprintf("queue%02d", n))
}

// ShareDN is that share's entry in a top BDII.
func (s Service) ShareDN(n int) string {
	return "GLUE2ShareID=" + s.ShareID(n) + ",GLUE2ServiceID=" + s.ID() + ",GLUE2GroupID=resource," + s.Site.Glue2DN()
}

// EnvironmentID names one of the service's execution environments.
func (s Service) EnvironmentID(n int) string {
	return urn("ExecutionEnvironment", s.Host(), fmt.Sprintf("nodes%d", n))
}

// ID names the service.
func (s Service) ID() string { return urn("ComputingService", s.Host(), "arex") }

func urn(kind, host, name string) string { return "urn:ogf:" + kind + ":" + host + ":" + name }
