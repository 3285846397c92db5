package host

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/common"
	"github.com/shirou/gopsutil/v4/disk"
)

type filesystem struct {
	mount string
	space
}

func (m *machine) readFilesystems(ctx context.Context, mounts *mountProber) error {
	// The default is the mounts of process 1, which may be in another namespace.
	own := context.WithValue(ctx, common.EnvKey, common.EnvMap{common.HostProcMountinfo: "/proc/self/mountinfo"})
	// Without "all", network filesystems and a container's root are left out.
	table, err := disk.PartitionsWithContext(own, true)
	m.measureFilesystems(ctx, mounts, table)
	return err
}

// measureFilesystems gives each store of data in a mount table once.
func (m *machine) measureFilesystems(ctx context.Context, mounts *mountProber, table []disk.PartitionStat) {
	candidates := storageMounts(table)
	probes := make([]*probe, len(candidates))
	for i, mount := range candidates {
		probes[i] = mounts.start(mount.Mountpoint)
	}
	seen := map[string]bool{}
	var overlaySize uint64
	for i, mount := range candidates {
		measured, err := probes[i].wait(ctx)
		switch {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist):
			// It is another user's, or has just been unmounted.
		case err != nil:
			m.note("the filesystem at "+mount.Mountpoint, err)
		case measured.size == 0, seen[deviceOf(mount)]:
		case measured.size == overlaySize:
			// An overlay reports the disk beneath it, and this is a volume on that disk.
		default:
			seen[deviceOf(mount)] = true
			m.filesystems = append(m.filesystems, filesystem{mount.Mountpoint, measured})
			if mount.Fstype == "overlay" {
				overlaySize = measured.size
			}
		}
	}
}

// storageMounts returns the visible mounts that may hold data, with the best
// name for a device, which is its shortest, first.
func storageMounts(table []disk.PartitionStat) []disk.PartitionStat {
	visible := map[string]disk.PartitionStat{}
	for _, mount := range table {
		visible[mount.Mountpoint] = mount
	}
	maps.DeleteFunc(visible, func(point string, mount disk.PartitionStat) bool {
		return point != "/" && isPseudo(mount.Fstype)
	})
	return slices.SortedFunc(maps.Values(visible), func(a, b disk.PartitionStat) int {
		return cmp.Or(cmp.Compare(len(a.Mountpoint), len(b.Mountpoint)), cmp.Compare(a.Mountpoint, b.Mountpoint))
	})
}

// isPseudo need not know every type, because most others have a size of zero.
func isPseudo(kind string) bool {
	switch kind {
	case "autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "debugfs", "devfs", "devpts",
		"devtmpfs", "efivarfs", "fuse.fuse-overlayfs", "fuse.gvfsd-fuse", "fuse.lxcfs", "fuse.portal",
		"fuse.snapfuse", "fusectl", "hugetlbfs", "mqueue", "nfsd", "nsfs", "nullfs", "overlay", "proc", "pstore",
		"ramfs", "rpc_pipefs", "securityfs", "selinuxfs", "squashfs", "sysfs", "tmpfs", "tracefs":
		return true
	}
	return false
}

// deviceOf returns what all mounts of one device have in common.
func deviceOf(mount disk.PartitionStat) string {
	// Unrelated filesystems share such sources as "none" and "/dev/fuse".
	if mount.Device == "/dev/fuse" || !strings.Contains(mount.Device, "/") {
		return "at " + mount.Mountpoint
	}
	return mount.Device
}
