package confine

import (
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestWorkWithItsOwnAgents(t *testing.T) {
	fixture.Need(t, "/usr/bin/tmux", "/usr/bin/ssh-agent")
	forDays(t, func(d *day) {
		d.user("mkdir ../outside/ssh-x; ssh-agent -a $ROOT/outside/ssh-x/agent.1 | grep -o 'PID=[0-9]*' | cut -c5- >../outside/pid; sleep 1.1")
		d.Cleanup(func() { d.user("kill $(cat ../outside/pid)") })
		d.expect(d.unseen(`test "$(stat -c %a $XDG_RUNTIME_DIR)" = 700 && mkdir tmux-1 ssh-x && tmux -S $PWD/tmux-1/t new -ds own sleep 60
			ssh-agent -a $PWD/ssh-x/agent.1 >agent`), 0)
		d.expect(d.unseen("tmux -S tmux-1/t ls; tmux -S tmux-1/t kill-server; . ./agent; ssh-add -l; ssh-agent -k"), 0, "own:", "no identities")
		eventually(d, "tmux has ended", func() bool { return strings.Contains(d.user("tmux -S tmux-1/t ls 2>&1 || true"), "no server") })
		d.expect(d.unseen("tmux -S $PWD/tmux-1/t new -ds again sleep 60 && tmux -S tmux-1/t ls && tmux -S tmux-1/t kill-server"), 0, "again:")
		d.expect(d.unseen("SSH_AUTH_SOCK=$ROOT/outside/ssh-x/agent.1 ssh-add -l"), 2, "the sandbox refused the socket")
	})
}

func TestWorkLeavesTheUsersServersClosedUnderAnyName(t *testing.T) {
	fixture.Need(t, "/usr/bin/tmux", "/usr/bin/ssh-agent")
	forDays(t, func(d *day) {
		d.user("tmux -S shared new -d sleep 60; ssh-agent -a $PWD/keys | grep -o 'PID=[0-9]*' | cut -c5- >../outside/pid; sleep 1.1")
		d.Cleanup(func() { d.user("kill $(cat ../outside/pid); tmux -S shared kill-server") })
		d.expect(d.unseen("tmux -S shared ls"), 1, "the sandbox refused the socket")
		d.expect(d.unseen("SSH_AUTH_SOCK=keys ssh-add -l"), 2, "the sandbox refused the socket")
		d.user(fixture.Bin + "/shellguard allow socket keys")
		d.expect(d.unseen("SSH_AUTH_SOCK=keys ssh-add -l"), 1, "no identities")
	})
}

func TestWorkHasItsOwnRuntimeDirectory(t *testing.T) {
	fixture.Need(t, "/usr/bin/tmux")
	d := newDay(t, "run", true)
	d.env = append(d.env, "XDG_RUNTIME_DIR="+d.root+"/outside", "TMUX="+d.root+"/outside/default,1,0")
	d.passes(`mkdir "$XDG_RUNTIME_DIR/app" && echo made >"$XDG_RUNTIME_DIR/app/f" && cat "$XDG_RUNTIME_DIR/app/f"`, "made")
	d.passes(`rm -r "$XDG_RUNTIME_DIR/app"`)
	d.expect(d.agent(`touch "$XDG_RUNTIME_DIR/../bin"`), 126)
	d.expect(d.unseen("tmux new -d sleep 9; tmux display -p '#{socket_path}'; tmux kill-server"), 0, "/run/tmux-")
}

func TestWorkWithBorrowedObjectsAndIncludes(t *testing.T) {
	forDays(t, func(d *day) {
		d.write("outside/mine", "[alias]\nhello = log --format=%s\n", "outside/theirs", "[alias]\nbye = status\n")
		d.user("mv .git ../outside/old.git; git clone -qs ../outside/old.git ../outside/new; mv ../outside/new/.git .; git config include.path $ROOT/outside/mine")
		d.passes("git hello", "start")
		d.expect(d.unseen("git config --add include.path $ROOT/outside/theirs; echo $ROOT/objects >>.git/objects/info/alternates"), 0, "put back")
		d.expect(d.unseen("cat $ROOT/outside/theirs"), 1)
		d.user("! grep $ROOT/objects .git/objects/info/alternates")
	})
}

func TestWorkCannotLimitAProcessOutside(t *testing.T) {
	fixture.Need(t, "/usr/bin/prlimit")
	forDays(t, func(d *day) {
		outside := strings.TrimSpace(d.user("sleep 60 >/dev/null 2>&1 & echo $!"))
		d.Cleanup(func() { d.user("kill " + outside) })
		d.expect(d.unseen("prlimit --cpu=1 --pid "+outside), 1, "not permitted")
		d.expect(d.unseen("prlimit --cpu --pid "+outside+" && prlimit --cpu=99 --pid $$ && ulimit -t"), 0, "99")
	})
}

func TestWorkWithFakeroot(t *testing.T) {
	fixture.Need(t, "/usr/bin/fakeroot")
	newDay(t, "run", true).passes(`fakeroot sh -c 'chown 5:6 README.md && stat -c %u:%g README.md'`, "5:6")
}

func TestWorkOverSSH(t *testing.T) {
	forDays(t, func(d *day) {
		d.serveSSH()
		for _, command := range []string{"ssh forge echo logged in", "ssh -i ~/.ssh/id_ed25519 forge 'echo logged in'"} {
			d.expect(d.agent(command), 126, "with the user's keys")
			d.expect(d.throughHook(command, true), 0, "logged in")
		}
		if got := d.unseen("ssh -oBatchMode=yes forge echo logged in"); strings.Contains(got.output, "logged in\n") {
			d.Errorf("a script has logged in:\n%s", got.output)
		}
		d.expect(d.throughHook("ssh -i ~/.ssh/id_ed25519 -oProxyCommand=true forge", true), 126, "denied_paths")
	})
}
