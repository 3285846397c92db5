package grrp_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/internal/durable"
)

// A registration in format 1 of the data file, received when the fake clock
// starts. If this has to change, so does the format's version.
const (
	storedBucket = "registrations"
	storedKey    = "a:2135/Mds-Vo-name=local,o=grid"
	storedValue  = `{"index":"Mds-Vo-name=site,o=grid","service":{"host":"a","port":2135,"dn":"Mds-Vo-name=local,o=grid"},` +
		`"valid":60000000000,"keep":120000000000,"timeout":45000000000,"cacheTTL":5000000000,"sizeLimit":7,` +
		`"from":"127.0.0.1","received":"2000-01-01T00:00:00Z",` +
		`"lease":{"validTo":"2000-01-01T00:01:00Z","keepTo":"2000-01-01T00:02:00Z"},"seniority":1}`
)

// storage returns a database with the given pairs of a key and a value.
func storage(t *testing.T, pairs ...string) *durable.DB {
	db, err := durable.Open(t.TempDir())
	for i := 0; err == nil && i < len(pairs); i += 2 {
		err = db.Put(storedBucket, pairs[i], []byte(pairs[i+1]))()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func stored(t *testing.T, db *durable.DB) (pairs []string) {
	if err := db.Each(storedBucket, func(key string, value []byte) error {
		pairs = append(pairs, key, string(value))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return pairs
}

func TestFormatOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := offer("a")
		m.Timeout, m.CacheTTL, m.SizeLimit = 45*time.Second, 5*time.Second, 7
		db := storage(t)
		newIndex(t, grrp.TableOptions{Storage: db}).register(m, "127.0.0.1")
		if got := stored(t, db); !slices.Equal(got, []string{storedKey, storedValue}) {
			t.Errorf("stored %s", got)
		}

		x := newIndex(t, grrp.TableOptions{Storage: storage(t, storedKey, storedValue)})
		x.after(0, "a:VALID")
		if r := x.List()[0]; r.Message != m || r.DialHost != "127.0.0.1" || r.Suffix.String() != localSuffix || !r.Received.Equal(time.Now()) {
			t.Errorf("restored %+v", r)
		}
	})
}

func TestRestartGoesOnWhereItLeftOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storage(t)
		x := newIndex(t, grrp.TableOptions{Storage: db, Policy: admitting("192.0.2.0/24")})
		x.register(offer("z"), "127.0.0.1")
		time.Sleep(30 * time.Second)
		x.register(offer("a"), "127.0.0.1")
		x.register(offer("barred"), "192.0.2.1")
		x.Close()
		time.Sleep(40 * time.Second)

		x = newIndex(t, grrp.TableOptions{Storage: db})
		x.after(0, "z:INVALID a:VALID")
		x.register(offer("new"), "127.0.0.1")
		x.after(20*time.Second-1, "z:INVALID a:VALID new:VALID")
		x.after(1, "z:INVALID a:INVALID new:VALID")
		x.after(time.Hour, "")
		if left := stored(t, db); left != nil {
			t.Errorf("still stored: %s", left)
		}
	})
}

func TestClockSetBackDoesNotProlongAStoredRegistration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newIndex(t, grrp.TableOptions{Storage: storage(t, storedKey, strings.ReplaceAll(storedValue, "2000-", "2030-"))})
		x.after(0, "a:VALID")
		x.after(time.Minute, "a:INVALID")
		x.after(time.Minute, "a:PURGED")
	})
}

func TestUselessRecordsCostOnlyThemselves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ofHost := func(host string) string { return strings.Replace(storedValue, `"a"`, `"`+host+`"`, 1) }
		db := storage(t, storedKey, storedValue, "damaged", storedValue[:40], "empty", "{}",
			"ancient", strings.ReplaceAll(ofHost("ancient"), "2000-", "1999-"),
			"keyed by an older schema", strings.Replace(ofHost("b"), `"seniority":1`, `"seniority":2`, 1))
		x := newIndex(t, grrp.TableOptions{Storage: db})
		x.after(0, "a:VALID b:VALID")
		if got := stored(t, db); !slices.Equal(got, []string{storedKey, storedValue}) || x.changes != 1 {
			t.Errorf("after %d announcements, stored %s", x.changes, got)
		}
	})
}
