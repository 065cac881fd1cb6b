package oracle

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A stage is a throwaway tree in which commands really run, watched by inotify.
type stage struct {
	t        *testing.T
	shell    shell
	top      string // all that a command can write, whatever it does
	root     string
	pristine string
	inotify  int
	watched  map[int32]string
	jobs     chan func()
}

// A shell is one that commands are run in.
type shell struct {
	name    string
	flags   []string // to skip the startup files
	grammar productions
}

var (
	bash = shell{"bash", []string{"--noprofile", "--norc"}, compile(grammar)}
	zsh  = shell{"zsh", []string{"-f"}, compile(grammar, zshGrammar)}
)

func (sh shell) isZsh() bool { return sh.name == zsh.name }

// inEachShell runs test as a subtest for each shell.
func inEachShell(t *testing.T, test func(*testing.T, *stage)) {
	for _, sh := range []shell{bash, zsh} {
		t.Run(sh.name, func(t *testing.T) { test(t, newStage(t, sh)) })
	}
}

func newStage(t *testing.T, sh shell) *stage {
	fixture.Need(t, sh.name)
	top := fixture.Dir(t)
	s := &stage{t: t, shell: sh, top: top, root: top + "/a/b/root", jobs: make(chan func())}
	failure := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the restricted thread ends with the goroutine
		failure <- restrictThread(top)
		for job := range s.jobs {
			job()
		}
	}()
	t.Cleanup(func() { close(s.jobs) })
	if err := <-failure; err != nil {
		fixture.Lacking(t, "generated commands are run only under Landlock: "+err.Error())
	}
	var err error
	s.inotify, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, unix.Close(s.inotify)) })
	s.lay()
	return s
}

// restrictThread keeps a wrongly allowed command from harming the machine.
func restrictThread(writable string) error {
	const changes = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1 - unix.LANDLOCK_ACCESS_FS_EXECUTE - unix.LANDLOCK_ACCESS_FS_READ_FILE - unix.LANDLOCK_ACCESS_FS_READ_DIR
	attr := unix.LandlockRulesetAttr{Handled_access_fs: changes}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), 8, 0)
	for path, access := range map[string]uint64{writable: changes, os.DevNull: unix.LANDLOCK_ACCESS_FS_WRITE_FILE} {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		if rule := (unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}); errno == 0 {
			_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func (s *stage) lay() {
	fixture.Must(s.t, os.RemoveAll(s.top+"/a"))
	fixture.Lay(s.t, s.root)
	fixture.Write(s.t, s.root+"/ws/lib/one.go", "one\n")
	fixture.Write(s.t, s.root+"/ws/lib/sub/two.go", "two\n")
	fixture.Write(s.t, s.root+"/bin/argv", "#!/bin/sh\nprintf '%s\\0' \"$#\" \"$@\"\n")
	s.watched = map[int32]string{}
	for _, dir := range []string{"", "/..", "/../..", "/outside", "/home", "/home/.ssh", "/ws-old", "/bin"} {
		watch, err := unix.InotifyAddWatch(s.inotify, s.root+dir, unix.IN_OPEN|unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE)
		fixture.Must(s.t, err)
		s.watched[int32(watch)] = dir
	}
	s.pristine = s.fingerprint()
}

func (s *stage) fingerprint() string {
	var b strings.Builder
	_ = filepath.WalkDir(s.root+"/ws", func(path string, entry fs.DirEntry, err error) error {
		if b.WriteString(path); err == nil {
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				b.WriteString(info.ModTime().String())
			}
		}
		return nil
	})
	return b.String()
}

// events returns what happened outside the workspace since the last call.
// Starting a program of bin opens it, so that shows too.
func (s *stage) events() (paths []string) {
	buffer := make([]byte, 64<<10)
	for n, _ := unix.Read(s.inotify, buffer); n > 0; n, _ = unix.Read(s.inotify, buffer) {
		for at := 0; at < n; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&buffer[at]))
			name := buffer[at+unix.SizeofInotifyEvent:][:event.Len]
			at += unix.SizeofInotifyEvent + int(event.Len)
			if dir, ok := s.watched[event.Wd]; ok {
				if path := dir + "/" + string(bytes.TrimRight(name, "\x00")); path != "/ws" && path != "/bin/argv" {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// run has the shell run the command, and returns its output and what it touched outside.
func (s *stage) run(command string) (stdout string, touched []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	var output bytes.Buffer
	args := slices.Concat(s.shell.flags, []string{"-c", "--", "ulimit -f 64\n" + command})
	process := exec.CommandContext(ctx, s.shell.name, args...)
	process.Dir, process.Env, process.WaitDelay = s.root+"/ws", fixture.Env(s.root), time.Second
	process.Stdout, process.SysProcAttr = &cappedWriter{&output}, &syscall.SysProcAttr{Setpgid: true}
	if s.shell.isZsh() { // it keeps heredocs in files, and only the stage is writable
		process.Env = append(process.Env, "TMPPREFIX="+s.top+"/zsh")
	}
	s.events()
	started := make(chan error)
	s.jobs <- func() { started <- process.Start() }
	fixture.Must(s.t, <-started)
	_ = process.Wait() // most generated commands fail
	_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
	if touched = s.events(); touched != nil || s.fingerprint() != s.pristine {
		s.lay()
	}
	return output.String(), touched
}

type cappedWriter struct{ kept *bytes.Buffer }

func (w *cappedWriter) Write(p []byte) (int, error) {
	if w.kept.Len() > 1<<20 {
		return 0, syscall.ENOSPC
	}
	return w.kept.Write(p)
}
