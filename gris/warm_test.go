package gris_test

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridinfo/gridinfo/gris"
)

// storedForm is in people's data files: a change to it needs a new format version.
const storedForm = `# 20000101000000Z
dn: cn=a,o=grid
objectClass: extensibleObject
cn: a
GlueServiceStatus: OK

`

var warm = gris.SourceOptions{Warm: true, Background: true}

// A disk is a Storage whose keys are "bucket/key".
type disk struct {
	mu       sync.Mutex
	values   map[string]string
	failures int
}

func (d *disk) content() map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.values)
}

func (d *disk) Each(bucket string, visit func(string, []byte) error) (err error) {
	for path, value := range d.content() {
		if key, inside := strings.CutPrefix(path, bucket+"/"); inside && err == nil {
			err = visit(key, []byte(value))
		}
	}
	return err
}

func (d *disk) Put(bucket, key string, value []byte) func() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures > 0 {
		d.failures--
		return func() error { return errors.New("the disk is full") }
	}
	if d.values[bucket+"/"+key] = string(value); value == nil {
		delete(d.values, bucket+"/"+key)
	}
	return func() error { return nil }
}

// startWith starts a GRIS whose source p has saved this, unless it is empty.
func startWith(t *testing.T, saved string, test func(*testing.T, *rig, *disk)) {
	testSchema()
	synctest.Test(t, func(t *testing.T) {
		d := &disk{values: map[string]string{}}
		if saved != "" {
			d.values["sources/p"] = saved
		}
		test(t, newRig(t, d), d)
	})
}

func TestTheStoredForm(t *testing.T) {
	startWith(t, "", func(t *testing.T, r *rig, d *disk) {
		r.add("p", gives("a=OK"), warm)
		r.add("cold", gives("b=OK"), gris.SourceOptions{Background: true})
		pass(time.Second)
		equal(t, "stored", d.content()["sources/p"], storedForm)
		equal(t, "keys", len(d.content()), 1)
	})
}

func TestSavedOutputIsServedAtOnceAsStale(t *testing.T) {
	startWith(t, storedForm, func(_ *testing.T, r *rig, _ *disk) {
		r.add("p", gives("b=OK").after(time.Second), warm)
		r.expectAfter(0, "a=Unknown stale:p")
		pass(time.Second)
		r.expect("b=OK")
	})
}

func TestSavedOutputEndsWithTheGracePeriod(t *testing.T) {
	startWith(t, storedForm, func(t *testing.T, r *rig, d *disk) {
		r.add("p", broken, warm)
		pass(gris.DefaultGrace + 2*gris.DefaultTTL)
		r.expect("missing:p code:32")
		equal(t, "keys", len(d.content()), 0)
	})
}

func TestDamagedSavedOutputIsLeftOut(t *testing.T) {
	startWith(t, storedForm[5:], func(t *testing.T, r *rig, _ *disk) {
		r.add("p", gives("b=OK").after(time.Second), warm)
		r.expectAfter(time.Second, "b=OK")
		equal(t, "warnings", r.timesLogged("cannot read the saved output"), 1)
	})
}

func TestCloseSavesTheLatestOutput(t *testing.T) {
	startWith(t, "", func(t *testing.T, r *rig, d *disk) {
		p, source := r.add("p", gives("old=OK"), warm)
		pass(time.Millisecond)
		p.set(gives("a=OK"))
		source.Refresh()
		pass(time.Millisecond)
		equal(t, "saved twice in a minute", d.content()["sources/p"] == storedForm, false)
		r.Close()
		equal(t, "stored", d.content()["sources/p"], storedForm)
	})
}

func TestAFailedSaveIsTriedAgain(t *testing.T) {
	startWith(t, "", func(t *testing.T, r *rig, d *disk) {
		d.failures = 1
		r.add("p", gives("a=OK"), warm)
		pass(5 * time.Minute)
		equal(t, "keys", len(d.content()), 1)
	})
}

func TestASuccessorStartsEmptyAndKeepsWhatItSaves(t *testing.T) {
	startWith(t, storedForm, func(t *testing.T, r *rig, d *disk) {
		_, first := r.add("p", gives("b=OK"), warm)
		pass(time.Second)
		_, second := r.add("p", gives("c=OK").after(time.Second), warm)
		r.expectAfter(time.Second, "b=OK c=OK")
		pass(time.Second)
		first.Remove()
		equal(t, "the successor's output is stored", strings.Contains(d.content()["sources/p"], "cn=c"), true)
		second.Remove()
		equal(t, "keys", len(d.content()), 0)
	})
}

func TestDiscardOrphans(t *testing.T) {
	startWith(t, storedForm, func(t *testing.T, r *rig, d *disk) {
		d.Put("sources", "gone", []byte(storedForm))
		r.add("p", gives("a=OK").after(time.Second), warm)
		equal(t, "the error", r.DiscardOrphans(), nil)
		equal(t, "only p is kept", maps.Equal(d.content(), map[string]string{"sources/p": storedForm}), true)
	})
}
