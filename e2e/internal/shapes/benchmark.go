package shapes

import "github.com/gridinfo/gridinfo/e2e/internal/gen"

const everything = "(objectClass=*)"

// ShareByID finds exactly one computing share.
func ShareByID() Shape {
	return subtree("one share", gen.GlueSuffix, "(&(objectClass=GLUE2ComputingShare)(GLUE2ShareID={share}))")
}

// Benchmark lists the headline searches, over gen.Grid.Glue2.
func Benchmark() []Shape {
	// slapd reads the whole index list of the class, so a class as large as the shares would flatter gridinfo.
	lookup := subtree("class AND identifier", gen.GlueSuffix,
		"(&(objectClass=GLUE2ComputingService)(GLUE2ServiceID={service}))")
	return []Shape{
		read("read one entry by DN", "{share DN}", everything).target(2.5),
		lookup.target(2.5),
		lookup.reconnecting("connect, bind, search, close").target(1.4),
		subtree("a scheduler's filter", gen.GlueSuffix,
			"(&(objectClass=GLUE2ComputingShare)(GLUE2ComputingShareFreeSlots>={many slots})"+
				"(GLUE2ComputingShareWaitingJobs<={few jobs})(GLUE2ComputingShareMaxWallTime>={wall time})"+
				"(!(GLUE2ComputingShareServingState=draining)))",
			"GLUE2ShareID", "GLUE2ComputingShareFreeSlots", "GLUE2ComputingShareWaitingJobs").target(25),
		subtree("policies of one VO", gen.GlueSuffix,
			"(&(objectClass=GLUE2MappingPolicy)(GLUE2PolicyRule=VO:{vo}))").target(20),
		subtree("OR of 100 identifiers", gen.GlueSuffix, "(|{terms})").
			repeating(100, "(GLUE2ShareID={share})").target(12),
		subtree("class AND *substring*", gen.GlueSuffix,
			"(&(objectClass=GLUE2Endpoint)(GLUE2EndpointURL=*{domain}*))").target(4),
		subtree("one site's subtree", "{site DN}", everything).target(12),
		subtree("everything", gen.GlueSuffix, everything).target(10),
	}
}
