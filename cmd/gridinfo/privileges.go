package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gridinfo/gridinfo/internal/bdii"
)

// leaveRootForBDII makes a process started as root become the owner of a BDII's
// programs, as BDII's start scripts would. Whoever can put a program in those
// folders would otherwise have it run as root.
func leaveRootForBDII(confPath string) error {
	if confPath == "" || os.Geteuid() != 0 {
		return nil
	}
	conf, err := bdii.ReadConf(confPath)
	if err != nil {
		return err
	}
	for _, path := range []string{conf.ProviderDir, conf.PluginDir} {
		var folder syscall.Stat_t
		if err := syscall.Stat(path, &folder); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if folder.Uid == 0 {
			continue
		}
		if err := become(int(folder.Uid), int(folder.Gid), filepath.Dir(conf.PIDFile)); err != nil {
			return fmt.Errorf("cannot become user %d, who owns %s: %w", folder.Uid, path, err)
		}
		break
	}
	return nil
}

// become first makes the user's runDir, since under /run only root can.
func become(uid, fallbackGID int, runDir string) (err error) {
	groups := groupsOf(uid, fallbackGID)
	if os.Mkdir(runDir, 0o755) == nil {
		err = os.Lchown(runDir, uid, groups[0])
	}
	return errors.Join(err, syscall.Setgroups(groups), syscall.Setgid(groups[0]), syscall.Setuid(uid))
}

// groupsOf returns a user's groups, the primary one first. The fallback is only
// for a user that the system does not list, as a folder's group is often root.
func groupsOf(uid, fallback int) []int {
	var groups []int
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		others, _ := account.GroupIds()
		for _, id := range append([]string{account.Gid}, others...) {
			if gid, err := strconv.Atoi(id); err == nil {
				groups = append(groups, gid)
			}
		}
	}
	if len(groups) == 0 {
		return []int{fallback}
	}
	return groups
}
