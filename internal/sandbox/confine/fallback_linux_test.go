package confine

import (
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// unresolved names a path that only confinement can vouch for.
const unresolved = `cat "$(bash scripts/ok.sh | sed s/ok/README.md/)"`

func TestConfinedIsReported(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.expect(s.run("auto", "--json", unresolved), 0, `"confined":true`)
		s.expect(s.run("off", "--json", unresolved), 126, `"decision":"ask"`, `"confined":false`)
		s.expect(s.run("off", "--json", "true"), 0, `"confined":false`)
		s.expect(s.shellguard("doctor", "--verbose", "--preset", "coding"), 0, "mode: auto", "on   reads and writes outside the roots: Landlock ABI", "on   modes and times", "off  the network")
	})
}

func TestWithoutNamespaces(t *testing.T) {
	t.Parallel()
	for _, lack := range []string{"no-namespaces", "no-mounts"} {
		for _, who := range accounts() {
			t.Run(lack+"/"+who.name, func(t *testing.T) {
				s := newSite(t, who)
				s.steps = append([]string{lack}, who.steps...)
				s.stopped("cat ../outside/secret.txt", "echo >../outside/secret.txt", "cat ~/.ssh/id_test", "cat /etc/shadow")
				s.works("mv notes.txt src; cat /etc/passwd")
				s.expect(s.run("required", "--json", "true"), 0, `"confined":true`)
				s.expect(s.run("required", unresolved), 126, "only a mount namespace can guard")
				s.expect(s.shellguard("doctor", "--verbose", "--preset", "coding"), 0, "on   reads and writes", "off  modes and times", "off  denied, read-only")

				// What is put back needs no mount.
				const frozen = "policy_version = 2\n[tools.shell]\nallowed_paths = [\".\"]\non_unresolved = \"confine\"\nread_only_paths = [\"src\"]\n"
				s.usePolicy(frozen)
				s.expect(s.run("required", unresolved), 126, "only a mount namespace can guard")
				s.usePolicy(frozen + `protected_paths = ["src"]`)
				s.expect(s.run("required", unresolved), 0)

				// Landlock alone can still leave a denied path out of a root that is read-only.
				s.write("ws/src/.env", "KEY=1\n")
				s.usePolicy("[tools.shell]\nallowed_paths = [\".\"]\nread_only_paths = [\"~\"]\ndenied_paths = [\"~/.ssh\", \"**/.env\"]")
				s.write("home/app/.env", "KEY=1\n", "home/app/main.c", "")
				s.stopped("cat ~/.ssh/id_test", "cat ~/app/.env")
				s.works("ls ~ ~/app; cat ~/app/main.c")
			})
		}
	}
}

func TestRenameBetweenRoots(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	forAccounts(t, func(s *site) {
		const roots = "[tools.shell]\nallowed_paths = [\".\", \"../ws-old\"]\n[confine]\nnamespaces = "
		s.usePolicy(roots + "true")
		s.works("mv notes.txt ../ws-old && mv ../ws-old/notes.txt src")
		s.usePolicy(roots + "false")
		s.works(`python3 -Ic 'import os; os.rename("src", "../ws-old/src")'`)
	})
}

func TestWithoutLandlock(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.steps = append([]string{"no-landlock"}, s.steps...)
		s.expect(s.run("auto", "--json", unresolved), 0, `"confined":true`)
		s.stopped("cat ../outside/secret.txt", "echo >../outside/secret.txt", "ls ~/.ssh", "mkdir ../new", "echo >/etc/new", "cat /etc/shadow",
			"cat /proc/$PPID/root$ROOT/outside/secret.txt", "cat /proc/$PPID/environ", "cd /; cat ..$ROOT/outside/secret.txt", "mv .git moved")
		s.works("mv notes.txt src; cat /etc/passwd <(echo) >/dev/stdout; ls /bin/ /tmp")
		s.expect(s.script("auto", "cat $ROOT/outside/secret.txt"), 1, "secret.txt --read-only")
		if got := s.script("auto", "cat $ROOT/outside/absent.txt"); strings.Contains(got.output, "refused") {
			s.Errorf("a file that is absent is called refused:\n%s", got.output)
		}

		s.steps = append([]string{"no-namespaces"}, s.steps...)
		s.expect(s.run("required", "touch ran"), 125, "confinement is required", "reads and writes outside the roots", "no Landlock")
		if _, err := os.Stat(s.ws + "/ran"); err == nil {
			s.Error("the command ran")
		}
		s.expect(s.run("auto", "--json", "true"), 0, `"confined":false`)
		s.expect(s.run("auto", "--json", unresolved), 126, `"decision":"ask"`)
		s.usePolicy("[tools.shell]\nallowed_paths = [\".\"]\n[confine]\nmode = \"required\"\nonly_allowed_commands = true")
		s.expect(s.shellguard(append([]string{"doctor", "--verbose"}, s.policy...)...), 1, "off  reads and writes", "PROBLEM: every run is refused", "nor programs that are not listed")
	})
}

func TestFailedMountStopsTheCommand(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.steps = append([]string{"no-move-mount"}, s.steps...)
		for _, flags := range [][]string{{"touch ran"}, {"--json", "touch ran"}} {
			s.expect(s.run("auto", flags...), 125, "cannot confine the command")
		}
		if _, err := os.Stat(s.ws + "/ran"); err == nil {
			s.Error("the command ran")
		}
	})
}

func (s *site) load(options config.Options) Terms {
	s.Helper()
	options.Place = dirs.Place{Dir: s.ws, Env: s.env, Home: s.root + "/home"}
	return loadTerms(s, options)
}

// within runs a shell command in a sandbox, from this process.
func (s *site) within(sandbox *Sandbox, command string) outcome {
	s.Helper()
	process := runner.Process{Path: "/bin/bash", Args: []string{"bash", "-c", command}, Dir: s.ws, Env: s.env}
	ended, err := sandbox.Run(Job{Process: process}, runner.Options{Capture: true})
	fixture.Must(s, err)
	return outcome{ended.Status, ended.Stdout.Text + ended.Stderr.Text}
}

// The kernel enforces an old ABI's rules as an old kernel would, so only the features are feigned.
func TestOldABIs(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	s := newSite(t, accounts()[0])
	s.needNamespaces()
	const truncate = `python3 -Ic 'import os; os.truncate("../outside/secret.txt", 0)'`
	const abi1, abi2, abi3 = kernel.Files, kernel.Files | kernel.Rename, kernel.Files | kernel.Rename | kernel.Truncate
	for _, c := range []struct {
		features            kernel.Features
		namespaces, refusal string
	}{
		{abi1, "false", "no file could move"}, {abi2, "false", "does not stop truncation"},
		{abi1, "true", ""}, {abi2, "true", ""}, {abi3, "false", ""},
	} {
		needLandlock(t, c.features)
		old := newSystem()
		old.landlock = func() (kernel.Landlock, error) { return kernel.Landlock{Features: c.features}, nil }
		s.usePolicy("[tools.shell]\nallowed_paths = [\".\"]\n[confine]\nnetwork = false\nnamespaces = " + c.namespaces)
		p := s.load(config.Options{File: s.policy[1], Flow: s.ws})
		auto, err := newSandbox(p.in("auto"), "", old)
		fixture.Must(t, err)
		_, err = newSandbox(p.in("required"), "", old)
		if auto.Confined() != (c.refusal == "") || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: confined %v, required: %v", c, auto.Confined(), err)
		}
		s.expect(s.within(auto, "ln notes.txt src/n && rm src/n"), 0)
		if auto.Confined() {
			s.expect(s.within(auto, "echo >../outside/secret.txt"), 1)
			s.expect(s.within(auto, "cat ../outside/secret.txt"), 1)
			s.expect(s.within(auto, truncate), 1, "Errno")
		}
		for _, protection := range auto.protections() {
			if strings.HasPrefix(protection.Name, "Unix") && protection.Lack == nil {
				t.Errorf("%+v: %+v", c, protection)
			}
		}
	}
}
