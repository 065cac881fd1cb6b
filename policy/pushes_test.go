package policy_test

import (
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

// Each case is run for real too: it may pass only if git then updates a granted branch, and nothing else.
func TestAPushIsJudgedByWhereItLands(t *testing.T) {
	fixture.Need(t, "git")
	const tracksMain = "git config push.default upstream; git branch -qu origin/main"
	for _, c := range []struct {
		before, command string
		passes          bool
	}{
		{"", "git push -u origin agent/a", true},
		{"", "git push origin HEAD", true},
		{"", "git push origin main:agent/b HEAD:refs/heads/agent/c", true},
		{"git config push.default current", "git commit -q --allow-empty -m x && git -C src push", true},
		{"", "git checkout -qb agent/b && git push origin agent/b", true},
		{tracksMain, "git push origin HEAD", true},
		{"", "git push -n origin agent/a:main", true},
		{"", "git push --dry-run --all", true},
		{"", "git rebase -q origin/main && GIT_TERMINAL_PROMPT=0 git push origin HEAD", true},
		{"", "git rebase -q origin/main main && git push origin HEAD", false},
		{"", `git push -u origin "$(git branch --show-current)"`, true},
		{"", "git push origin $(git rev-parse --abbrev-ref HEAD)", true},
		{"git config init.defaultBranch agent/a; git remote set-head origin main", "git push origin agent/a", true},

		{"", "git push origin agent/a:main", false},
		{"", "git push origin agent/a other", false},
		{"", "git push origin agent/a:heads/main", false},
		{"", "git push origin :agent/a", false},
		{"", "git push --force-with-lease origin agent/a", false},
		{"", "git push --tags origin agent/a", false},
		{"", "git push -n --no-dry-run origin agent/a:main", false},
		{"", "git push ../other.git agent/a", false},
		{"", "git checkout -q main && git push origin HEAD", false},
		{"", "git tag agent/t && git push origin agent/t", false},
		{"", "git remote set-url origin ../other.git && git push origin agent/a", false},
		{"", "git -c remote.origin.push=agent/a:main push origin agent/a", false},
		{"", "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=push.followTags GIT_CONFIG_VALUE_0=1 git push origin agent/a", false},
		{"", "git checkout -q main && git push origin $(git branch --show-current)", false},
		{"git checkout -q main", "git push origin $(git branch --show-current)", false},
		{"git config init.defaultBranch agent/a", "git push origin agent/a", false},
		{tracksMain, "git push origin $(git branch --show-current)", false},
		{tracksMain, "git push", false},
		{tracksMain, "git push origin agent/a", false},
		{"git tag agent/t", "git push origin agent/t", false},
		{"git config remote.origin.push agent/a:main", "git push origin agent/a", false},
		{"git config push.followTags true", "git push origin agent/a", false},
		{"git config push.default matching", "git push", false},
		{"git remote set-url origin ../other.git", "git push origin agent/a", false},
		{"git config url.../other.git.pushInsteadOf ../forge.git", "git push origin agent/a", false},
		{"git symbolic-ref refs/heads/agent/s refs/heads/main", "git push origin agent/s", false},
		{"git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/agent/a", "git push origin agent/a", false},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			root := fixture.Dir(t)
			fixture.Bash(t, root, `git init -q --bare forge.git; git init -qb main ws; cd ws; mkdir src; git remote add origin ../forge.git
				git commit -q --allow-empty -m first; git push -q origin main; git checkout -qb agent/a; git commit -q --allow-empty -m second; `+c.before)
			const content = "policy_version = 2\n[tools.shell]\npreset = 'coding'\nallowed_paths = ['..']\nallowed_pushes = ['agent/* ../forge.git']\n"
			p, err := policy.LoadBytes([]byte(content), policy.Options{File: root + "/ws/p.toml", Dir: root + "/ws", Env: fixture.Env(root)})
			fixture.Must(t, err)
			if v := p.Check(policy.Request{Command: c.command}); (v.Decision == policy.Allow) != c.passes {
				t.Fatalf("after %q: %v %v", c.before, v.Decision, v.Findings)
			}
			if !c.passes {
				return
			}
			refs := fixture.Bash(t, root+"/ws", "("+c.command+") >/dev/null 2>&1; git -C ../forge.git for-each-ref --format='%(refname) %(subject)'")
			for ref := range strings.Lines(refs) {
				if !strings.HasPrefix(ref, "refs/heads/agent/") && ref != "refs/heads/main first\n" {
					t.Error("git has updated", ref)
				}
			}
		})
	}
}
