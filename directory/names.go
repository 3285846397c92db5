package directory

import "time"

// SubschemaDN names the entry that publishes the schema.
const SubschemaDN = "cn=Subschema"

// IndexIDAttribute marks the suffix entry of an index. It is the one
// operational attribute that a source may supply, because it must travel up a
// hierarchy for an index to recognise its own data coming back.
const IndexIDAttribute = "gridinfoIndexID"

// RegistrationStatus is the name that a search lists among its attributes to
// ask an index for its registrations. As in MDS-2 there is no such attribute,
// and the name selects all the others.
const RegistrationStatus = "giisregistrationstatus"

// FormatTime returns t as an LDAP GeneralizedTime, in whole seconds of UTC.
func FormatTime(t time.Time) string { return t.UTC().Format("20060102150405Z") }
