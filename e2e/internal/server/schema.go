package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// productMacros are the OID macros that the product's MDS-2 schema takes as given.
var productMacros = []string{
	"objectidentifier gridinfo 2.25.178174642268893968533596788094630685497",
	"objectidentifier syntax 1.3.6.1.4.1.1466.115.121.1",
}

// schemaFiles lists slapd's schema in load order. It comes from Debian's packages wherever one
// has it, so that slapd does not inherit the product's mistakes.
func schemaFiles() ([]string, error) {
	var files []string
	for name := range strings.FieldsSeq(
		"core cosine nis inetorgperson Glue-CORE Glue-MDS Glue-CE Glue-CESEBind Glue-SE GLUE20") {
		files = append(files, "/etc/ldap/schema/"+name+".schema")
	}
	// Installing bdii and nordugrid-arc-infosys-ldap starts services, so they may be just unpacked.
	unpacked := os.Getenv("GRIDINFO_DEBIAN_ROOT")
	files = append(files, unpacked+"/etc/bdii/BDII.schema", unpacked+"/usr/share/arc/ldap-schema/nordugrid.schema")
	for _, path := range files {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s is %w: install slapd and glue-schema, and run `make schemas`", path, ErrAbsent)
		}
	}

	// No package has MDS-2's host classes.
	root, err := productRoot()
	return append(files, filepath.Join(root, "schema", "builtin", "60-mds.schema")), err
}
