// Package mdsconf reads the configuration files of Globus MDS-2. Both are LDIF
// in form. Where MDS-2 skipped a block in silence, this gives an error.
package mdsconf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
	"github.com/gridinfo/gridinfo/schema"
)

// A Provider is a block of grid-info-resource-ldif.conf.
type Provider struct {
	Namespace directory.DN
	Command   []string
	// CacheTime and TimeLimit are zero when not given.
	CacheTime, TimeLimit time.Duration
}

// A Registration is a block of grid-info-resource-register.conf.
type Registration struct {
	Index   grip.URL
	Message grrp.Message
	Period  time.Duration
}

// ReadProviders reads a grid-info-resource-ldif.conf.
func ReadProviders(s *schema.Schema, path string) ([]Provider, error) {
	var providers []Provider
	known := []string{"objectclass", "type", "path", "base", "args", "cachetime", "timelimit", "sizelimit"}
	err := eachBlock(s, path, known, func(b *block) {
		b.only("type", "exec")
		p := Provider{
			Namespace: b.dn("dn", b.DN),
			Command:   append([]string{filepath.Join(b.required("path"), b.required("base"))}, strings.Fields(b.Value("args"))...),
			CacheTime: b.seconds("cachetime"), TimeLimit: b.seconds("timelimit"),
		}
		if p.CacheTime == 0 && b.Value("cachetime") != "" {
			p.CacheTime = time.Nanosecond // Zero means no caching, and not the default.
		}
		providers = append(providers, p)
	})
	return providers, err
}

// ReadRegistrations reads a grid-info-resource-register.conf.
func ReadRegistrations(s *schema.Schema, path string) ([]Registration, error) {
	var registrations []Registration
	known := []string{
		"regtype", "reghn", "regport", "regperiod", "type", "hn", "port", "rootdn", "ttl",
		"timeout", "timelimit", "bindmethod", "sizelimit", "mode", "cachettl",
	}
	err := eachBlock(s, path, known, func(b *block) {
		b.only("regtype", "mdsreg2", "mdsreg")
		b.only("type", "ldap")
		b.only("bindmethod", "ANONYM-ONLY", "AUTHC-FIRST")
		target := b.dn("dn", b.DN)
		r := Registration{
			Index: grip.URL{Host: b.host("reghn"), Port: b.port("regport"), DN: target.Parent().String()},
			Message: grrp.Message{
				Service: grip.URL{Host: b.host("hn"), Port: b.port("port"), DN: b.dn("rootdn", b.required("rootdn")).String()},
				Valid:   b.seconds("ttl"), Timeout: cmp.Or(b.seconds("timeout"), b.seconds("timelimit")),
				CacheTTL: b.seconds("cachettl"), SizeLimit: b.number("sizelimit"),
			},
			Period: b.seconds("regperiod"),
		}
		if r.Index.DN == "" || !strings.HasSuffix(strings.ToLower(target.RDN().String()), "=register") {
			b.refuse("dn", "must be Mds-Vo-Op-name=register followed by the index's suffix")
		}
		registrations = append(registrations, r)
	})
	return registrations, err
}

type block struct {
	*directory.Draft
	schema   *schema.Schema
	problems *[]error
}

func eachBlock(s *schema.Schema, path string, known []string, read func(*block)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var problems []error
	parser := ldif.Parser{File: path, Report: func(f directory.Finding) {
		if f.Cause != ldif.BlankLineInside {
			problems = append(problems, errors.New(f.String()))
		}
	}}
	records := ldif.NewScanner(file)
	for records.Scan() {
		if draft := parser.Parse(string(records.Bytes()), records.Line()); draft != nil {
			b := &block{draft, s, &problems}
			b.checkKeys(known)
			read(b)
		}
	}
	return errors.Join(append(problems, records.Err())...)
}

func (b *block) refuse(key, why string) {
	line := b.Line
	for _, field := range b.Fields {
		if strings.EqualFold(field.Name, key) {
			line = field.Line
		}
	}
	*b.problems = append(*b.problems, fmt.Errorf("%s:%d: %s %s", b.File, line, directory.Printable(key), why))
}

func (b *block) checkKeys(known []string) {
	seen := map[string]bool{}
	for _, field := range slices.Concat([]directory.Field{{Name: "dn", Value: b.DN}}, b.Fields) {
		switch key := strings.ToLower(field.Name); {
		case trailingComment.MatchString(field.Value):
			b.refuse(key, "is followed by a comment, which needs a line of its own")
		case key != "dn" && !slices.Contains(known, key):
			b.refuse(key, "is not one of "+strings.Join(known, ", "))
		case seen[key] && key != "objectclass":
			b.refuse(key, `is given twice; does a block lack its "dn:" line?`)
		default:
			seen[key] = true
		}
	}
}

func (b *block) required(key string) string {
	if b.Value(key) == "" {
		b.refuse(key, "is missing from this block")
	}
	return b.Value(key)
}

var (
	hostName = regexp.MustCompile(`^[\w.:%-]*$`)
	// trailingComment is what LDIF would take as part of the value.
	trailingComment = regexp.MustCompile(`\s#`)
)

func (b *block) host(key string) string {
	if !hostName.MatchString(b.Value(key)) {
		b.refuse(key, "must be a host's name or address, and nothing else")
	}
	return b.required(key)
}

// only refuses a value that is given and is not one of those supported.
func (b *block) only(key string, supported ...string) {
	given := b.Value(key)
	if given != "" && !slices.ContainsFunc(supported, func(s string) bool { return strings.EqualFold(s, given) }) {
		b.refuse(key, "must be "+strings.Join(supported, " or "))
	}
}

func (b *block) dn(key, text string) directory.DN {
	dn, err := directory.ParseDN(b.schema, text)
	if err != nil {
		b.refuse(key, "is wrong: "+err.Error())
	}
	return dn
}

func (b *block) number(key string) int {
	n, err := strconv.ParseUint(cmp.Or(b.Value(key), "0"), 10, 31)
	if err != nil {
		b.refuse(key, "must be a whole number")
	}
	return int(n)
}

func (b *block) seconds(key string) time.Duration { return time.Duration(b.number(key)) * time.Second }

func (b *block) port(key string) int {
	port := b.number(key)
	if port < 1 || port > 65535 {
		b.refuse(key, "must be given, from 1 to 65535")
	}
	return port
}
