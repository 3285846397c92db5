// Package directory is the data model that every part of gridinfo shares:
// names, entries, filters, queries, and the Searcher that answers them.
//
// Data comes in as a Draft, which is plain text. An Edition checks drafts
// against the schema and turns each into an Entry, which never changes and may
// be shared freely. DNs and entries belong to the schema that made them.
package directory
