package grip

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
)

const (
	featureAllOperational = "1.3.6.1.4.1.4203.1.5.1" // RFC 3673
	featureAbsoluteFilter = "1.3.6.1.4.1.4203.1.5.3" // RFC 4526
	featureChildrenScope  = "1.3.6.1.4.1.4203.666.8.1"
)

// search answers for the two entries that describe the server (RFC 4512,
// sections 4.2 and 5.1), and passes every other query to the Searcher.
func (s *Server) search(ctx context.Context, q *directory.Query, out directory.Sink) error {
	var own directory.Entry
	switch {
	case q.Base.IsRoot() && q.Scope == directory.ScopeBase:
		suffixes, err := s.options.Suffixes(ctx)
		if err != nil {
			return err
		}
		own = s.rootDSE(suffixes)
	case strings.EqualFold(q.Base.Key(), directory.SubschemaDN):
		own = s.subschema()
	default:
		return s.options.Searcher.Search(ctx, q, out)
	}
	compiler := match.Compiler{Schema: s.options.Schema, Explain: q.Explain}
	if condition := compiler.Compile(&q.Filter); q.Covers(own.DN()) && condition.Holds(own) {
		return out.Entries([]directory.Entry{own})
	}
	return nil
}

func (s *Server) rootDSE(suffixes []directory.DN) directory.Entry {
	var d directory.Draft
	d.Add("objectClass", "top")
	for _, suffix := range suffixes {
		d.Add("namingContexts", suffix.String())
	}
	d.Add("supportedLDAPVersion", "2", "3")
	d.Add("supportedControl", searchControls()...)
	d.Add("supportedExtension", slices.Sorted(maps.Keys(s.options.Extensions))...)
	d.Add("supportedFeatures", featureAllOperational, featureAbsoluteFilter, featureChildrenScope)
	d.Add("subschemaSubentry", directory.SubschemaDN)
	d.Add("vendorName", "gridinfo")
	if s.options.Version != "" {
		d.Add("vendorVersion", s.options.Version)
	}
	return s.ownEntry(&d)
}

func (s *Server) buildSubschema() directory.Entry {
	definitions := s.options.Schema.Subschema()
	d := directory.Draft{DN: directory.SubschemaDN}
	d.Add("objectClass", "top", "subentry", "subschema", "extensibleObject")
	d.Add("cn", "Subschema")
	d.Add("ldapSyntaxes", definitions.Syntaxes...)
	d.Add("matchingRules", definitions.MatchingRules...)
	d.Add("attributeTypes", definitions.AttributeTypes...)
	d.Add("objectClasses", definitions.ObjectClasses...)
	return s.ownEntry(&d)
}

func (s *Server) ownEntry(d *directory.Draft) directory.Entry {
	entry, err := new(directory.Builder).Build(s.options.Schema, d)
	if err != nil {
		panic(err) // The DNs and names above are constants.
	}
	return entry
}
