package gris_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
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

// fileOfP is the name of source p's file, which is as fixed as the form.
const fileOfP = "148de9c5a7a44d19e56cd9ae.ldif"

// A disk is the folder of saved output.
type disk struct {
	t   *testing.T
	dir string
}

func (d *disk) content() map[string]string {
	files, _ := os.ReadDir(d.dir)
	content := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(d.dir, file.Name()))
		equal(d.t, "the error", err, nil)
		content[file.Name()] = string(text)
	}
	return content
}

func (d *disk) put(name, text string) {
	equal(d.t, "the error", os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600), nil)
}

// startWith starts a GRIS whose source p has saved this, unless it is empty.
func startWith(t *testing.T, saved string, test func(*testing.T, *rig, *disk), otherFiles ...string) {
	testSchema()
	synctest.Test(t, func(t *testing.T) {
		d := &disk{t, t.TempDir()}
		if saved != "" {
			d.put(fileOfP, saved)
		}
		for _, name := range otherFiles {
			d.put(name, saved)
		}
		test(t, newRig(t, d.dir), d)
	})
}

func TestTheStoredForm(t *testing.T) {
	startWith(t, "", func(t *testing.T, r *rig, d *disk) {
		r.add("p", gives("a=OK"), warm)
		r.add("cold", gives("b=OK"), gris.SourceOptions{Background: true})
		pass(time.Second)
		equal(t, "stored", d.content()[fileOfP], storedForm)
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
		equal(t, "saved twice in a minute", d.content()[fileOfP] == storedForm, false)
		r.Close()
		equal(t, "stored", d.content()[fileOfP], storedForm)
	})
}

func TestAFailedSaveIsTriedAgain(t *testing.T) {
	startWith(t, "", func(t *testing.T, r *rig, d *disk) {
		// A folder in the file's place makes the rename fail.
		obstacle := filepath.Join(d.dir, fileOfP)
		equal(t, "the error", os.Mkdir(obstacle, 0o700), nil)
		r.add("p", gives("a=OK"), warm)
		pass(time.Second)
		equal(t, "failures", r.timesLogged("cannot save"), 1)
		equal(t, "the error", os.Remove(obstacle), nil)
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
		equal(t, "the successor's output is stored", strings.Contains(d.content()[fileOfP], "cn=c"), true)
		second.Remove()
		equal(t, "keys", len(d.content()), 0)
	})
}

func TestDiscardOrphans(t *testing.T) {
	startWith(t, storedForm, func(t *testing.T, r *rig, d *disk) {
		r.add("p", gives("a=OK").after(time.Second), warm)
		equal(t, "the error", r.DiscardOrphans(), nil)
		equal(t, "only p is kept", maps.Equal(d.content(), map[string]string{fileOfP: storedForm}), true)
	}, "gone.ldif", fileOfP+"123")
}
