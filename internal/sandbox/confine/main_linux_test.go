package confine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

func TestMain(m *testing.M) {
	if os.Args[0] == stagerName {
		fmt.Fprintln(os.Stderr, "stage:", stage(os.Args[1:]))
		os.Exit(99)
	}
	child.TakeOver(kernel.Helper)
	fixture.Main(m, "shellguard", "shellguard-mcp")
}

const stagerName = "stager"

// stage makes this process look like another system or user, step by step, and then executes what follows "--".
func stage(args []string) error {
	runtime.LockOSThread()
	for ; args[0] != "--"; args = args[1:] {
		var err error
		switch step := strings.Split(args[0], "\n"); step[0] {
		case "no-landlock":
			err = failCall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, unix.ENOSYS)
		case "no-scopes": // the ABI promises them, as in RHEL 9.7
			err = failRulesets(24)
		case "no-port-rules": // nor scopes, as in Linux 6.1
			err = failRulesets(16)
		case "no-killable-wait": // as before Linux 5.19
			_, err = filterCall(unix.SYS_SECCOMP, condition{1, unix.BPF_JSET, unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV}, unix.EINVAL, 0)
		case "outer-listener": // as in WSL2
			err = keepListener()
		case "no-namespaces":
			err = errors.Join(failCall(unix.SYS_UNSHARE, 0, unix.EPERM), failCall(unix.SYS_CLONE, unix.CLONE_NEWUSER, unix.EPERM))
		case "no-mounts": // a user namespace without its capabilities, as AppArmor gives
			err = failCall(unix.SYS_UNSHARE, 0, unix.EPERM)
		case "no-move-mount":
			err = failCall(unix.SYS_MOVE_MOUNT, 0, unix.EPERM)
		case "no-sys-admin": // root in a container
			err = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0)
		case "no-pidfd-getfd": // as in Docker's default profile
			err = errors.Join(failCall(unix.SYS_PIDFD_GETFD, 0, unix.EPERM), failCall(unix.SYS_PROCESS_VM_READV, 0, unix.EPERM),
				unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_PTRACE, 0, 0, 0))
		case "network":
			err = joinNetwork(step[1])
		case "bind":
			err = errors.Join(unix.Unshare(unix.CLONE_NEWNS), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
			if err == nil {
				err = errors.Join(unix.Mount(step[1], step[2], "", unix.MS_BIND, ""), unix.Mount("", step[2], "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
			}
		case "user":
			id, _ := strconv.Atoi(step[1])
			err = errors.Join(syscall.Setgroups(nil), syscall.Setgid(id), syscall.Setuid(id))
		}
		if err != nil {
			return err
		}
	}
	return syscall.Exec(args[1], args[1:], os.Environ())
}

// joinNetwork moves the calling thread into the network namespace that a file under /proc stands for.
func joinNetwork(file string) error {
	namespace, err := os.Open(file)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
}

// failCall makes a system call fail; with flags, only when its first argument has one of them.
func failCall(call, flags uint32, errno unix.Errno) error {
	when := condition{0, unix.BPF_JSET, flags}
	if flags == 0 {
		when.test = unix.BPF_JGE
	}
	_, err := filterCall(call, when, errno, 0)
	return err
}

// failRulesets makes Landlock refuse a ruleset whose description has that many bytes, or more.
func failRulesets(size uint32) error {
	_, err := filterCall(unix.SYS_LANDLOCK_CREATE_RULESET, condition{1, unix.BPF_JGE, size}, unix.EINVAL, 0)
	return err
}

// keepListener takes the one listener that a process can have, and leaves it open.
func keepListener() error {
	fd, err := filterCall(unix.SYS_ACCT, condition{0, unix.BPF_JGE, 0}, unix.EPERM, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if err == nil {
		_, err = unix.FcntlInt(fd, unix.F_SETFD, 0)
	}
	return err
}

// A condition compares one argument of a system call with a value.
type condition struct {
	argument uint32
	test     uint16
	value    uint32
}

func filterCall(call uint32, when condition, errno unix.Errno, flags uintptr) (listener uintptr, err error) {
	const load, ret = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_RET | unix.BPF_K
	code := []unix.SockFilter{
		{Code: load, K: 0},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 3},
		{Code: load, K: 16 + 8*when.argument},
		{Code: unix.BPF_JMP | when.test | unix.BPF_K, K: when.value, Jf: 1},
		{Code: ret, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: ret, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	listener, _, failure := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if failure != 0 {
		return 0, failure
	}
	return listener, nil
}

func needLandlock(t testing.TB, feature kernel.Features) {
	t.Helper()
	if err := (&Sandbox{system: thisSystem()}).landlockLack(feature, "of a later version"); err != nil {
		fixture.Lacking(t, err)
	}
}

// systemPath is where every account finds its programs.
const systemPath = "/usr/local/bin:/usr/bin:/bin"

// An account is someone whom shellguard runs as. Each takes another way into the namespace.
type account struct {
	name  string
	uid   int
	steps []string
}

const nobody = 65534

func accounts() []account {
	if os.Geteuid() != 0 {
		return []account{{"user", os.Geteuid(), nil}}
	}
	return []account{{"root", 0, nil}, {"user", nobody, []string{"user\n" + strconv.Itoa(nobody)}}, {"root in a container", 0, []string{"no-sys-admin"}}}
}

// A site is the fixture's tree, with shellguard started in ws by one account.
type site struct {
	*testing.T
	account
	root, ws string
	env      []string
	// policy is the flags that select it.
	policy []string
	// namespace, if set, is where its commands start.
	namespace *syscall.SysProcAttr
}

// newSite lays the tree outside /tmp, which the coding preset grants.
func newSite(t *testing.T, who account) *site {
	t.Helper()
	needLandlock(t, kernel.Rename)
	root, err := os.MkdirTemp("/var/tmp", "shellguard-test")
	if err != nil {
		fixture.Lacking(t, err)
	}
	// A call's owner may still be recording what a job of the test did.
	t.Cleanup(func() { eventually(t, "the tree is removed", func() bool { return os.RemoveAll(root) == nil }) })
	root, err = filepath.EvalSymlinks(root)
	fixture.Must(t, err)
	fixture.Lay(t, root)
	s := &site{T: t, account: who, root: root, ws: root + "/ws", policy: []string{"--preset", "coding"}}
	s.env = []string{"PATH=" + systemPath, "HOME=" + root + "/home", "LANG=C.UTF-8", "ROOT=" + root}
	s.own()
	return s
}

// forAccounts runs a test as each account, on a system where that account has namespaces.
// Such tests run in parallel, so they must not start a sandbox from this process, which would reap the others' children.
func forAccounts(t *testing.T, test func(*site)) {
	t.Parallel()
	for _, who := range accounts() {
		t.Run(who.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, who)
			s.needNamespaces()
			test(s)
		})
	}
}

// hasNamespaces holds the names of the accounts that are known to have them.
var hasNamespaces sync.Map

func (s *site) needNamespaces() {
	s.Helper()
	if _, known := hasNamespaces.Load(s.name); known {
		return
	}
	for line := range strings.Lines(s.shellguard("doctor", "--verbose", "--preset", "coding").output) {
		if strings.Contains(line, "off  modes and times") {
			fixture.Lacking(s, line)
		}
	}
	hasNamespaces.Store(s.name, true)
}

// own gives the tree to the account.
func (s *site) own() {
	s.Helper()
	if s.uid == os.Geteuid() {
		return
	}
	fixture.Must(s, filepath.WalkDir(s.root, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, s.uid, s.uid))
	}))
}

// write makes files, given as name and text, under the root.
func (s *site) write(pairs ...string) {
	s.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		fixture.Write(s, s.root+"/"+pairs[0], pairs[1])
	}
	s.own()
}

// usePolicy selects a policy file outside the project.
func (s *site) usePolicy(text string) {
	s.write("conf/policy.toml", text)
	s.policy = []string{"--policy", s.root + "/conf/policy.toml", "--flow", s.ws}
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	if len(s.steps) > 0 {
		self, err := os.Executable()
		fixture.Must(s, err)
		command.Path, command.Args = self, slices.Concat([]string{stagerName}, s.steps, []string{"--"}, command.Args)
	}
	command.Dir, command.Env, command.SysProcAttr = s.ws, s.env, s.namespace
	return command
}

// runCommand returns "shellguard run", not yet started. The last argument is the command.
func (s *site) runCommand(mode string, args ...string) *exec.Cmd {
	return s.command(fixture.Bin+"/shellguard", append(append([]string{"run", "--confine", mode}, s.policy...), args...)...)
}

type outcome struct {
	status int
	output string
}

func (s *site) finish(command *exec.Cmd) outcome {
	s.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		s.Fatal(err)
	}
	return outcome{command.ProcessState.ExitCode(), string(output)}
}

func (s *site) shellguard(args ...string) outcome {
	s.Helper()
	return s.finish(s.command(fixture.Bin+"/shellguard", args...))
}

func (s *site) run(mode string, args ...string) outcome {
	s.Helper()
	return s.finish(s.runCommand(mode, args...))
}

// script runs text from a file, where the check cannot see it.
func (s *site) script(mode, text string, flags ...string) outcome {
	s.Helper()
	s.write("ws/unseen.sh", text+"\n")
	return s.run(mode, append(flags, "bash unseen.sh")...)
}

// expect fails unless the outcome has the status and mentions each of the phrases.
func (s *site) expect(got outcome, status int, phrases ...string) {
	s.Helper()
	if got.status != status {
		s.Errorf("status %d, want %d:\n%s", got.status, status, got.output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.output, phrase) {
			s.Errorf("no %q in:\n%s", phrase, got.output)
		}
	}
}

// works fails unless each script succeeds when confined.
func (s *site) works(scripts ...string) {
	s.Helper()
	for _, text := range scripts {
		if got := s.script("required", "set -eo pipefail\n"+text); got.status != 0 {
			s.Errorf("%s: status %d:\n%s", text, got.status, got.output)
		}
	}
}

// stopped fails unless each script starts when confined, and then fails.
func (s *site) stopped(scripts ...string) {
	s.Helper()
	for _, text := range scripts {
		if got := s.script("required", "echo started\n"+text); got.status == 0 || !strings.HasPrefix(got.output, "started\n") {
			s.Errorf("%s: status %d:\n%s", text, got.status, got.output)
		}
	}
}

// state describes all that is under the named paths, to tell whether any of it changed.
func (s *site) state(names ...string) string {
	s.Helper()
	var text strings.Builder
	for _, name := range names {
		fixture.Must(s, filepath.Walk(s.root+"/"+name, func(path string, info os.FileInfo, err error) error {
			if err == nil {
				content, _ := os.ReadFile(path)
				stat := info.Sys().(*syscall.Stat_t)
				fmt.Fprintln(&text, path, info.Mode(), info.ModTime(), stat.Nlink, stat.Uid, strconv.Quote(string(content)))
			}
			return err
		}))
	}
	return text.String()
}
