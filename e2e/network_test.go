package e2e

import (
	"strconv"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

const (
	networkSuffix = "o=network"
	linkDN        = "gridinfoLinkTo=far,gridinfoLinkFrom=near," + networkSuffix
	linkFilter    = "(&(gridinfoLinkFrom=near)(gridinfoLinkTo=far))"
)

func TestLinkIsMeasuredOnDemandAndCached(t *testing.T) {
	t.Parallel()
	far := harness.Serve(t, "--ldif", arcLDIF)
	link := harness.NewProxy(t, far)
	near := harness.Serve(t, "--network-name", "near", "--network-server", "far=ldap://"+link.Addr, "--network-ttl", "1h")
	third := harness.Serve(t, "--network-name", "third", "--network-server", "near="+near.URL(), "--network-server", "far="+far.URL())

	for _, reply := range []struct {
		harness.Reply
		code int
	}{
		{near.Search(t, networkSuffix, anything), ldap.LDAPResultUnwillingToPerform},
		{near.Search(t, "gridinfoLinkTo=unknown,gridinfoLinkFrom=near,"+networkSuffix, anything), ldap.LDAPResultNoSuchObject},
		{far.Search(t, networkSuffix, linkFilter), ldap.LDAPResultNoSuchObject},
	} {
		if reply.Code != reply.code {
			t.Errorf("want result code %d, got %v", reply.code, reply.Output)
		}
	}
	if traffic := link.Take(); traffic.Connections > 0 {
		t.Errorf("nobody has asked for the link, and it carried %+v", traffic)
	}

	measured := mustFind(t, near, networkSuffix, linkFilter)[0]
	for _, name := range []string{"gridinfoLatency", "gridinfoBandwidth", "gridinfoLatencyForecast", "gridinfoBandwidthForecast"} {
		if number, err := strconv.Atoi(measured.Value(name)); err != nil || number <= 0 {
			t.Errorf("%s is %q, want a number above zero", name, measured.Value(name))
		}
	}
	harness.Check(t, atLeast(link.Take().Bytes, 16<<10))

	for _, asked := range []*harness.Server{near, third} {
		harness.Check(t, hasValues(t, asked, linkDN, "gridinfoBandwidth", measured.Value("gridinfoBandwidth")))
	}
	if traffic := link.Take(); traffic.Bytes > 16<<10 {
		t.Errorf("the measurement is cached, and the link carried %+v", traffic)
	}
}

func TestLinkHasAForecastErrorAndARateLimit(t *testing.T) {
	t.Parallel()
	far := harness.Serve(t, "--ldif", arcLDIF)
	near := harness.Serve(t, "--network-name", "near", "--network-server", "far="+far.URL(), "--network-ttl", "100ms", "--network-rate", "2")
	harness.Eventually(t, "the rate limit leaves a gap", func() error {
		return atLeast(len(near.Search(t, networkSuffix, linkFilter).Diagnostic), 1)
	})
	reply := near.Search(t, networkSuffix, linkFilter)
	harness.Check(t, hasDNs(reply, linkDN))
	mustContain(t, reply.Stdout, "gridinfoSamples: 2", "gridinfoLatencyError: ", "gridinfoBandwidthError: ", "gridinfoBandwidthPredictor: ")
}
