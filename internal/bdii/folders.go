package bdii

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/directory/ldif"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/providers/program"
)

// The programs with which a BDII pulls its children, and marks their entries
// when they are gone. gridinfo does their work itself.
const (
	sitePuller   = "glite-info-provider-site"
	topPuller    = "glite-info-provider-top"
	statusPlugin = "glite-info-plugin-delayed-delete-status"
)

// FindLists fills in the lists of children and the site's name, where they are
// not set and the configuration is that of a site or a top BDII.
func (o *Options) FindLists() error {
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	usual := filepath.Join(filepath.Dir(o.Conf.Path), "gip", "site-urls.conf")
	if o.Conf.Path != "" && o.SiteURLs == "" && exists(usual) {
		o.SiteURLs = usual
	}
	if o.Conf.Path != "" && o.TopURLs == "" && exists(filepath.Join(o.Conf.ProviderDir, topPuller)) {
		o.TopURLs = "/var/cache/glite/top-urls.conf"
	}
	if !utf8.ValidString(o.SiteName) {
		return errors.New("the site's name is not UTF-8")
	}
	if o.SiteURLs == "" || o.SiteName != "" {
		return nil
	}
	defaults, err := readVariables(filepath.Join(filepath.Dir(o.SiteURLs), "glite-info-site-defaults.conf"))
	if err == nil {
		o.SiteName = defaults.get("SITE_NAME")
		err = errors.Join(defaults.problems...)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if hostname, _ := os.Hostname(); o.SiteName == "" {
		_, o.SiteName, _ = strings.Cut(hostname, ".")
	}
	if o.SiteName == "" {
		return errors.New("the site has no name: give --site-name, or SITE_NAME in glite-info-site-defaults.conf beside " + o.SiteURLs)
	}
	return nil
}

func (o *Options) replaces(name string) bool {
	puller := strings.TrimSuffix(name, "-glue2")
	return name == statusPlugin || puller == sitePuller && o.SiteURLs != "" || puller == topPuller && o.TopURLs != ""
}

// programsIn lists what BDII would run: everything executable but editors' backups.
func (o *Options) programsIn(folder string) ([]string, error) {
	files, err := os.ReadDir(folder)
	var paths []string
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !strings.HasSuffix(path, "~") && !o.replaces(file.Name()) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// scanFolders starts the providers and plugins that are new, and removes those
// that have gone.
func (b *BDII) scanFolders() {
	conf := &b.options.Conf
	providers, providersErr := b.options.programsIn(conf.ProviderDir)
	plugins, pluginsErr := b.options.programsIn(conf.PluginDir)
	if errors.Join(providersErr, pluginsErr) != nil {
		// A folder that is being replaced has not lost its programs.
		return
	}
	if b.plugins.keepOnly(plugins) {
		b.republish()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for path, source := range b.sources {
		if path != conf.LDIFDir && !slices.Contains(providers, path) && !slices.Contains(plugins, path) {
			source.Remove()
			delete(b.sources, path)
		}
	}
	for _, path := range providers {
		b.ensure(path, providerRank, b.provide)
	}
	for _, path := range plugins {
		b.ensure(path, pluginRank, b.runPlugin)
	}
}

func (b *BDII) ensure(path string, rank int64, run func(context.Context, string, *directory.Edition) error) {
	if b.sources[path] != nil {
		return
	}
	options := b.sourceOptions()
	options.Name, options.Rank, options.Wait, options.Warm = path, rank, -1, rank == providerRank
	options.Provider = gris.ProviderFunc(func(ctx context.Context, out *directory.Edition) error { return run(ctx, path, out) })
	b.sources[path] = b.gris.Add(options)
}

// command runs a program as BDII does: through the shell, so that a script needs
// no #! line.
func (b *BDII) command(path string) program.Options {
	return program.Options{
		Command: append(program.Shell(`exec "$0"`), path),
		Stderr:  program.LogTo(b.gris.Logger().With("source", path)),
	}
}

func (b *BDII) provide(ctx context.Context, path string, out *directory.Edition) error {
	err := program.New(b.command(path)).Provide(ctx, out)
	if errors.Is(err, ldif.ErrEmpty) && out.Serving == 0 {
		// Many of BDII's providers have nothing to say on most hosts.
		return nil
	}
	return forgiveExitStatus(err, len(out.Entries()))
}

// forgiveExitStatus accepts what a program printed whatever its exit status, as
// BDII does. One that failed and printed no record is broken, and must not look well.
func forgiveExitStatus(err error, records int) error {
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() && records > 0 {
		return nil
	}
	return err
}
