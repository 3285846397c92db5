package ldiffile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Filesystem types that package unix has no name for.
const (
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
	beegfsMagic = 0x19830326
)

// leaseState learns whether a file is open for writing by asking for a read
// lease. It gives the lease back at once, because a writer would wait for it.
func leaseState(file *os.File) writeState {
	fd := file.Fd()
	if mayBeRemote(int(fd)) {
		return unknown
	}
	switch _, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK); {
	case errors.Is(err, unix.EAGAIN):
		return writing
	case err != nil:
		return unknown
	}
	_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK) // Closing the file ends it too.
	return finished
}

// mayBeRemote reports whether a lease would mislead: this kernel does not know
// of writers on other machines, and NFS refuses leases for reasons of its own.
func mayBeRemote(fd int) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(fd, &stat) != nil {
		return true
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC,
		lustreMagic, gpfsMagic, beegfsMagic:
		return true
	}
	return false
}
