package program_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridinfo/gridinfo/internal/searchtest"
	"github.com/gridinfo/gridinfo/providers/program"
	"github.com/gridinfo/gridinfo/schema"
)

func TestAStreamIsAppliedWhileItsProgramRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := filepath.Join(t.TempDir(), "seen")
	options := shell(printEntry + `echo; until [ -e "$SEEN" ]; do sleep 0.01; done; printf 'dn: o=grid\nchangetype: delete\n\n'; sleep 60`)
	options.Env = []string{"SEEN=" + seen}
	var commits []string
	err := program.New(options).Stream(ctx, searchtest.NewFeed(schema.New(), func(description string) error {
		if commits = append(commits, description); len(commits) == 2 {
			cancel()
		}
		return os.WriteFile(seen, nil, 0o600)
	}))
	if err == nil || !slices.Equal(commits, []string{"whole o=grid", "-o=grid"}) {
		t.Errorf("got the commits %q and the error %v", commits, err)
	}
}

func TestTheEndOfAStreamSaysWhy(t *testing.T) {
	for want, test := range map[string]struct {
		script  string
		refusal error
	}{
		"should run for as long as the server": {"true", nil},
		"exit status 3":                        {"exit 3", nil},
		"too many":                             {"sleep 60", errors.New("too many")},
	} {
		feed := searchtest.NewFeed(schema.New(), func(string) error { return test.refusal })
		err := program.New(shell(printEntry+"echo; "+test.script)).Stream(t.Context(), feed)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
