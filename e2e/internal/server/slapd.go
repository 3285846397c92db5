package server

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrAbsent marks an outside program or file that is not installed.
var ErrAbsent = errors.New("not installed")

// Slapd is an OpenLDAP server whose configuration and databases are all in one folder.
type Slapd struct {
	Dir       string
	Databases []Database
	// Indexes are the arguments of index directives, such as "cn eq,sub". Without them slapd
	// tests every entry, which is slow and makes it the better oracle.
	Indexes []string
	// Sorting turns on the sssvlv overlay.
	Sorting bool
}

// Database is an mdb database and the LDIF file that fills it.
type Database struct {
	Suffix string
	LDIF   string
	// Directives are further lines of slapd.conf for this database.
	Directives []string
}

// FindProgram looks on PATH, and where Debian puts slapd, which an ordinary user's PATH lacks.
func FindProgram(name string) (string, error) {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrAbsent)
}

// Configure writes slapd.conf. It leaves loaded databases as they are.
func (s Slapd) Configure() error {
	if _, err := FindProgram("slapd"); err != nil {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o750); err != nil {
		return err
	}
	schemas, err := schemaFiles()
	if err != nil {
		return err
	}
	lines := slices.Clone(productMacros)
	for _, path := range schemas {
		lines = append(lines, "include "+strconv.Quote(path))
	}
	lines = append(lines, "moduleload back_mdb", "allow bind_v2", "loglevel 0", "sizelimit unlimited")
	if s.Sorting {
		lines = append(lines, "moduleload sssvlv")
	}
	for i, database := range s.Databases {
		dir := filepath.Join(s.Dir, "db"+strconv.Itoa(i))
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		lines = append(lines, "database mdb", "suffix "+strconv.Quote(database.Suffix),
			"directory "+strconv.Quote(dir), "maxsize 34359738368", "dbnosync")
		lines = append(lines, database.Directives...)
		for _, index := range s.Indexes {
			lines = append(lines, "index "+index)
		}
		if s.Sorting {
			lines = append(lines, "overlay sssvlv")
		}
	}
	return os.WriteFile(s.config(), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// Load fills the empty databases with slapadd and its flags.
func (s Slapd) Load(flags ...string) error {
	for _, database := range s.Databases {
		if _, err := s.slapadd(database, flags...); err != nil {
			return err
		}
	}
	return nil
}

// slapadd returns the program's complaints, which with -c do not make it fail.
func (s Slapd) slapadd(database Database, flags ...string) (string, error) {
	program, err := FindProgram("slapadd")
	if err != nil {
		return "", err
	}
	args := append([]string{"-f", s.config(), "-b", database.Suffix, "-l", database.LDIF}, flags...)
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("slapadd of %s: %w\n%s", database.LDIF, err, output)
	}
	return string(output), err
}

// Command returns the command that runs slapd in the foreground, on a free port.
func (s Slapd) Command() (Command, error) {
	slapd, err := FindProgram("slapd")
	if err != nil {
		return Command{}, err
	}
	addr, err := FreeAddr()
	argv := []string{slapd, "-d", "0", "-f", s.config(), "-h", "ldap://" + addr}
	return Command{Argv: argv, Addr: addr, Log: filepath.Join(s.Dir, "slapd.log")}, err
}

func (s Slapd) config() string { return filepath.Join(s.Dir, "slapd.conf") }
