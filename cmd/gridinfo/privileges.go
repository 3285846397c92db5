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
// provider folder, as BDII's start scripts would. Whoever can put a program in
// that folder would otherwise have it run as root.
func leaveRootForBDII(confPath string) error {
	if confPath == "" || os.Geteuid() != 0 {
		return nil
	}
	conf, err := bdii.ReadConf(confPath)
	if err != nil {
		return err
	}
	var folder syscall.Stat_t
	if err := syscall.Stat(conf.ProviderDir, &folder); err != nil || folder.Uid == 0 {
		return err
	}
	uid, gid := int(folder.Uid), int(folder.Gid)
	// Under /run, only root can make the folder.
	if dir := filepath.Dir(conf.PIDFile); os.Mkdir(dir, 0o755) == nil {
		err = os.Lchown(dir, uid, gid)
	}
	if err := errors.Join(err, syscall.Setgroups(groupsOf(uid)), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return fmt.Errorf("cannot become user %d, who owns %s: %w", uid, conf.ProviderDir, err)
	}
	return nil
}

// groupsOf gives none for a user that the system does not list.
func groupsOf(uid int) []int {
	account, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return nil
	}
	names, _ := account.GroupIds()
	var groups []int
	for _, name := range names {
		if gid, err := strconv.Atoi(name); err == nil {
			groups = append(groups, gid)
		}
	}
	return groups
}
