package bdii

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Conf is what gridinfo takes from a bdii.conf.
type Conf struct {
	Path                            string
	LDIFDir, ProviderDir, PluginDir string
	ReadTimeout, BreatheTime        time.Duration
	DeleteDelay                     time.Duration
	// Listen is the address on which BDII's slapd would listen.
	Listen            string
	Hostname          string
	PIDFile, VarDir   string
	LogFile, LogLevel string
}

// ReadConf reads a bdii.conf.
func ReadConf(path string) (Conf, error) {
	v, err := readVariables(path)
	if err != nil {
		return Conf{}, err
	}
	c := Conf{
		Path:    path,
		LDIFDir: v.folder("BDII_LDIF_DIR"), ProviderDir: v.folder("BDII_PROVIDER_DIR"), PluginDir: v.folder("BDII_PLUGIN_DIR"),
		ReadTimeout: v.seconds("BDII_READ_TIMEOUT", 300),
		// BDII's own work kept a cycle from being shorter.
		BreatheTime: max(v.seconds("BDII_BREATHE_TIME", 120), 100*time.Millisecond),
		DeleteDelay: v.seconds("BDII_DELETE_DELAY", 0),
		Hostname:    cmp.Or(v.get("BDII_HOSTNAME"), "localhost"),
		PIDFile:     cmp.Or(v.get("BDII_PID_FILE"), filepath.Join(cmp.Or(v.get("BDII_RUN_DIR"), "/run/bdii"), "bdii-update.pid")),
		VarDir:      v.get("BDII_VAR_DIR"),
		LogFile:     v.get("BDII_LOG_FILE"),
		LogLevel:    v.logLevel("BDII_LOG_LEVEL"),
	}
	if c.ReadTimeout == 0 {
		c.ReadTimeout = math.MaxInt64 / 2 // To BDII, zero is no limit.
	}
	host := cmp.Or(strings.Trim(v.get("SLAPD_HOST"), "[]"), "0.0.0.0")
	if host == "0.0.0.0" && strings.EqualFold(v.get("BDII_IPV6_SUPPORT"), "yes") {
		host = "::"
	}
	c.Listen = net.JoinHostPort(host, cmp.Or(v.port("SLAPD_PORT"), v.port("BDII_PORT"), "2170"))
	return c, errors.Join(v.problems...)
}

// variables is a file of NAME=value lines. BDII reads such a file twice, as
// plain text and as shell, so it is read here in a way that suits both.
type variables struct {
	path   string
	values map[string]string
	lines  map[string]int
	// unknowable says why a value cannot be worked out. That is a problem only if
	// the value is asked for.
	unknowable map[string]string
	problems   []error
}

var (
	assignment = regexp.MustCompile(`^(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^#"']*?))\s*(?:#.*)?$`)
	// meantAsSetting tells a mistyped setting from shell code, which BDII ignores.
	meantAsSetting = regexp.MustCompile(`(?i)^(export\s+)?(BDII|SLAPD|SITE)_`)
)

func readVariables(path string) (*variables, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	v := &variables{path: path, values: map[string]string{}, lines: map[string]int{}, unknowable: map[string]string{}}
	if err := eachLine(file, v.readLine); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// eachLine gives visit every line that is not blank, trimmed.
func eachLine(r io.Reader, visit func(number int, line string)) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		if strings.Contains(line, "\r") {
			return fmt.Errorf("line %d holds a carriage return, and lines must end in LF or CRLF", number)
		}
		if line != "" {
			visit(number, line)
		}
	}
	return lines.Err()
}

func (v *variables) readLine(number int, line string) {
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		if meantAsSetting.MatchString(line) {
			v.problems = append(v.problems, fmt.Errorf("%s:%d: %q is not NAME=value", v.path, number, line))
		}
		return
	}
	name, shellText, why := strings.ToUpper(parts[1]), parts[2]+parts[4], ""
	if strings.Contains(shellText, "$(") || strings.Contains(shellText, "`") {
		why = "runs a command; write out its value"
	}
	v.values[name] = parts[3] + os.Expand(shellText, func(used string) string {
		used, fallback, hasFallback := strings.Cut(used, ":-")
		value := cmp.Or(v.values[strings.ToUpper(used)], os.Getenv(used), fallback)
		if value == "" && !hasFallback || v.unknowable[strings.ToUpper(used)] != "" {
			why = "uses $" + used + ", whose value is not known"
		}
		return value
	})
	v.lines[name], v.unknowable[name] = number, why
}

func (v *variables) get(name string) string {
	if why := v.unknowable[name]; why != "" {
		delete(v.unknowable, name)
		v.refuse(name, why)
	}
	return v.values[name]
}

func (v *variables) refuse(name, why string) {
	place := v.path
	if line, given := v.lines[name]; given {
		place += ":" + strconv.Itoa(line)
	}
	v.problems = append(v.problems, fmt.Errorf("%s: %s %s", place, name, why))
}

func (v *variables) folder(name string) string {
	switch info, err := os.Stat(v.get(name)); {
	case v.get(name) == "":
		v.refuse(name, "is required")
	case err != nil || !info.IsDir():
		v.refuse(name, fmt.Sprintf("is %q, which is not a folder", v.get(name)))
	}
	return v.get(name)
}

func (v *variables) seconds(name string, usual int) time.Duration {
	seconds, err := strconv.ParseFloat(cmp.Or(v.get(name), strconv.Itoa(usual)), 64)
	if inRange := seconds >= 0 && seconds < 1e9; err != nil || !inRange {
		v.refuse(name, fmt.Sprintf("is %q, which is not a number of seconds", v.get(name)))
	}
	return time.Duration(seconds * float64(time.Second))
}

func (v *variables) port(name string) string {
	if _, err := strconv.ParseUint(v.get(name), 10, 16); err != nil && v.get(name) != "" {
		v.refuse(name, fmt.Sprintf("is %q, which is not a port", v.get(name)))
	}
	return v.get(name)
}

// logLevel gives the name of the slog level that stands for BDII's.
func (v *variables) logLevel(name string) string {
	level, known := map[string]string{
		"": "warn", "CRITICAL": "error", "ERROR": "warn", "WARNING": "warn", "INFO": "info", "DEBUG": "debug",
	}[strings.ToUpper(v.get(name))]
	if !known {
		v.refuse(name, "must be CRITICAL, ERROR, WARNING, INFO or DEBUG")
	}
	return level
}
