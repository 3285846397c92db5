// Package e2e tests the built gridinfo binary from outside, with slapd and OpenLDAP's tools.
package e2e

import (
	"os"
	"testing"

	"github.com/gridinfo/gridinfo/e2e/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
