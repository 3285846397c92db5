package slurm

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-ldap/ldap/v3"
)

func TestSlapdTakesEveryEntry(t *testing.T) {
	const slapd, glueSchema = "/usr/sbin/slapd", "/etc/ldap/schema/GLUE20.schema"
	needFiles(t, "slapd glue-schema", slapd, glueSchema)
	dir := socketDir(t)
	conf := filepath.Join(dir, "slapd.conf")
	must(t, os.WriteFile(conf, fmt.Appendf(nil, "include /etc/ldap/schema/core.schema\ninclude %s\n"+
		"moduleload back_mdb\ndatabase mdb\nsuffix o=glue\nrootdn o=glue\nrootpw test\ndbnosync\ndirectory %q\n",
		glueSchema, dir), 0o600))
	socket := filepath.Join(dir, "ldapi")
	startDaemon(t, nil, slapd, "-d", "0", "-f", conf, "-h", "ldapi://"+url.PathEscape(socket))
	var conn *ldap.Conn
	waitFor(t, "slapd", func() bool {
		var err error
		conn, err = ldap.DialURL("ldapi://" + socket)
		return err == nil
	})
	defer conn.Close()
	must(t, conn.Bind("o=glue", "test"))
	for _, parent := range [][2]string{{"o=glue", "organization"}, {DefaultSuffix, "GLUE2Group"}} {
		add := ldap.NewAddRequest(parent[0], nil)
		add.Attribute("objectClass", parent[1:])
		must(t, conn.Add(add))
	}
	for _, entry := range provide(t, everyOption(t)) {
		add := ldap.NewAddRequest(entry.DN().String(), nil)
		for attribute := range entry.Attributes() {
			add.Attribute(attribute.Name(), entry.Values(attribute.Name()))
		}
		if err := conn.Add(add); err != nil {
			t.Errorf("%s: %v", add.DN, err)
		}
	}
}
