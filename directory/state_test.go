package directory_test

import (
	"testing"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/schema"
)

func TestWithUnknownState(t *testing.T) {
	s, b := schema.New(), new(directory.Builder)
	entries := []directory.Entry{
		build(t, s, b, "cn=a", "cn=a", "GlueServiceStatus=OK", "sn=b"),
		build(t, s, b, "cn=c", "cn=c"),
	}
	marked := directory.WithUnknownState(s, entries)
	if got := describe(marked[0]); got != "cn=a GlueServiceStatus=Unknown sn=b" || marked[1] != entries[1] {
		t.Errorf("got %q and %q", got, describe(marked[1]))
	}
	if entries[0].Value("GlueServiceStatus") != "OK" {
		t.Error("the caller's entries were changed")
	}
}
