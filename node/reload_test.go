package node_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gridinfo/gridinfo/node"
)

func reload(t *testing.T, n *node.Node, config node.Config) {
	t.Helper()
	if err := n.Reload(config); err != nil {
		t.Fatal(err)
	}
}

func TestReloadKeepsAddsAndRemovesSources(t *testing.T) {
	config := node.Config{TTL: time.Hour, Exec: node.List{"cat " + device(t, "kept"), "cat " + device(t, "removed")}}
	n := start(t, &config)
	expectDevices(t, n, local, "kept removed")
	before := n.Status().Sources[0]
	config.Exec, config.LDIF = config.Exec[:1], node.List{device(t, "added")}
	reload(t, n, config)
	expectDevices(t, n, local, "added kept")
	if after := n.Status().Sources; len(after) != 2 || !after[0].Refreshed.Equal(before.Refreshed) {
		t.Errorf("the source %+v did not carry on among %+v", before, after)
	}
}

func TestReloadChangesChildrenAndRegistrations(t *testing.T) {
	indexConfig, leafConfig := node.Config{GIIS: site}, node.Config{LDIF: node.List{device(t, "registered")}}
	index, leaf := start(t, &indexConfig), start(t, &leafConfig)
	indexConfig.Child = url(start(t, &node.Config{LDIF: node.List{device(t, "fixed")}}), local)
	reload(t, index, indexConfig)
	expectDevices(t, index, site, "fixed")

	leafConfig.Register, leafConfig.RegisterPeriod = url(index, site), 200*time.Millisecond
	reload(t, leaf, leafConfig)
	awaitDevices(t, index, "fixed registered")

	indexConfig.Child, leafConfig.Register = nil, nil
	reload(t, index, indexConfig)
	reload(t, leaf, leafConfig)
	awaitDevices(t, index, "")
}

func TestARefusedReloadAppliesNothing(t *testing.T) {
	config := node.Config{GIIS: site, LDIF: node.List{device(t, "old")}}
	n := start(t, &config)
	for want, change := range map[string]func(*node.Config){
		"listen has changed":     func(c *node.Config) { c.Listen = "127.0.0.2:0" },
		"data has changed":       func(c *node.Config) { c.Data = t.TempDir() },
		"schema has changed":     func(c *node.Config) { c.Schema = node.List{write(t, "")} },
		"log-format has changed": func(c *node.Config) { c.LogFormat = "json" },
		"giis has changed":       func(c *node.Config) { c.GIIS = "" },
		"giis-mode has changed":  func(c *node.Config) { c.GIISMode = "chain" },
		"giis-poll":              func(c *node.Config) { c.GIISPoll = time.Hour },
		"grace has changed":      func(c *node.Config) { c.Grace = time.Hour },
		"BDII":                   func(c *node.Config) { c.TopURLs = write(t, "") },
		"is negative":            func(c *node.Config) { c.TTL = -1 },
		"no such file":           func(c *node.Config) { c.LDIF = node.List{t.TempDir() + "/absent"} },
		"holds the name":         func(c *node.Config) { c.Child = node.List{"ldap://127.0.0.1:1/o=a", "ldap://127.0.0.1:2/o=a"} },
	} {
		next := config
		next.LDIF = node.List{device(t, "new")}
		change(&next)
		if err := n.Reload(next); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expectDevices(t, n, "o=grid", "old")
	}
}
