package forecast

import (
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gridinfo/gridinfo/directory"
)

func TestALinkIsCachedAndThenMeasuredAgain(t *testing.T) {
	simulate(t, Options{}, func(t *testing.T, s *Service, network *fakeNetwork) {
		first := freshLink(t, s, "B")
		if first.Value("gridinfoLatencyError") != "" {
			t.Error("a single sample has an error")
		}
		probes := network.probes
		time.Sleep(59 * time.Second)
		if freshLink(t, s, "B") != first || network.probes != probes {
			t.Error("the link was measured again within its TTL")
		}
		time.Sleep(time.Second)
		network.latency, network.bitsPerSecond = 30*time.Millisecond, 2_000_000
		got := map[string]string{}
		for _, field := range freshLink(t, s, "B").Draft().Fields {
			got[field.Name] = field.Value
		}
		if diff := cmp.Diff(map[string]string{
			"objectClass": "gridinfoLink", fromAttribute: "A", toAttribute: "B", "gridinfoSamples": "2",
			"gridinfoLatency": "30000", "gridinfoLatencyForecast": "30000",
			"gridinfoLatencyError": "10000", "gridinfoLatencyPredictor": "last-value",
			"gridinfoBandwidth": "2000000", "gridinfoBandwidthForecast": "2000000",
			"gridinfoBandwidthError": "6000000", "gridinfoBandwidthPredictor": "last-value",
			"Mds-validfrom": "20000101000100Z", "Mds-validto": "20000101000200Z",
		}, got); diff != "" {
			t.Error(diff)
		}
		if status := s.Status(); len(status) != 3 || status[0].Runs != 2 || status[0].FindingCount != 0 || status[1].Runs != 0 {
			t.Errorf("status = %+v, want two faultless runs of the first link alone", status)
		}
	})
}

func TestUploadsGrowOnlyAsFarAsNeeded(t *testing.T) {
	for bitsPerSecond, wantBytes := range map[int]int{128_000: firstUpload, 8_000_000: 336 << 10, 1_000_000_000: 5456 << 10} {
		simulate(t, Options{}, func(t *testing.T, s *Service, network *fakeNetwork) {
			network.bitsPerSecond = bitsPerSecond
			got := number(freshLink(t, s, "B"), "gridinfoBandwidth")
			if got != int64(bitsPerSecond) || network.bytes != wantBytes {
				t.Errorf("%d bit/s from %d bytes, want %d from %d", got, network.bytes, bitsPerSecond, wantBytes)
			}
		})
	}
}

func TestABurstMeasuresEachLinkOnceAndInTurn(t *testing.T) {
	simulate(t, Options{}, func(t *testing.T, s *Service, network *fakeNetwork) {
		var burst sync.WaitGroup
		for range 50 {
			burst.Go(func() {
				answer := ask(t, s, query("FROM=A,o=network", directory.ScopeOne, "(&(|(TO=B)(TO=C)(TO=D))(gridinfoSamples=1))"))
				if got := linksIn(answer); got != "AB AC AD" {
					t.Errorf("links = %q", got)
				}
			})
		}
		if burst.Wait(); network.overlapped {
			t.Error("two uploads ran at once")
		}
	})
}

func TestPastTheRateLimit(t *testing.T) {
	simulate(t, Options{TTL: time.Second, MeasurementsPerMinute: 1}, func(t *testing.T, s *Service, network *fakeNetwork) {
		freshLink(t, s, "B")
		probes := network.probes
		time.Sleep(2 * time.Second)

		known, unknown := ask(t, s, linkQuery("A", "B")), ask(t, s, linkQuery("A", "C"))
		wantGap(t, known, "the link from A to B", "a minute is used up", true)
		wantGap(t, unknown, "the link from A to C", "a minute is used up", false)
		if linksIn(known) != "AB" || linksIn(unknown) != "" || network.probes != probes {
			t.Errorf("got %q and %q after %d more probes", linksIn(known), linksIn(unknown), network.probes-probes)
		}
		time.Sleep(time.Minute)
		if got := number(freshLink(t, s, "B"), "gridinfoSamples"); got != 2 {
			t.Errorf("%d samples a minute later, want 2", got)
		}
	})
}

func TestADeadServerCostsOtherLinksNothing(t *testing.T) {
	simulate(t, Options{MeasurementsPerMinute: 1}, func(t *testing.T, s *Service, network *fakeNetwork) {
		network.stalls = func(to, _ string) bool { return to == "B" }
		answer := ask(t, s, query("FROM=A,o=network", directory.ScopeOne, "(|(TO=B)(TO=C))"))
		if wantGap(t, answer, "the link from A to B", "no answer", false); linksIn(answer) != "AC" {
			t.Errorf("links = %q, want AC", linksIn(answer))
		}
	})
}

func TestAStalledUploadGivesUpItsTurn(t *testing.T) {
	simulate(t, Options{}, func(t *testing.T, s *Service, network *fakeNetwork) {
		network.stalls = func(to, payload string) bool { return to == "B" && payload != "" }
		wantGap(t, ask(t, s, linkQuery("A", "B")), "the link from A to B", "no answer", false)
		freshLink(t, s, "C")
		if got := s.Status()[0].Error; got != "the measurement did not end within 15s" {
			t.Errorf("error = %q", got)
		}
	})
}
