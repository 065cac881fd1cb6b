package snapshot

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestMountsAreNotEntered(t *testing.T) {
	if os.Getenv("RERUN") == "" {
		rerun(t, "^TestMountsAreNotEntered$", &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		})
		return
	}
	l := newLab(t, `mkdir -p ../shared/d "my data" node_modules web/node_modules/{a,cache}; touch package.json web/package.json; echo 0 >../shared/d/f`)
	bind := func(from, to string) {
		if err := unix.Mount(from, to, "", unix.MS_BIND, ""); err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { _ = unix.Unmount(to, unix.MNT_DETACH) })
	}
	bind(l.root, l.root)
	c := l.checkpoints(0)
	if point := c.start("before"); !point.Complete {
		t.Errorf("a root may be a mount: %+v", point)
	}
	c.finish("before")
	for _, dir := range []string{"/my data", "/node_modules", "/web/node_modules/cache"} {
		bind(l.dir+"/parent/shared", l.root+dir)
		for _, writes := range [][]string{nil, {dir[1:]}} {
			if gaps := c.start("look", writes...).Missing(l.root + dir); !slices.Equal(gaps, []Gap{{Name(l.root + dir), Mount}}) {
				t.Errorf("%s: %v", dir, gaps)
			}
			c.finish("look")
		}
		if CanBeRebuilt(l.root, l.root+dir, os.Getenv) {
			t.Errorf("%s can be rebuilt", dir)
		}
	}
	for _, opaque := range []bool{false, true} {
		point, err := c.Begin(PlannedCall{ID: "rm", Opaque: opaque, Writes: []string{l.root + "/my data/d"}})
		if fixture.Must(t, err); len(point.Missing(l.root+"/my data/d")) > 0 {
			t.Errorf("%+v", point)
		}
		l.sh("rm -r 'my data/d'")
		c.finish("rm")
		c.rewind(RewindRequest{})
		l.sh("grep 0 ../shared/d/f")
	}
}
