package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
)

// mountTable reads lines of "device mountpoint type".
func mountTable(lines ...string) (table []disk.PartitionStat) {
	for _, line := range lines {
		fields := strings.Fields(line)
		table = append(table, disk.PartitionStat{Device: fields[0], Mountpoint: fields[1], Fstype: fields[2]})
	}
	return table
}

func mountsOf(m *machine) string {
	var mounts []string
	for _, f := range m.filesystems {
		mounts = append(mounts, f.mount)
	}
	return strings.Join(mounts, " ")
}

func TestChoiceOfFilesystems(t *testing.T) {
	measure := func(mount string) (space, error) {
		switch mount {
		case "/", "/volume":
			return space{size: 500}, nil
		case "/sizeless":
			return space{}, nil
		case "/private":
			return space{}, fs.ErrPermission
		}
		return space{size: 900}, nil
	}
	for name, test := range map[string]struct {
		table []disk.PartitionStat
		want  string
	}{
		"pseudo": {mountTable("/dev/a / ext4", "tmpfs /run tmpfs", "overlay /c overlay", "x /sizeless newfs"), "/"},
		"one device twice": {
			mountTable("/dev/b /srv/bound xfs", "/dev/b /srv xfs", "nas:/h /home nfs", "nas:/h /home2 nfs"), "/srv /home",
		},
		"shared source":  {mountTable("/dev/fuse /a fuse", "/dev/fuse /b fuse", "none /c 9p", "none /d 9p"), "/a /b /c /d"},
		"mounted over":   {mountTable("auto /net autofs", "nas:/ /net nfs", "/dev/a /tmp ext4", "tmpfs /tmp tmpfs"), "/net"},
		"container":      {mountTable("overlay / overlay", "/dev/a /volume ext4", "/dev/b /data xfs"), "/ /data"},
		"another user's": {mountTable("me@host:/ /private fuse.sshfs"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var m machine
			m.measureFilesystems(t.Context(), newMountProber(measure), test.table)
			if got := mountsOf(&m); got != test.want || len(m.faults) > 0 {
				t.Errorf("got %q and %v, want %q", got, m.faults, test.want)
			}
		})
	}
}

func TestDeadMountsAreWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stuck atomic.Int32
		revived := make(chan struct{})
		prober := newMountProber(func(mount string) (space, error) {
			if mount != "/alive" {
				stuck.Add(1)
				<-revived
			}
			return space{size: 1}, nil
		})
		run := func() *machine {
			var m machine
			m.measureFilesystems(t.Context(), prober, mountTable("a:/ /a nfs", "b:/ /b nfs", "/dev/c /alive ext4"))
			return &m
		}
		start := time.Now()
		for range 3 {
			if m := run(); mountsOf(m) != "/alive" || len(m.faults) != 2 {
				t.Errorf("got %q and %v", mountsOf(m), m.faults)
			}
		}
		if waited := time.Since(start); waited != probeLimit || stuck.Load() != 2 {
			t.Errorf("waited %v with %d calls stuck", waited, stuck.Load())
		}
		close(revived)
		synctest.Wait()
		if m := run(); mountsOf(m) != "/a /b /alive" {
			t.Errorf("after the mounts came back, got %q", mountsOf(m))
		}
	})
}

func TestMountedFileHasNoSpace(t *testing.T) {
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := measureMount(file); err != nil || got != (space{}) {
		t.Errorf("got %v, %v", got, err)
	}
}
