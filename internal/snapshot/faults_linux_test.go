package snapshot

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// rerun runs tests again in a process with other attributes.
func rerun(t *testing.T, pattern string, attributes *syscall.SysProcAttr) {
	dir, err := os.MkdirTemp("", "rerun")
	fixture.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	binary, err := os.ReadFile(os.Args[0])
	fixture.Must(t, errors.Join(err, os.Chmod(dir, 0o777), os.WriteFile(dir+"/test", binary, 0o755)))
	command := exec.Command(dir+"/test", "-test.run", pattern)
	command.Dir, command.SysProcAttr = dir, attributes
	command.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir, "RERUN=1"}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Skipf("such a process cannot be started here: %v", err)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("all the tests have run as one")
	}
	nobody := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	rerun(t, "LostCopies|Mapping|OpenDescriptor|ACL|Deeper|InterruptedCopy|WhatStays|Closed|KilledRewind", nobody)
}

func TestWriteThroughAMapping(t *testing.T) {
	for name, parent := range map[string]string{"disk": os.TempDir(), "tmpfs": "/dev/shm"} {
		t.Run(name, func(t *testing.T) {
			root, err := os.MkdirTemp(parent, "mapping")
			if err != nil {
				t.Skip(err)
			}
			defer os.RemoveAll(root)
			l := newLab(t, "")
			l.root = root
			l.sh("echo 0 >f" + age)
			l.guard(Rules{Mode: Strict}, "")
			file, err := os.OpenFile(root+"/f", os.O_RDWR, 0)
			fixture.Must(t, err)
			page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
			fixture.Must(t, errors.Join(err, file.Close()))
			defer func() { _ = unix.Munmap(page) }()

			run, err := l.try(Rules{Mode: Open}, func() { page[0]++; l.sh(age) })
			if fixture.Must(t, err); run.Kept != 1 {
				t.Errorf("the program's write went unseen: %+v", run)
			}
			l.guard(Rules{Mode: Strict}, "")
			page[0]++ // the user's, to a page that is dirty already
			l.guard(Rules{Mode: Strict}, "rm f")
			l.sh("grep 2 f")
		})
	}
}

func TestWritesToAnOpenDescriptorAreKept(t *testing.T) {
	for name, script := range map[string]string{"replaced": "echo old >log", "removed": ""} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, script)
			want := listing(t, l.root)
			var log *os.File
			run, err := l.try(Rules{Mode: Strict}, func() {
				l.sh("echo during >>log")
				log, _ = os.OpenFile(l.root+"/log", os.O_WRONLY|os.O_APPEND, 0)
			})
			fixture.Must(t, err)
			_, err = log.WriteString("after\n")
			fixture.Must(t, errors.Join(err, log.Close()))
			l.expect(l.root, want)
			_, kept, found := strings.Cut(strings.Join(run.Notes, ""), "goes to ")
			if text, _ := os.ReadFile(kept); !found || !bytes.HasSuffix(text, []byte("during\nafter\n")) {
				t.Errorf("%q holds %q", run.Notes, text)
			}
		})
	}
	t.Run("deleted by the program", func(t *testing.T) {
		l := newLab(t, "echo old >log")
		log, err := os.OpenFile(l.root+"/log", os.O_WRONLY, 0)
		fixture.Must(t, err)
		defer log.Close()
		if run := l.guard(Rules{Mode: Strict}, "rm log"); !strings.Contains(strings.Join(run.Notes, ""), "deleted log open") {
			t.Errorf("%q", run.Notes)
		}
	})
}

// someACL is user::rw-, user:1234:rw-, group::---, mask::rw-, other::---.
const someACL = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\xd2\x04\x00\x00" +
	"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"

func TestACLsComeBack(t *testing.T) {
	l := newLab(t, "mkdir d; echo 1 >f; echo 2 >d/plain")
	want := map[[2]string]string{
		{"f", accessACL}: someACL, {"f", "user.note"}: "mine", {"d", defaultACL}: someACL, {"d/plain", accessACL}: "",
	}
	for key, value := range want {
		if value == "" {
			continue
		}
		if err := unix.Setxattr(l.root+"/"+key[0], key[1], []byte(value), 0); err != nil {
			t.Skipf("no ACLs here: %v", err)
		}
	}
	check := func(root, after string) {
		for key, value := range want {
			got := make([]byte, 100)
			size, _ := unix.Getxattr(root+"/"+key[0], key[1], got)
			if string(got[:max(size, 0)]) != value {
				t.Errorf("after %s, %v is %q", after, key, got[:max(size, 0)])
			}
		}
	}
	c := l.checkpoints(0)
	for _, script := range []string{"echo x >f; echo x >d/plain", "rm -r f d", "chmod 0 f d"} {
		l.guard(Rules{Mode: Strict}, script)
		check(l.root, script)
		c.call(script)
		c.rewind(RewindRequest{})
		check(l.root, "rewinding "+script)
	}
	_, err := l.try(Rules{Mode: Strict}, func() { fixture.Must(t, unix.Removexattr(l.root+"/f", accessACL)) })
	fixture.Must(t, err)
	check(l.root, "removing the ACL")
	fixture.Must(t, l.Create(l.dir+"/copy", l.root))
	check(l.dir+"/copy", "a copy")
}

func TestFullStore(t *testing.T) {
	if os.Getenv("RERUN") == "" {
		rerun(t, "^TestFullStore$", &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		})
		return
	}
	l := newLab(t, "mkdir ../../state; echo 1 >f; chmod 755 f")
	if err := unix.Mount("tmpfs", l.StateDir, "tmpfs", 0, "size=256k"); err != nil {
		t.Skipf("no small file system: %v", err)
	}
	defer func() { _ = unix.Unmount(l.StateDir, unix.MNT_DETACH) }()
	const fill = "; cat /dev/zero >>../../state/filler || true"
	run, err := l.try(Rules{Mode: Strict, NoExec: []string{"f"}}, func() { l.sh("echo 2 >f" + fill) })
	if fixture.Must(t, err); run.ExitCode() != statusFailed {
		t.Fatalf("%+v", run)
	}
	l.sh(":" + fill)
	_, err = l.Recover(l.root, true)
	fixture.Must(t, err)
	if l.sh("grep 2 f; test -x f"); l.CutShort(l.root) {
		t.Error("the run is still unfinished")
	}

	c := l.checkpoints(0)
	for _, free := range []string{":" + fill, "truncate -s -32k ../../state/filler; seq 20000 >large"} {
		l.sh(free)
		point, _ := c.Begin(PlannedCall{ID: "id", Opaque: true})
		if point.Complete || point.Why != DiskFull || point.Holds(l.root) || point.Holds(filepath.Join(l.root, "large")) {
			t.Errorf("%+v", point)
		}
	}
}
