package server

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/gen"
)

// computedClass is in dumps of other servers. slapadd stops if it would compute another one.
var computedClass = regexp.MustCompile(`(?m)^structuralObjectClass:.*\n`)

// SplitBySuffix writes one LDIF file a suffix into dir, for both servers to load. The records of the
// extra files go in as they are, except those that slapd would refuse: one that breaks the schema,
// a second one for a DN, and one with no parent. It returns the DNs of those as well.
func SplitBySuffix(dir string, trees []gen.Tree, extraFiles []string) (databases []Database, left []string, err error) {
	records, err := readRecords(trees, extraFiles)
	if err != nil {
		return nil, nil, err
	}
	if records, left, err = dropInvalid(filepath.Join(dir, "dry-run"), records); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(records, func(a, b entry.Record) int { return len(entry.RDNs(a.DN)) - len(entry.RDNs(b.DN)) })

	var suffixes []string
	texts := map[string][]string{}
	present := map[string]bool{"": true}
	for _, record := range records {
		rdns := roughlyNormal(record.DN)
		dn, parent, suffix := strings.Join(rdns, ","), strings.Join(rdns[1:], ","), rdns[len(rdns)-1]
		if present[dn] || !present[parent] {
			left = append(left, record.DN)
			continue
		}
		present[dn] = true
		if dn == suffix {
			suffixes = append(suffixes, suffix)
		}
		texts[suffix] = append(texts[suffix], record.Text)
	}
	for i, suffix := range suffixes {
		path := filepath.Join(dir, fmt.Sprintf("suffix%d.ldif", i))
		if err := os.WriteFile(path, []byte(strings.Join(texts[suffix], "\n")), 0o600); err != nil {
			return nil, nil, err
		}
		databases = append(databases, Database{Suffix: suffix, LDIF: path})
	}
	return databases, left, nil
}

func readRecords(trees []gen.Tree, files []string) ([]entry.Record, error) {
	var all strings.Builder
	for _, tree := range trees {
		if err := tree.Write(&all); err != nil {
			return nil, err
		}
	}
	for _, path := range files {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all.WriteString(computedClass.ReplaceAllString(string(text), "") + "\n\n")
	}
	return entry.ParseLDIF(all.String())
}

// dropInvalid asks a dry run of slapadd which records it refuses.
func dropInvalid(dir string, records []entry.Record) (valid []entry.Record, refused []string, err error) {
	defer os.RemoveAll(dir)
	var all strings.Builder
	for _, record := range records {
		all.WriteString(record.Text + "\n")
	}
	path := filepath.Join(dir, "all.ldif")
	slapd := Slapd{Dir: dir, Databases: []Database{{Suffix: "", LDIF: path}}}
	if err := slapd.Configure(); err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(path, []byte(all.String()), 0o600); err != nil {
		return nil, nil, err
	}
	// Its exit code tells only of the last record. A worse failure shows again in the real load.
	complaints, _ := slapd.slapadd(slapd.Databases[0], "-u", "-c", "-o", "value-check=yes")

	line := 1
	for _, record := range records {
		if strings.Contains(complaints, fmt.Sprintf("(line=%d)", line)) {
			refused = append(refused, record.DN)
		} else {
			valid = append(valid, record)
		}
		line += strings.Count(record.Text, "\n") + 1
	}
	return valid, refused, nil
}

// roughlyNormal ignores case and the spaces around commas, which is enough to find a parent.
func roughlyNormal(dn string) []string {
	rdns := entry.RDNs(strings.ToLower(dn))
	for i := range rdns {
		rdns[i] = strings.TrimSpace(rdns[i])
	}
	return rdns
}
