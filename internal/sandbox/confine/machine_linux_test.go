package confine

import (
	"fmt"
	"os"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// withOwnEtc gives an ordinary user's shellguard the site's etc in place of the machine's.
func withOwnEtc(t *testing.T) *site {
	s := newSite(t, accounts()[min(1, len(accounts())-1)])
	if os.Geteuid() != 0 {
		fixture.NeedNamespace(t)
		s.namespace = fixture.Namespace(s.uid)
	}
	s.write("etc/passwd", fmt.Sprintf("me:x:%d:%[1]d::%s/home:/bin/sh\n", s.uid, s.root))
	s.steps = append([]string{"bind\n" + s.root + "/etc\n/etc"}, s.steps...)
	return s
}

// giveToRoot makes root the owner of files. An ordinary user can only become root in their namespace.
func (s *site) giveToRoot(names ...string) {
	if s.namespace != nil {
		s.namespace = fixture.Namespace(0)
		s.write("etc/passwd", "root:x:0:0::"+s.root+"/home:/bin/sh\n")
		return
	}
	for _, name := range names {
		fixture.Must(s, os.Chown(s.root+"/"+name, 0, 0))
	}
}

func TestWithoutHomeTheAccountsCounts(t *testing.T) {
	s := withOwnEtc(t)
	s.write("home/.config/shellguard/policy.toml", "[tools.shell]\nallowed_paths = ['/']\ndenied_paths = ['~/.ssh']")
	s.env = []string{"PATH=" + systemPath}
	s.expect(s.shellguard("check", "cat ../home/.ssh/id_test"), 1, "path-denied")
	s.expect(s.shellguard("check", "cat ../outside/secret.txt"), 0)
	s.write("etc/passwd", "")
	s.expect(s.shellguard("check", "--preset", "coding", "ls"), 2, "set HOME")
}

func TestAdministratorsFileHoldsInTheKernel(t *testing.T) {
	s := withOwnEtc(t)
	s.write("etc/shellguard/policy.toml", "[tools.shell]\ndenied_paths = ['~/private']\n[confine]\nmode = 'required'",
		"ws/unseen.sh", "cat ../outside/secret.txt")
	s.expect(s.run("off", "true"), 125, "someone other than root")
	s.giveToRoot("etc", "etc/shellguard", "etc/shellguard/policy.toml")
	s.expect(s.run("off", "bash unseen.sh"), 1, "--confine off does nothing", "Permission denied")
	s.env = append(s.env[:1:1], "HOME="+s.ws)
	s.expect(s.shellguard("check", "--preset", "coding", "cat ../home/private"), 1, "path-denied")
}

func TestWildcardRuleHoldsInTheKernelToo(t *testing.T) {
	s := newSite(t, accounts()[0])
	s.write("bin/tool-a", "#!/bin/sh\necho ran\n", "bin/other", "#!/bin/sh\n")
	s.env[0] += ":" + s.root + "/bin"
	s.usePolicy("[tools.shell]\nallowed_paths = ['.']\nallowlist_enabled = true\nallowed_commands = ['bash']\n" +
		"rules = [{command = 'tool-*', decision = 'allow'}]\n[confine]\nonly_allowed_commands = true")
	s.expect(s.run("required", "tool-a"), 0, "ran")
	s.stopped("other")
}

func TestAnUnwritableLogIsOnlyAWarning(t *testing.T) {
	s := newSite(t, accounts()[min(1, len(accounts())-1)])
	fixture.Must(t, os.Chmod(s.root+"/home", 0o555))
	s.expect(s.run("off", "echo ran"), 0, "not in the audit log", "ran")
	fixture.Must(t, os.Chmod(s.root+"/home", 0o755))
}
