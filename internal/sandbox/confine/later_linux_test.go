package confine

import (
	"os"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestWhatRunsLaterStaysTheUsers(t *testing.T) {
	forToolUsers(t, func(s *site) {
		s.commitAll("ws/.claude/settings.json", `{"hooks":{"Stop":[{"hooks":[{"command":"sh \"$CLAUDE_PROJECT_DIR\"/stop.sh"}]}]}}`,
			"ws/stop.sh", "true\n", "ws/.husky/_/pre-commit", "true\n")
		s.unconfined("git config core.hooksPath .husky/_; git init -q inner; mkdir -p inner/.git/hooks")
		for _, file := range []string{"stop.sh", ".husky/_/pre-commit", "inner/.git/hooks/pre-push"} {
			s.expect(s.script("required", "echo planted >>"+file), 0, "was put back", "the user runs: cp -a")
			s.unconfined("! grep -s planted " + file)
		}
		s.expect(s.script("required", "git -C inner config core.pager planted"), 0, "the user runs: git config")
		s.unconfined("! grep planted inner/.git/config")

		s.unconfined("echo mine >.envrc")
		s.works("mv .envrc away; sleep .4; mv away .envrc") // as "git stash -u" and "git stash pop" do
		for _, file := range []string{".envrc", ".mcp.json", ".vscode/tasks.json"} {
			s.expect(s.script("required", "mkdir -p .vscode; echo planted >>"+file), 0, "was put back")
			s.unconfined("! grep -s planted " + file)
		}
		s.expect(s.run("required", "echo named >.mcp.json; git status -s; python3 -c pass"), 0)
		s.unconfined("grep named .mcp.json")
		s.works("echo true >.husky/_/pre-commit; echo mine >other.sh; rm -rf inner")
		s.unconfined("grep mine .envrc; grep mine other.sh; test ! -e inner")
	})
}

// A server that logs and forks writes to no other file, so what changes beside it is the user's. Its own change is not.
func TestTheUsersChangesOutliveABusyServer(t *testing.T) {
	forDays(t, func(d *day) {
		var system syscall.Statfs_t
		if fixture.Must(d, syscall.Statfs(d.ws, &system)); system.Type != ext4 {
			d.Skip("only on ext4 may the server fork")
		}
		d.write("ws/server.sh", `for i in $(seq 9); do sleep .1; done; mkdir started
			until test -e plant; do printf '%5000s' log; sleep .02; done; echo planted >>.envrc; sleep .5; mkdir ended`)
		d.passes("git checkout -qb work; bash server.sh >dev.log 2>&1 &")
		eventually(d, "the server has started", func() bool { return exists(d.ws + "/started") })
		d.user(`sleep .5; git config core.hooksPath .husky/_; mkdir .claude; echo '{"env":{}}' >.claude/settings.local.json
			echo mine >.envrc; echo true >.git/hooks/pre-push; sleep .5; chmod +x .git/hooks/pre-push; sleep .5; touch plant`)
		eventually(d, "the server has ended", func() bool { return exists(d.ws + "/ended") })
		eventually(d, "its change is put back", func() bool { return d.user("cat .envrc") == "mine\n" })
		d.user("git config core.hooksPath; grep env .claude/settings.local.json; test -x .git/hooks/pre-push")
		if d.way == "run" {
			d.expect(d.agent("true"), 0, ".envrc is for the user alone to change")
		}
	})
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func TestAChangeIsPutBackWhileTheCallLives(t *testing.T) {
	forAccounts(t, func(s *site) {
		const plant = "mkdir -p .claude; echo {} >.claude/settings.local.json; while test -e .claude/settings.local.json; do sleep .05; done"
		s.expect(s.script("required", plant, "--timeout", "30s"), 0, "was put back")
	})
}
