package confine

import "testing"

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
		s.works("echo true >.husky/_/pre-commit; echo mine >other.sh; rm -rf inner")
		s.unconfined("grep mine .envrc; grep mine other.sh; test ! -e inner")
	})
}

func TestAChangeIsPutBackWhileTheCallLives(t *testing.T) {
	forAccounts(t, func(s *site) {
		const plant = "mkdir -p .claude; echo {} >.claude/settings.local.json; while test -e .claude/settings.local.json; do sleep .05; done"
		s.expect(s.script("required", plant, "--timeout", "30s"), 0, "was put back")
	})
}
