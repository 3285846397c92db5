package directory

import (
	"slices"

	"github.com/gridinfo/gridinfo/schema"
)

// stateAttributes are those from which a client judges that something works.
func stateAttributes(s *schema.Schema) []schema.ID {
	var ids []schema.ID
	for _, name := range []string{
		"GlueServiceStatus", "GlueServiceStatusInfo", "GlueCEStateStatus", "GlueCEJobStatus", "GlueSEStatus",
		"GLUE2EndpointHealthState", "GLUE2EndpointHealthStateInfo", "GLUE2EndpointServingState",
		"GLUE2ComputingShareServingState", "GLUE2StorageShareServingState", "GLUE2ApplicationEnvironmentState",
		"GLUE2ComputingActivityState", "GLUE2ComputingActivityRestartState",
		"nordugrid-queue-status", "nordugrid-job-status",
	} {
		ids = append(ids, s.Attribute(name).ID)
	}
	return ids
}

// WithUnknownState returns a copy of entries in which every attribute that
// tells the state of a service, queue or job reads "Unknown". Data that has
// outlived its source is served so, lest something dead look alive.
func WithUnknownState(s *schema.Schema, entries []Entry) []Entry {
	states, marked := stateAttributes(s), slices.Clone(entries)
	var b Builder
	for i, entry := range entries {
		if !slices.ContainsFunc(states, func(id schema.ID) bool { return !entry.Lookup(id).IsZero() }) {
			continue
		}
		for a := range entry.Attributes() {
			if slices.Contains(states, a.ID) {
				b.Add(s.AttributeByID(a.ID), "Unknown")
			} else {
				b.Copy(s, a)
			}
		}
		marked[i] = b.Entry(entry.DN())
	}
	return marked
}
