package putback

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// Each case runs before, saves, runs call, restores, and then checks with after.
func TestRestore(t *testing.T) {
	fixture.Need(t, "git")
	const setup = `git init -q -b main app; cd app; mkdir .agent; echo mine >.agent/settings; echo 1 >code
		git add .; git commit -qm first;`
	const otherBranch = "git switch -qc other; echo theirs >.agent/settings; echo 2 >code; git commit -qam second; git switch -q main"
	for name, c := range map[string]struct {
		before, call, after string
		spared, runsGit     bool
		note                string
	}{
		"an edit of other files": {call: "echo 2 >code", after: "grep -x 2 code"},
		"an edit is undone and kept": {
			call: "echo planted >.agent/settings", note: "was put back",
			after: "grep -x mine .agent/settings; grep -rx planted ../kept",
		},
		"a deletion":       {call: "rm -r .agent", note: "was put back", after: "grep -x mine .agent/settings"},
		"a change of mode": {call: "chmod +x .agent/settings", note: "was put back", after: "test ! -x .agent/settings"},
		"a new file":       {call: "echo x >absent", note: "was put back", after: "test ! -e absent"},
		"a link in place of the folder is not written through": {
			call: "mkdir ../away; echo theirs >../away/settings; rm -r .agent; ln -s ../away .agent", note: "was put back",
			after: "test ! -L .agent; grep -x mine .agent/settings; grep -x theirs ../away/settings",
		},
		"a file that the call cannot have changed": {call: "echo edited >.agent/settings", spared: true, after: "grep -x edited .agent/settings"},
		"a file too large to save is reported": {
			before: "head -c 5000000 /dev/zero >.agent/settings", call: "echo x >.agent/settings", note: "could not be put back",
			after: "grep -x x .agent/settings",
		},
		"a new hook": {call: "mkdir -p .git/hooks; echo x >.git/hooks/pre-commit", note: "was put back", after: "test ! -e .git/hooks/pre-commit"},
		"a command in git's settings goes, and the rest stays": {
			call: "git config core.pager planted; git remote add origin /nowhere", note: "core.pager",
			after: `test -z "$(git config core.pager)"; git config remote.origin.url`,
		},
		"the user's own command comes back": {
			before: "git config core.pager mine", call: "git config core.pager planted", note: "core.pager",
			after: "git config core.pager | grep -x mine",
		},
		"the user's own command stays": {before: "git config core.pager mine", call: "git config user.name x", after: "git config core.pager"},
		"a switch is taken back whole": {
			before: otherBranch, call: "git switch -q other", runsGit: true, note: "that checkout",
			after: "git branch --show-current | grep -x main; grep -x 1 code; grep -x mine .agent/settings",
		},
		"a merge is taken back whole": {
			before: otherBranch, call: "git merge -q other", runsGit: true, note: "that merge",
			after: "git diff --exit-code HEAD; grep -x 1 code; grep -x mine .agent/settings",
		},
		"the call's stash is taken back": {
			before: "echo edited >.agent/settings; echo 2 >code", call: "git stash -q", runsGit: true, note: "that stash",
			after: `test -z "$(git stash list)"; grep -x 2 code; grep -x edited .agent/settings`,
		},
		"the user's earlier stash stays": {
			before: "echo 2 >code; git stash -q", call: "echo planted >.agent/settings", runsGit: true, note: "was put back",
			after: "git stash list | grep WIP; grep -x 1 code; grep -x mine .agent/settings",
		},
		"a commit stays": {
			call: "echo planted >.agent/settings; git commit -qam second", runsGit: true, note: "was put back",
			after: "git log --format=%s | grep -x second; grep -x mine .agent/settings",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := fixture.Dir(t)
			top := root + "/app"
			fixture.Bash(t, root, setup+c.before)
			repository, _ := gitlayout.At(top)
			saved := Save([]string{top + "/.agent/settings", top + "/absent"}, func(string) bool { return true }, repository)
			fixture.Bash(t, top, c.call)

			options := Options{KeepIn: root + "/kept", Spares: func(string) bool { return c.spared }}
			if c.runsGit {
				options.Git = func(args ...string) error {
					git := exec.Command("git", args...)
					git.Dir, git.Env = top, fixture.Env(root)
					return git.Run()
				}
			}
			notes := strings.Join(saved.Restore(options), "\n")
			if !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
				t.Errorf("got the notes %q, want %q", notes, c.note)
			}
			fixture.Bash(t, top, c.after)
		})
	}
}
