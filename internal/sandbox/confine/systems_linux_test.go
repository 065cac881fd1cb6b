package confine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// systems are staged on whatever kernel runs the tests, by refusing the calls that each lacks.
var systems = map[string][]string{
	"as it is":         nil,
	"Debian 12":        {"no-port-rules"},
	"Ubuntu 22.04":     {"no-landlock", "no-killable-wait"},
	"Ubuntu 24.04":     {"no-scopes", "no-mounts"},
	"RHEL 9.7":         {"no-scopes"},
	"a container":      {"no-namespaces", "no-pidfd-getfd"},
	"an old container": {"no-namespaces", "no-pidfd-getfd", "no-port-rules"},
}

// forSystems runs a test on each system where a call is held.
func forSystems(t *testing.T, test func(*world)) {
	t.Parallel()
	for name, steps := range systems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, true)
			w.stage(steps...)
			test(w)
		})
	}
}

// stage adds steps ahead of the last, which gives up root.
func (s *site) stage(steps ...string) { s.steps = slices.Insert(s.steps, len(s.steps)-1, steps...) }

// python fails unless a program ends well and the phrases are printed.
func (w *world) python(program string, phrases ...string) {
	w.Helper()
	w.write("ws/program.py", refuses+program)
	w.expect(w.agent("python3 program.py"), 0, phrases...)
}

const refuses = `
import os, socket
def refused(act):
    try: act()
    except OSError: return
    raise SystemExit("line %d was not refused" % act.__code__.co_firstlineno)
`

func TestSystemsHoldHosts(t *testing.T) {
	forSystems(t, func(w *world) {
		w.closesOtherWays("198.51.100.2")
		w.reaches("unlisted-program 2>/dev/null || curl -fsS https://listed.test/hello http://localhost/hello", "served\nserved\n")
		w.python(`
import errno, select
s = socket.socket(); s.setblocking(False)
assert s.connect_ex(("127.0.0.1", 80)) in (0, errno.EINPROGRESS)
select.select([], [s], [])
assert s.connect_ex(("127.0.0.1", 80)) in (0, errno.EISCONN)
assert not os.get_blocking(s.fileno()) and not s.get_inheritable()
refused(lambda: socket.create_connection(("127.0.0.1", 81)))
u = socket.socket(type=socket.SOCK_DGRAM); u.connect(("192.0.2.1", 9))
assert u.getsockname()[0] == "192.0.2.1"`)
	})
}

// A thread swaps the address of a connect that is under way, between a Unix socket and an unlisted host.
const swapper = `
import ctypes, struct, threading
libc = ctypes.CDLL(None)
harmless = struct.pack("H14s", socket.AF_UNIX, b"/absent")
unlisted = struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", 80, socket.inet_aton("198.51.100.2"))
address = ctypes.create_string_buffer(harmless, 16)
def swap():
    while True: ctypes.memmove(address, harmless, 16); ctypes.memmove(address, unlisted, 16)
threading.Thread(target=swap, daemon=True).start()
for _ in range(300):
    with socket.socket() as s: assert libc.connect(s.fileno(), address, 16) != 0`

func TestSystemsHoldASwappedAddress(t *testing.T) {
	forSystems(t, func(w *world) {
		w.python(swapper)
		w.neverHeard("tcp")
	})
}

func TestSystemsCloseSockets(t *testing.T) {
	forSystems(t, func(w *world) {
		for _, name := range []string{w.root + "/outside/docker.sock", w.root + "/outside/db.sock", "@display"} {
			w.serve(notingListener{w.listen("unix", name), w}, w.files)
		}
		w.own()
		w.python(`
def call(name, kind=socket.SOCK_STREAM): socket.socket(socket.AF_UNIX, kind).connect(name)
refused(lambda: call("../outside/docker.sock"))
refused(lambda: call("\0display"))
call("../outside/db.sock")
for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET:
    for name in "own%d" % kind, "\0own %d" % kind:
        server = socket.socket(socket.AF_UNIX, kind); server.bind(name)
        if kind != socket.SOCK_DGRAM: server.listen()
        call(name, kind)`, "the sandbox refused the socket")
		w.neverHeard("docker.sock", "display")
	})
}

func TestSystemsKeepSignalsInside(t *testing.T) {
	forSystems(t, func(w *world) {
		bystander := w.command("/bin/sh", "-c", "echo; exec sleep 600")
		awaitLine(w.site, bystander)
		defer stop(bystander)
		w.python(fmt.Sprint("outside = ", bystander.Process.Pid, `
import ctypes, signal, subprocess
libc = ctypes.CDLL(None)
for send in (lambda pid: libc.kill(pid, 15), lambda pid: libc.tgkill(pid, pid, 15), lambda pid: libc.sigqueue(pid, 15, None),
             lambda pid: libc.syscall(424, os.pidfd_open(pid), 15, None, 0)):
    assert send(outside) == -1
    child = subprocess.Popen(["sleep", "600"])
    assert send(child.pid) == 0 and child.wait() == -15`))
	})
}

func TestSystemsKeepModesOutside(t *testing.T) {
	forSystems(t, func(w *world) {
		before := w.state("home/.ssh", "outside")
		w.python(`
key = os.path.expanduser("~/.ssh/id_test")
os.symlink(key, "key")
refused(lambda: os.chmod(key, 0o777))
refused(lambda: os.chmod("key", 0o777))
refused(lambda: os.chmod("../outside/secret.txt", 0o777, dir_fd=os.open(".", os.O_PATH)))
refused(lambda: os.chmod("/proc/self/fd/%d" % os.open(key, os.O_PATH), 0o777))
for change in (lambda f, **how: os.utime(f, (1, 1), **how), lambda f, **how: os.chown(f, -1, os.getgid(), **how)):
    refused(lambda: change(key))
    refused(lambda: change("key"))
    change("key", follow_symlinks=False), change("notes.txt"), change(os.open("notes.txt", os.O_RDONLY))
assert os.stat("notes.txt").st_mtime == 1
refused(lambda: os.setxattr(key, "user.a", b"1"))
refused(lambda: os.removexattr(key, "system.posix_acl_access", follow_symlinks=False))
os.removexattr("notes.txt", "system.posix_acl_access")
for mode, how in (0o700, {}), (0o710, {"follow_symlinks": False}), (0o711, {"dir_fd": os.open(".", os.O_PATH)}):
    os.chmod("notes.txt", mode, **how)
    assert os.stat("notes.txt").st_mode & 0o777 == mode`)
		if after := w.state("home/.ssh", "outside"); after != before {
			w.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
	})
}

func TestSystemsKeepOtherTerminals(t *testing.T) {
	forSystems(t, func(w *world) {
		_, terminal := openTerminal(w.site)
		defer terminal.Close()
		w.python(fmt.Sprintf("users = %q", terminal.Name()) + `
for flags in os.O_RDONLY, os.O_WRONLY, os.O_RDWR | os.O_NOCTTY: refused(lambda: os.open(users, flags))
near, far = os.openpty()
by_name = os.open(os.ttyname(far), os.O_RDWR | os.O_NOCTTY)
os.write(near, b"typed\n")
assert os.read(by_name, 99) == b"typed\n"`)
	})
}

func TestSystemsCloseTheWayToAVirtualMachinesHost(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	s := newSite(t, accounts()[0])
	s.expect(s.script("required", "python3 -Ic 'import socket; socket.socket(socket.AF_VSOCK)'"), 1, "Permission denied")
}

func TestAUselessNamespaceIsNotKept(t *testing.T) {
	w := newWorld(t, true)
	w.stage("no-mounts")
	w.reaches("stat -c 'owner %u' /usr", "owner 0")
}

func TestRootInAContainerActsAsAnotherUser(t *testing.T) {
	w := newWorld(t, true)
	w.uid = 0
	fixture.Must(t, os.Chmod(w.root, 0o755))
	w.own()
	w.steps = slices.Concat(w.steps[:len(w.steps)-1], systems["an old container"])
	w.python(`
import struct, subprocess
os.mkdir("theirs"); os.chown("theirs", 1000, 1000)
server = socket.socket(socket.AF_UNIX); server.bind("db"); server.listen(); os.chmod("db", 0o777)
subprocess.run(["python3", "-c", "import os, socket; socket.socket(socket.AF_UNIX).connect('db'); os.chmod('theirs', 0o700)"], user=1000, group=1000, check=True)
assert subprocess.run(["chmod", "777", "notes.txt"], user=1000, group=1000).returncode != 0
assert struct.unpack("3i", server.accept()[0].getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1:] == (1000, 1000)`)
}

func TestASocketThatCannotBeReplacedIsExplained(t *testing.T) {
	w := newWorld(t, true)
	w.stage(systems["a container"]...)
	w.python(`
import select
s, poll = socket.socket(), select.epoll(); poll.register(s)
refused(lambda: s.connect(("127.0.0.1", 80)))`, "--cap-add SYS_PTRACE")
}

func TestUnderAnOuterListener(t *testing.T) {
	fixture.Need(t, "/usr/bin/gh")
	w := newWorld(t, true)
	w.stage("outer-listener")
	w.serve(notingListener{w.listen("unix", w.root+"/outside/docker.sock"), w}, w.files)
	w.own()
	w.misses("curl -fsS http://localhost/hello --unix-socket $ROOT/outside/docker.sock")
	w.neverHeard("docker.sock")
	w.expect(w.agent("gh --version"), 0, "gh version", "gh runs without your login")
	report := w.shellguard("doctor", "--verbose").output
	for _, name := range []string{"closed sockets, such as Docker's", "logins for git"} {
		if !strings.Contains(report, "off  "+name) {
			w.Errorf("%q is not shown as off:\n%s", name, report)
		}
	}
}
