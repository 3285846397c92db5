package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const arcinfoLDIF = "testdata/arcinfo.ldif"

// An arcClient is a home folder with a throwaway CA and user. arcinfo binds anonymously, but
// does not start without them.
type arcClient struct{ folder }

func newARCClient(t *testing.T) arcClient {
	t.Helper()
	harness.Program(t, "arcinfo")
	c := arcClient{newFolder(t)}
	openssl := func(args ...string) string {
		out := harness.Run(t, harness.Program(t, "openssl"), args...)
		if out.Code != 0 {
			t.Fatalf("openssl %q: %v", args, out)
		}
		return strings.TrimSpace(out.Stdout)
	}
	issue := func(name string, more ...string) {
		openssl(append([]string{"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=" + name,
			"-keyout", c.path(name + ".key"), "-out", c.path(name + ".pem")}, more...)...)
	}
	issue("ca")
	issue("user", "-CA", c.path("ca.pem"), "-CAkey", c.path("ca.key"), "-addext", "basicConstraints=CA:FALSE")
	harness.Check(t, os.Link(c.path("ca.pem"), c.path(openssl("x509", "-hash", "-noout", "-in", c.path("ca.pem"))+".0")))
	return c
}

// info runs arcinfo with a configuration of its own, so that it knows of no other service.
func (c arcClient) info(config string, args ...string) string {
	c.t.Helper()
	out := harness.Run(c.t, "env", append([]string{
		"HOME=" + c.dir, "X509_CERT_DIR=" + c.dir, "X509_USER_CERT=" + c.path("user.pem"), "X509_USER_KEY=" + c.path("user.key"),
		"arcinfo", "-t", "20", "-l", "-z", c.write("client.conf", "[common]\n"+config),
	}, args...)...)
	if out.Code != 0 {
		c.t.Fatalf("arcinfo %q: %v", args, out)
	}
	return out.Stdout
}

func TestARCInfoPrintsTheSameAsForSlapd(t *testing.T) {
	t.Parallel()
	client := newARCClient(t)
	text, err := os.ReadFile(arcinfoLDIF)
	harness.Check(t, err)
	slapd, s := slapdWith(t, string(text)), serveStatic(t, string(text))
	for _, name := range []string{"org.nordugrid.ldapng", "org.nordugrid.ldapglue2"} {
		ask := func(s *harness.Server) string {
			return strings.ReplaceAll(client.info("", "-I", name, "-c", s.URL()), s.Addr, "SERVER")
		}
		want, got := ask(slapd), ask(s)
		mustContain(t, want, "Name: overnight", "Total slots: 96")
		if got != want {
			t.Errorf("over %s, gridinfo gives:\n%s\nand slapd:\n%s", name, got, want)
		}
	}
}

func TestARCInfoFindsAClusterThroughAnIndex(t *testing.T) {
	t.Parallel()
	client := newARCClient(t)
	index := harness.Serve(t, "--giis", siteSuffix, "--giis-mode", "egiis")
	cluster := child{harness.Serve(t, "--ldif", arcinfoLDIF), "nordugrid-cluster-name=localhost," + localSuffix}
	registerByHand(t, index, cluster)
	config := "[registry/north]\nurl=" + index.URLOf(siteSuffix) + "\nregistryinterface=org.nordugrid.ldapegiis\n"
	mustContain(t, client.info(config, "-g", "north"), "Name: overnight", "Total slots: 96")
}
