package store

import (
	"fmt"
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/schema"
)

// queues returns 20,000 queues at 200 sites. One in ten depends on load.
func queues(b *testing.B, s *schema.Schema, load int) []directory.Entry {
	entries := make([]directory.Entry, 20_000)
	for i := range entries {
		id, free := fmt.Sprintf("GlueCEUniqueID=ce%d.site%d.example.org", i, i%200), i%1000
		if i%10 == 0 {
			free += load
		}
		entries[i] = searchtest.Entry(b, s, fmt.Sprintf("%s,Mds-Vo-name=site%d,o=grid", id, i%200), "objectClass=GlueCE", id,
			fmt.Sprint("GlueCEStateFreeCPUs=", free), fmt.Sprint("GlueCEStateWaitingJobs=", i%7))
	}
	return entries
}

var benchmarkFilters = []struct{ name, filter string }{
	{"equality", "(GlueCEUniqueID=ce77.site77.example.org)"},
	{"ranges", "(&(objectClass=GlueCE)(GlueCEStateFreeCPUs>=990)(GlueCEStateWaitingJobs<=1))"},
	{"substring", "(GlueCEUniqueID=*.site123.*)"},
	{"everything", "(objectClass=*)"},
}

func BenchmarkSearch(b *testing.B) {
	s := New(schema.New())
	s.NewSource("grid", 0).Replace(queues(b, s.schema, 0))
	for _, test := range benchmarkFilters {
		b.Run(test.name, func(b *testing.B) {
			q, answer := everywhere(b, s, test.filter), directory.Answer{Found: find(b, s, test.filter)}
			b.ReportAllocs()
			for b.Loop() {
				answer.Found = answer.Found[:0]
				if err := s.Search(b.Context(), q, &answer); err != nil || len(answer.Found) == 0 {
					b.Fatalf("%d entries, error %v", len(answer.Found), err)
				}
			}
		})
	}
}

func BenchmarkReplace(b *testing.B) {
	sch := schema.New()
	idle := queues(b, sch, 0)
	b.Run("first load", func(b *testing.B) {
		for b.Loop() {
			New(sch).NewSource("grid", 0).Replace(idle)
		}
	})
	for load, name := range []string{"unchanged", "a tenth changed"} {
		b.Run(name, func(b *testing.B) {
			s, contents := New(sch), [][]directory.Entry{queues(b, sch, load), idle}
			source := s.NewSource("grid", 0)
			source.Replace(idle)
			for _, test := range benchmarkFilters {
				find(b, s, test.filter)
			}
			for i := 0; b.Loop(); i++ {
				if changes := source.Replace(contents[i%2]); changes != (Changes{Modified: load * len(idle) / 10}) {
					b.Fatalf("%+v", changes)
				}
			}
		})
	}
}
