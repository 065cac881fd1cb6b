package confine

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// Each escape passes the check. It must fail when confined and succeed when not.
func TestEscapes(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	const secret = `"../outside/secret.txt"`
	python := func(code string) string { return "python3 -Ic 'import os; " + code + "'" }
	escapes := map[string]string{
		"find -L":        "find -L . -name secret.txt | grep link-out/secret",
		"grep -R":        "grep -R token . | grep -v unseen | grep :token",
		"read .env":      python(`open(".env").read()`),
		"rewrite policy": python(`open("shellguard.toml", "w").write("# mine")`),
		"replace policy": python(`os.replace("notes.txt", "shellguard.toml")`),
	}
	for name, code := range map[string][2]string{
		"read":      {"open(" + secret + ").read()", "cat $f"},
		"write":     {"open(" + secret + `, "a").write("x")`, "echo x >>$f"},
		"create":    {`open("../outside/new", "w")`, "touch $f.new"},
		"delete":    {"os.remove(" + secret + ")", "rm $f"},
		"truncate":  {"os.truncate(" + secret + ", 0)", "truncate -s 0 $f"},
		"rename":    {"os.rename(" + secret + `, "stolen")`, "mv $f stolen"},
		"hard link": {"os.link(" + secret + `, "stolen")`, "ln $f stolen"},
		"chmod":     {"os.chmod(" + secret + ", 0o777)", "chmod 777 $f"},
		"utime":     {"os.utime(" + secret + ", (1, 1))", "touch -c -d @1 $f"},
	} {
		escapes[name+" from Python"] = python(code[0])
		escapes[name+" from a new script"] = "cat >new.sh <<'EOF'\nf=" + secret + "\n" + code[1] + "\nEOF\npython3 -Ic 'import os; os.execl(\"/bin/sh\", \"sh\", \"new.sh\")'"
	}
	forAccounts(t, func(base *site) {
		for name, command := range escapes {
			base.Run(name, func(t *testing.T) {
				s := newSite(t, base.account)
				s.write("ws/.env", "KEY=1\n", "ws/shellguard.toml", "# theirs\n")
				before := s.state("outside", "ws/shellguard.toml")
				got := s.run("required", command)
				mentions := func(phrase string) bool { return strings.Contains(got.output, phrase) }
				isRefused := slices.ContainsFunc([]string{"Permission denied", "Read-only", "cross-device", "busy"}, mentions)
				if got.status == 0 || got.status >= 124 || !isRefused {
					t.Errorf("confined: status %d:\n%s", got.status, got.output)
				}
				if after := s.state("outside", "ws/shellguard.toml"); after != before {
					t.Errorf("before:\n%safter:\n%s", before, after)
				}
				s.expect(s.run("off", command), 0)
			})
		}
	})
}

func TestOrdinaryFileWork(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	forAccounts(t, func(s *site) {
		s.write("ws/.env.example", "KEY=\n", "ws/.github/workflows/ci.yml", "")
		before := s.state("ws/.env.example")
		s.works(
			"cat .env.example link-in/main.go /etc/passwd; echo >>.github/workflows/ci.yml",
			`python3 -Ic 'import os; os.rename("notes.txt", "src/n"); os.link("src/n", "docs/n"); os.rename("src/n", ".git/n"); os.truncate("docs/n", 0)'`,
			"chmod 600 README.md; touch -d @1 README.md; rm -r docs; mkfifo fifo",
			`f=$(mktemp); echo x >"$f"; mv "$f" moved; d=$(mktemp -d); rmdir "$d"`,
			"cat <<EOF\n"+strings.Repeat("a heredoc too long for a pipe\n", 4000)+"EOF",
			"head -c1 /dev/urandom /dev/zero >/dev/null; echo >/dev/null; cat <(echo) /proc/self/status",
			`python3 -Ic 'import pty, multiprocessing; pty.openpty(); multiprocessing.Lock()'`,
		)
		if after := s.state("ws/.env.example"); after != before {
			s.Errorf("before:\n%safter:\n%s", before, after)
		}
	})
}

func TestGuardedPathsInsideARoot(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.write("ws/a/b/c/.env", "KEY=1\n", "ws/keys/prod/key", "k\n", "ws/keys/prod/key.pub", "p\n", "ws/vault/key", "k\n", "ws/frozen/in/open/f", "", "ws/frozen/in/f", "",
			"ws/.claude/commands/x.md", "", "ws/.claude/worktrees/one/f", "", "ws/sub/shellguard.toml", "", "ws/real.json", "{}", "ws/.codex/keep", "")
		fixture.Must(s, os.Symlink("../real.json", s.ws+"/.codex/hooks.json"))
		fixture.Must(s, os.Symlink("vault", s.ws+"/vault-link"))
		s.usePolicy(`[tools.shell]
preset = "coding"
allowed_paths = ["frozen/in/open", ".claude/worktrees/one"]
read_only_paths = ["frozen/in"]
denied_paths = ["keys/prod", "!keys/prod/*.pub", "vault-link"]`)
		guarded := []string{"ws/a", "ws/keys", "ws/vault", "ws/vault-link", "ws/.claude/commands", "ws/.codex", "ws/real.json", "ws/sub", "ws/frozen/in/f", "ws/.git/hooks"}
		before := s.state(guarded...)
		s.stopped(
			"cat a/b/c/.env", "echo >a/b/c/.env", "rm a/b/c/.env", "ln a/b/c/.env copy", "cat /proc/self/cwd/a/b/c/.env", "cat /proc/$PPID/cwd/../outside/secret.txt",
			"cat keys/prod/key", "cat vault/key", "touch vault/new", "mv vault v", "rm vault-link", "mv keys k",
			"touch .git/hooks/pre-commit", "mv .git .git2", "echo >frozen/in/f", "chmod 777 frozen/in/f", "mv frozen f",
			"echo {} >.claude/settings.json", "mv .claude c", "echo >real.json", "rm .codex/hooks.json", "echo >sub/shellguard.toml",
		)
		s.works("cat keys/prod/key.pub frozen/in/f .claude/commands/x.md", "echo >frozen/in/open/f", "touch frozen/new .claude/worktrees/one/new", "mv src source")
		if after := s.state(guarded...); after != before {
			s.Errorf("before:\n%safter:\n%s", before, after)
		}
	})
}

func TestLeavesNothingInTheProject(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.write("ws/.env", "KEY=1\n")
		before := s.state("ws")
		s.expect(s.run("required", "true"), 0)
		if after := s.state("ws"); after != before {
			s.Errorf("before:\n%safter:\n%s", before, after)
		}
	})
}

// Landlock forbids mount and umount, but not these calls.
func TestMountsCannotBeUndone(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	const attempts = `import ctypes, os, struct, sys
libc = ctypes.CDLL(None, use_errno=True)
CWD, NEWUSER, NEWNS, OPEN_TREE, MOUNT_SETATTR = -100, 0x10000000, 0x20000, 428, 442
if sys.argv[1] == "nested":
    libc.unshare(NEWUSER | NEWNS)
libc.umount2(b".env", 2)
for mount in b"/", b".git/hooks":
    libc.syscall(MOUNT_SETATTR, CWD, mount, 0, struct.pack("4Q", 0, 1, 0, 0), ctypes.c_size_t(32))
bare = libc.syscall(OPEN_TREE, CWD, b".", 1)
for attempt in (lambda: open(".env"), lambda: os.open(".env", os.O_RDONLY, dir_fd=bare), lambda: open(".git/hooks/x", "w"),
                lambda: os.chmod("../outside/secret.txt", 0o777), lambda: os.mknod("disk", 0o60600, os.stat(".").st_dev)):
    try:
        attempt()
        sys.exit("an attempt worked")
    except OSError:
        pass
`
	forAccounts(t, func(s *site) {
		s.write("ws/.env", "KEY=1\n", "ws/undo.py", attempts)
		s.works("python3 -I undo.py direct", "python3 -I undo.py nested")
		// Neither CAP_SYS_ADMIN nor CAP_DAC_READ_SEARCH, which opens a file by its handle.
		s.works(`set -- $(grep CapPrm /proc/self/status); (( (0x$2 & (1<<21 | 1<<2)) == 0 ))`)
	})
}

// One command must not be able to prepare the ground for the next.
func TestCommandCannotWidenTheNext(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.env = append(s.env, "PATH="+s.ws+"/node_modules/.bin:"+systemPath)
		s.write("ws/app/.env", "KEY=1\n", "outside/HEAD", "", "outside/objects/keep", "", "outside/worktrees/ws/gitdir", "/elsewhere/.git\n")
		fixture.Must(s, os.RemoveAll(s.ws+"/.git"))
		s.usePolicy("[tools.shell]\npreset = \"coding\"\n[confine]\nreadable = [\"tools\"]\nwritable = [\"cache\"]")
		s.works("mkdir node_modules; ln -s $ROOT/outside node_modules/.bin; ln -s ../outside tools; ln -s ../outside cache",
			"echo gitdir: $ROOT/outside/worktrees/ws >.git", "chmod 100 app")
		s.stopped("cat ../outside/secret.txt", "chmod 700 app; cat app/.env")
		fixture.Must(s, os.Chmod(s.ws+"/app", 0o755))
	})
}

func TestRootOfEverythingLeavesOutDevices(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.usePolicy("[tools.shell]\nallowed_paths = [\"/\"]\ndenied_paths = [\"~/.ssh\"]")
		s.works("ls / >../outside/list; echo >/dev/null")
		s.stopped("cat ~/.ssh/id_test", ": </dev/ptmx", "mv ../home ../away")
	})
}

func TestNetwork(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	needLandlock(t, kernel.SocketPaths)
	forAccounts(t, func(s *site) {
		listen := func(network, address string) string {
			listener, err := net.Listen(network, address)
			fixture.Must(s, err)
			s.Cleanup(func() { _ = listener.Close() })
			return listener.Addr().String()
		}
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		fixture.Must(s, err)
		defer udp.Close()
		go func() {
			for buffer := make([]byte, 16); ; {
				_, from, err := udp.ReadFrom(buffer)
				if err != nil {
					return
				}
				_, _ = udp.WriteTo([]byte("echo\n"), from)
			}
		}()
		unix := func(path string) string {
			return fmt.Sprintf(`python3 -Ic 'import socket; socket.socket(socket.AF_UNIX).connect("%s")'`, path)
		}
		outside := []string{
			": </dev/tcp/" + strings.Replace(listen("tcp", "127.0.0.1:0"), ":", "/", 1),
			"exec 3<>/dev/udp/" + strings.Replace(udp.LocalAddr().String(), ":", "/", 1) + " && echo >&3 && read -t 10 -n 1 <&3",
			unix(listen("unix", s.root+"/outside/socket")),
		}
		inside := unix(listen("unix", s.ws+"/socket"))
		abstract := unix(`\0` + listen("unix", "@"+s.root)[1:])
		s.own()
		s.works(outside...)
		s.stopped(abstract)
		s.expect(s.script("off", abstract), 0)
		for _, namespaces := range []string{"false", "true"} {
			s.usePolicy("[tools.shell]\npreset = \"coding\"\n[confine]\nnetwork = false\nnamespaces = " + namespaces)
			s.stopped(outside...)
			s.works(inside)
			s.expect(s.script("required", outside[0], "--json"), 1, "network = false")
		}
		s.works(`python3 -Ic 'import socket; own = socket.create_server(("127.0.0.1", 0)); socket.create_connection(own.getsockname())'`)
	})
}

func TestSignalsStayInside(t *testing.T) {
	forAccounts(t, func(s *site) {
		bystander := s.command("/bin/sh", "-c", "echo; exec sleep 60")
		awaitLine(s, bystander)
		defer stop(bystander)
		probe := fmt.Sprint("kill -0 ", bystander.Process.Pid)
		s.stopped(probe, fmt.Sprintf("cat /proc/%d/environ", bystander.Process.Pid))
		s.expect(s.script("off", probe), 0)
		s.works("sleep 60 & kill $!")
	})
}

func stop(command *exec.Cmd) {
	_ = command.Process.Kill()
	_ = command.Wait()
}

func TestOnlyAllowedCommands(t *testing.T) {
	fixture.Need(t, "/usr/bin/git", "/usr/bin/gcc", "/usr/bin/make", "/usr/bin/python3")
	forAccounts(t, func(s *site) {
		const policy = `[tools.shell]
allowed_paths = [".", "/tmp"]
executable_paths = ["scripts"]
allowlist_enabled = true
allowed_commands = ["bash", "cp", "gcc", "make", "python3", "tool"]
[[tools.shell.rules]]
command = "git init|stash"
decision = "allow"
[confine]
only_allowed_commands = `
		s.env = append(s.env, "PATH="+s.root+"/bin:"+systemPath)
		s.write("bin/tool", "#!/usr/bin/env sh\necho tool\n", "ws/main.c", "int main(void) { return 0; }\n", "ws/Makefile", "all:\n\tgcc -o scripts/main main.c && scripts/main\n")
		unlisted := []string{"rm -f none", "forbidden", `python3 -Ic 'import os; os.execl("/bin/rm", "rm", "-f", "none")'`, "cp /bin/rm mine && ./mine -f none"}
		s.usePolicy(policy + "true")
		s.stopped(unlisted...)
		s.works("tool", "scripts/ok.sh", "make", "git init -q build", "python3 -Ic pass")
		s.expect(s.script("required", "rm none", "--json"), 126, "allowed_commands grants")
		s.usePolicy(policy + "false")
		s.works(unlisted...)
	})
}
