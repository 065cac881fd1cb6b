package snapshot

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// hasOwnMounts reports whether the test runs in a mount namespace of its own. If not, it runs it in one.
func hasOwnMounts(t *testing.T) bool {
	if os.Getenv("RERUN") != "" {
		return true
	}
	attributes := &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		attributes = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
	}
	rerun(t, "^"+t.Name()+"$", attributes)
	return false
}

func mountTmpfs(t *testing.T, dir, size string) {
	fixture.Must(t, os.MkdirAll(dir, 0o700))
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("no small file system: %v", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
}

func TestAFullDiskStillKeepsAFileFromDeletion(t *testing.T) {
	if !hasOwnMounts(t) {
		return
	}
	l := labAt(t, fixture.Dir(t))
	mountTmpfs(t, l.dir, "3m")
	fixture.Must(t, os.MkdirAll(l.root, 0o755))
	l.sh("head -c 2500000 /dev/urandom >large; echo 1 >small")
	want, c := listing(t, l.root), l.checkpoints(0)
	if point := c.start("id"); !slices.Equal(point.Gaps, []Gap{{Name(l.root + "/large"), Linked}}) {
		t.Errorf("%+v", point)
	}
	l.sh("rm large small")
	c.finish("id")
	c.rewind(RewindRequest{})
	l.expect(l.root, want)
}

func TestAStoreOnAnotherFileSystemCannotLink(t *testing.T) {
	if !hasOwnMounts(t) {
		return
	}
	l := newLab(t, largeFile)
	mountTmpfs(t, l.StateDir, "1m")
	for maxSize, why := range map[int64]Reason{smallStore: TooLarge, 0: DiskFull} {
		if point := l.checkpoints(maxSize).start("id"); !slices.Equal(point.Gaps, []Gap{{Name(l.root + "/large"), why}}) {
			t.Errorf("%+v", point)
		}
	}
}

func TestACloneKeepsAFileWhole(t *testing.T) {
	if _, err := os.Stat("/sbin/mkfs.xfs"); err != nil || os.Geteuid() != 0 {
		t.Skip("it takes root and mkfs.xfs")
	}
	if !hasOwnMounts(t) {
		return
	}
	outer := newLab(t, "truncate -s 320M image; /sbin/mkfs.xfs -q -m reflink=1 image; mkdir xfs; mount -o loop image xfs || rmdir xfs")
	l := labAt(t, outer.root+"/xfs")
	if !exists(l.dir) {
		t.Skip("XFS cannot be mounted here")
	}
	defer func() { _ = unix.Unmount(l.dir, unix.MNT_DETACH) }()
	fixture.Must(t, os.MkdirAll(l.root, 0o755))
	// There is no room for the file twice.
	l.sh("head -c 150M <(yes) >large; chmod 640 large; cksum large >../sum" + age)
	c := l.checkpoints(0)
	for _, script := range []string{"printf one | dd of=large conv=notrunc", "printf two | dd of=large conv=notrunc bs=1 seek=70001", "rm large"} {
		if point := c.start("id"); !point.Complete {
			t.Errorf("%+v", point)
		}
		l.sh(script)
		c.finish("id")
	}
	for range 3 {
		c.rewind(RewindRequest{})
	}
	l.sh("cksum large | cmp - ../sum; test $(stat -c %a%h large) = 6401")
}

func TestRewindNeverOverwritesWhatItCannotSave(t *testing.T) {
	if !hasOwnMounts(t) {
		return
	}
	l := newLab(t, "echo 0 | tee grown small")
	mountTmpfs(t, l.StateDir, "1m") // so that it cannot be linked
	c := l.checkpoints(1 << 20)
	c.call("echo 1 | tee grown small")
	l.sh("head -c 2000000 /dev/urandom >grown")
	mine := listing(t, l.root)["grown"]
	if result := c.rewind(RewindRequest{Force: true}, "grown"); result.Left[0].Why != NotSaved {
		t.Errorf("%+v", result.Left)
	}
	if listing(t, l.root)["grown"] != mine {
		t.Error("the only copy was overwritten")
	}
	l.sh("grep -x 0 small")
}
