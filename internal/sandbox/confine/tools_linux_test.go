package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// forToolUsers runs a test as root and as an ordinary user, under the coding preset.
func forToolUsers(t *testing.T, test func(*site)) {
	t.Parallel()
	for _, who := range accounts()[:min(2, len(accounts()))] {
		t.Run(who.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, who)
			s.needNamespaces()
			fixture.Must(t, os.RemoveAll(s.ws))
			s.write("ws/README.md", "")
			test(s)
		})
	}
}

// install makes a real directory appear in the throwaway home, where any account can reach it.
func (s *site) install(from, inHome string) string {
	at := s.root + "/home/" + inHome
	fixture.Must(s, os.MkdirAll(filepath.Dir(at), 0o755))
	if os.Geteuid() == 0 {
		fixture.Must(s, os.Mkdir(at, 0o755))
		s.steps = append([]string{"bind\n" + from + "\n" + at}, s.steps...)
	} else {
		fixture.Must(s, os.Symlink(from, at))
	}
	return at
}

// installation returns the directory above the bin that holds a program on the test's own PATH.
func installation(t *testing.T, program string) string {
	fixture.Need(t, program)
	file, _ := exec.LookPath(program)
	file, err := filepath.EvalSymlinks(file)
	fixture.Must(t, err)
	return filepath.Dir(filepath.Dir(file))
}

func TestGo(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the standard library")
	}
	places, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	fixture.Must(t, err)
	root, cache, _ := strings.Cut(strings.TrimSpace(string(places)), "\n")
	forToolUsers(t, func(s *site) {
		s.env = append(s.env, "PATH="+s.install(root, "sdk/go")+"/bin:"+systemPath, "GOPROXY=off", "CGO_ENABLED=0")
		s.write("ws/go.mod", "module demo\n\ngo 1.26\n", "ws/main.go", "package main\n\nfunc main() { println(\"built\") }\n",
			"ws/main_test.go", "package main\n\nimport \"testing\"\n\nfunc TestMainRuns(t *testing.T) { t.Chdir(t.TempDir()); main() }\n")
		if s.uid != os.Geteuid() {
			// This account begins with no cache, so it builds what needs no runtime. TestToolchainGoInstall links a program.
			s.write("ws/lib/lib.go", "package lib\n\nfunc One() int { return 1 }\n")
			s.works("go build ./lib; ls ~/.cache/go-build/*/*-a")
			return
		}
		s.env = append(s.env, "GOCACHE="+cache)
		s.expect(s.run("required", "go build && ./demo && go test -vet=off"), 0, "built", "ok")
	})
}

func TestNpm(t *testing.T) {
	node := installation(t, "node")
	installation(t, "npm")
	forToolUsers(t, func(s *site) {
		s.env = append(s.env, "PATH="+s.install(node, ".nvm/versions/node/v1")+"/bin:"+systemPath, "npm_config_update_notifier=false")
		s.write("home/.npmrc", "fund=false\n", "ws/package.json", `{"name": "demo", "scripts": {"test": "node --test"}}`,
			"ws/one.test.js", "require('node:test')('adds', () => require('node:assert').equal(1 + 1, 2))\n")
		s.expect(s.run("required", "npm install --offline --no-audit && npm test"), 0, "pass 1")
	})
}

func TestCargo(t *testing.T) {
	fixture.Need(t, "/usr/bin/cc")
	cargo := installation(t, "cargo")
	forToolUsers(t, func(s *site) {
		s.env = append(s.env, "PATH="+s.install(cargo+"/bin", ".cargo/bin")+":"+systemPath)
		if _, err := os.Stat(cargo + "/bin/rustup"); err == nil {
			s.install(cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"), ".rustup")
		} else {
			s.install(cargo+"/lib", ".cargo/lib")
		}
		s.write("home/.cargo/credentials.toml", "", "ws/Cargo.toml", "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "ws/src/main.rs", "fn main() { println!(\"built\"); }\n")
		s.expect(s.run("required", "cargo build --offline && target/debug/demo"), 0, "built\n")
		s.stopped("cat ~/.cargo/credentials.toml")
	})
}

func TestMake(t *testing.T) {
	fixture.Need(t, "/usr/bin/make", "/usr/bin/gcc")
	forToolUsers(t, func(s *site) {
		s.write("ws/Makefile", "CC = gcc\ncheck: demo\n\t./demo\n", "ws/demo.c", "#include <stdio.h>\nint main(void) { puts(\"built\"); }\n")
		s.expect(s.run("required", "make -j2"), 0, "built\n")
	})
}

func TestPythonVenv(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	forToolUsers(t, func(s *site) {
		s.write("ws/test_one.py", "import tempfile, unittest\nclass One(unittest.TestCase):\n    def test_temp(self):\n        with tempfile.TemporaryFile() as f:\n            self.assertEqual(f.write(b'x'), 1)\n")
		s.expect(s.run("required", "python3 -m venv --without-pip .venv && . .venv/bin/activate && python -m unittest"), 0, "Ran 1 test", "OK")
	})
}

func TestGit(t *testing.T) {
	fixture.Need(t, "/usr/bin/git")
	forToolUsers(t, func(s *site) {
		s.write("home/.gitconfig", "[user]\nname = Configured\nemail = me@example.com\n", "home/.config/git/ignore", ".env\n", "ws/.env", "KEY=1\n")
		commit := "date +%N >README.md && git add -A && git commit -qm change && git log -1 --format=%an"
		s.expect(s.run("required", "git init -q && "+commit), 0, "Configured")
		s.expect(s.finish(s.command("/bin/sh", "-c", "git worktree add -q ../linked")), 0)
		s.ws = s.root + "/linked"
		got := s.run("required", commit+" && git branch spare && git branch -qd spare && git gc -q")
		if got.output != "Configured\n" {
			s.Errorf("in a linked worktree: %+v", got)
		}
		s.write("linked/reach.sh", "! cat ../ws/README.md && ! touch ../ws/.git/hooks/pre-commit")
		s.expect(s.run("required", "bash reach.sh"), 0)
		s.policy = []string{"--preset", "readonly"}
		s.expect(s.run("required", "git log -1 --format=%an"), 0, "Configured")
	})
}

// A toolchain on PATH is readable with no entry, and what lies beside a plain bin is not.
func TestToolchainsOnPath(t *testing.T) {
	forToolUsers(t, func(s *site) {
		s.usePolicy("[tools.shell]\nallowed_paths = [\".\"]")
		s.write("home/.pyenv/shims/snake", "#!/bin/sh\nexec ~/.pyenv/libexec/pyenv\n", "home/.pyenv/libexec/pyenv", "#!/bin/sh\ncat ~/.pyenv/version\n", "home/.pyenv/version", "3\n",
			"home/bin/mine", "#!/bin/sh\n", "home/lib/private", "", "home/.local/bin/also", "#!/bin/sh\n", "home/.local/lib/keep", "", "home/.local/share/private", "", "lib/keep", "")
		s.env = append(s.env, "PATH="+strings.ReplaceAll("@/home/.pyenv/shims:@/home/bin:@/home/.local/bin:@/bin:@/home:", "@", s.root)+systemPath)
		s.works("snake; mine; also; forbidden")
		s.stopped("cat ~/lib/private", "cat ~/.local/share/private", "cat ../outside/secret.txt", "echo >~/.pyenv/version")
	})
}
