package bdii

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// readConf puts three lines, for the required folders, before the text.
func readConf(t testing.TB, text string) (Conf, error) {
	t.Helper()
	const folders = "\ufeffBDII_LDIF_DIR=.\nBDII_PROVIDER_DIR=.\nBDII_PLUGIN_DIR=.\n"
	return ReadConf(writeFile(t, filepath.Join(t.TempDir(), "bdii.conf"), folders+text))
}

func TestConfDefaults(t *testing.T) {
	got, err := readConf(t, "FIX_GLUE=yes\nBDII_BIND=o=grid\n[ -r x ] && . x\nSLAPD_CONF=$NOT_SET/slapd.conf\n")
	must(t, err)
	want := Conf{
		Path: got.Path, LDIFDir: ".", ProviderDir: ".", PluginDir: ".", ReadTimeout: 300 * time.Second, BreatheTime: 120 * time.Second,
		Listen: "0.0.0.0:2170", Hostname: "localhost", PIDFile: "/run/bdii/bdii-update.pid", LogLevel: "warn",
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestConfIsReadAsTextAndAsShell(t *testing.T) {
	for text, want := range map[string]string{
		"BDII_PORT=2135":                             "0.0.0.0:2135",
		"SLAPD_PORT=2180\nBDII_PORT=2135":            "0.0.0.0:2180",
		"  BDII_PORT = 2135 # for ARC\r\n":           "0.0.0.0:2135",
		"BDII_PORT=1\nBDII_PORT=2135\n#BDII_PORT=2":  "0.0.0.0:2135",
		`export SLAPD_HOST="127.0.0.1"`:              "127.0.0.1:2170",
		"SLAPD_HOST='[::1]'":                         "[::1]:2170",
		"BDII_IPV6_SUPPORT=yes":                      "[::]:2170",
		"PORT=2135\nSLAPD_PORT=${PORT}":              "0.0.0.0:2135",
		"SLAPD_PORT=${NOT_SET:-2135}":                "0.0.0.0:2135",
		"SLAPD_HOST=$(hostname)\nSLAPD_HOST=a.local": "a.local:2170",
	} {
		if conf, err := readConf(t, text); err != nil || conf.Listen != want {
			t.Errorf("%q: got %q, %v; want %q", text, conf.Listen, err, want)
		}
	}
}

func TestConfErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"BDII_PORT: 2135":                       "bdii.conf:4: ",
		"BDII_PORT=70000":                       ":4: BDII_PORT",
		"BDII_DELETE_DELAY=12h":                 ":4: BDII_DELETE_DELAY",
		"BDII_BREATHE_TIME=NaN":                 ":4: BDII_BREATHE_TIME",
		"BDII_LOG_LEVEL=LOUD":                   ":4: BDII_LOG_LEVEL",
		"BDII_PLUGIN_DIR=absent":                ":4: BDII_PLUGIN_DIR",
		"BDII_LDIF_DIR=":                        "BDII_LDIF_DIR is required",
		"SLAPD_HOST=$NOT_SET":                   ":4: SLAPD_HOST uses $NOT_SET",
		"BDII_HOSTNAME=$(hostname -f)":          ":4: BDII_HOSTNAME runs a command",
		"ROOT=$NOT_SET/x\nBDII_VAR_DIR=$ROOT/y": ":5: BDII_VAR_DIR uses $ROOT",
		"# old Mac\rBDII_PORT=1":                "bdii.conf: line 4",
	} {
		if _, err := readConf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFindLists(t *testing.T) {
	dir := t.TempDir()
	conf := Conf{Path: filepath.Join(dir, "bdii.conf"), ProviderDir: filepath.Join(dir, "provider")}
	urls := writeFile(t, filepath.Join(dir, "gip", "site-urls.conf"), "")
	writeFile(t, filepath.Join(dir, "gip", "glite-info-site-defaults.conf"), `SITE_NAME="NORTH"`)
	for _, name := range []string{sitePuller, sitePuller + "-glue2", statusPlugin, "own~"} {
		writeFile(t, filepath.Join(conf.ProviderDir, name), "")
	}
	own := writeFile(t, filepath.Join(conf.ProviderDir, "own"), "")

	o := Options{Conf: conf}
	must(t, o.FindLists())
	if o.SiteURLs != urls || o.SiteName != "NORTH" || o.TopURLs != "" {
		t.Errorf("got %+v", o)
	}
	if programs, err := o.programsIn(conf.ProviderDir); err != nil || len(programs) != 1 || programs[0] != own {
		t.Errorf("the programs are %q, %v; want only %s", programs, err, own)
	}
	if o.SiteName = "caf\xe9"; o.FindLists() == nil {
		t.Error("a name that no DN can hold was taken")
	}
}

func FuzzConf(f *testing.F) {
	f.Add("export BDII_PORT='2170' # x\nA=${B:-1}\nBDII_READ_TIMEOUT=$A\nBDII_BREATHE_TIME=0")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := readConf(t, text); err == nil && (c.ReadTimeout <= 0 || c.BreatheTime <= 0 || c.DeleteDelay < 0) {
			t.Errorf("unusable times in %+v", c)
		}
	})
}
