#!/bin/sh
# Rewrites the generated files in schema/builtin from Debian's packages slapd,
# glue-schema, bdii and nordugrid-arc-infosys-ldap.
#
# Usage: regenerate.sh [LDAP-SCHEMA-DIR [BDII.schema [nordugrid.schema]]]
# Give absolute paths.
set -eu
ldap=${1:-/etc/ldap/schema}
bdii=${2:-/etc/bdii/BDII.schema}
nordugrid=${3:-/usr/share/arc/ldap-schema/nordugrid.schema}
cd "$(dirname "$0")"

generate() {
	output=../../builtin/$1.schema credit=$2
	shift 2
	text=$(go run . -credit "$credit" "$@")
	printf '%s\n' "$text" >"$output"
}

generate 10-standard "From OpenLDAP 2.5 (The OpenLDAP Foundation, OpenLDAP Public License 2.8), after RFCs 4519, 4524, 2307 and 2798." \
	"$ldap/core.schema" "$ldap/cosine.schema" "$ldap/nis.schema" "$ldap/inetorgperson.schema"
generate 20-glue1 "GLUE 1.3, from glue-schema 2.0.11 (Istituto Nazionale di Fisica Nucleare, Apache-2.0). The Mds definitions come from Globus." \
	"$ldap/Glue-CORE.schema" "$ldap/Glue-MDS.schema" "$ldap/Glue-CE.schema" "$ldap/Glue-CESEBind.schema" "$ldap/Glue-SE.schema"
generate 30-glue2 "GLUE 2.0, from glue-schema 2.0.11 (Open Grid Forum, Apache-2.0)." "$ldap/GLUE20.schema"
generate 40-nordugrid "From NorduGrid ARC 6.17.0 (the ARC developers, Apache-2.0). The Mds definitions come from Globus." "$nordugrid"
generate 50-bdii "From BDII 6.0.0 (Members of the EGEE Collaboration, Apache-2.0)." "$bdii"
