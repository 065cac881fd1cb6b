package confine

import (
	"os"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const gitIdentity = "[user]\nname = Me\nemail = me@example.com\n"

func (s *site) unconfined(script string) outcome {
	s.Helper()
	got := s.finish(s.command("/bin/sh", "-ec", script))
	s.expect(got, 0)
	return got
}

// commitAll makes the project a repository that tracks the given files.
func (s *site) commitAll(pairs ...string) {
	s.Helper()
	fixture.Need(s, "/usr/bin/git")
	s.write(append(pairs, "home/.gitconfig", gitIdentity)...)
	s.unconfined("git init -qb main; git add -A; git commit -qm first")
}

func TestFilesThatGitConfigNames(t *testing.T) {
	fixture.Need(t, "/usr/bin/git")
	forToolUsers(t, func(s *site) {
		s.write("home/.gitconfig", `[include]
	path = ~/.gitconfig.local ; mine
[includeIf "gitdir:/[a-z]*/"] PATH = "git/at work"
[core]
	excludesFile = ~/git/ig\
nore
#	excludesFile = ~/commented
[other]
	path = ~/unrelated
[includeIf "gitdir:/nowhere/"]
	path = ~/.netrc
	path = ~/git
	path = ~/.gitconfig
	path = ../ws/writable
`, "home/.gitconfig.local", gitIdentity, "home/git/at work", "[include]\npath = more\n",
			"home/git/more", "[core]\nattributesfile = ~/git/attributes\n[commit]\ntemplate = ~/git/template\n",
			"home/git/ignore", "*.log\n", "home/git/attributes", "*.md mine\n", "home/git/template", "subject\n", "home/git/beside", "",
			"home/commented", "", "home/unrelated", "", "home/.netrc", "[commit]\ntemplate = ~/unrelated\n",
			"ws/writable", "[commit]\ntemplate = ~/unrelated\n")
		s.works("git init -q; git check-ignore a.log; git check-attr mine README.md | grep ': set'; git add -A; GIT_EDITOR='sed -i s/subject/done/' git commit -q")
		s.stopped("cat ~/commented", "cat ~/unrelated", "cat ~/.netrc", "cat ~/git/beside", "echo >>~/.gitconfig.local")

		fixture.Must(s, os.Remove(s.root+"/home/.gitconfig"))
		fixture.Must(s, os.Symlink("../ws/writable", s.root+"/home/.gitconfig"))
		s.stopped("cat ~/unrelated")
	})
}

func TestTrackedEnvFiles(t *testing.T) {
	forToolUsers(t, func(s *site) {
		const work = "date +%N >>README.md && git diff && git stash -q && git stash pop -q && git commit -qam change"
		s.commitAll("ws/.env.test", "A=1\n")
		s.write("ws/.env.test.local", "KEY=1\n", "ws/.env.staging", "B=1\n")
		s.expect(s.run("required", work), 0)
		s.stopped("cat .env.test.local")

		s.unconfined("git add .env.staging; git commit -qm staging")
		s.expect(s.run("required", "--json", work), 128, "!**/.env.staging")
		s.expect(s.run("required", "git commit -qm named README.md"), 0)
		s.usePolicy("[tools.shell]\npreset = \"coding\"\ndenied_paths = [\"!**/.env.staging\"]")
		s.expect(s.run("required", work), 0)
	})
}

func TestGitNeverCommitsAMask(t *testing.T) {
	forToolUsers(t, func(s *site) {
		s.commitAll("ws/.env", "KEY=1\n", "ws/vault/key", "k\n", "ws/vault/in/key", "k\n")
		s.write("ws/vault/untracked/name", "", "ws/.git/info/exclude", "untracked\n")
		for _, denied := range []string{`"vault", "!**/.env"`, `"none"`} {
			s.usePolicy("[tools.shell]\npreset = \"coding\"\ndenied_paths = [" + denied + "]")
			s.script("required", "git commit -am a; git commit -m b .; git add -A; git add -u; git stash; git commit -m c")
			s.expect(s.unconfined("git diff --exit-code $(git rev-list --max-parents=0 HEAD) HEAD -- .env vault; cat vault/key .env"), 0, "k\nKEY=1")
		}
		s.usePolicy("[tools.shell]\npreset = \"coding\"\ndenied_paths = [\"vault\"]")
		for _, version := range []string{"2", "4"} {
			s.unconfined("git update-index --index-version " + version)
			s.works("test -c vault/in/key")
			s.stopped("cat vault/key", "cat vault/in/key", "cat vault/untracked/name", "touch vault/new", "mv vault v")
		}
		s.unconfined("git update-index --index-version 2")
		s.stopped("stat vault/untracked/name")
	})
}

func TestHarnessWorktrees(t *testing.T) {
	forToolUsers(t, func(s *site) {
		s.commitAll("ws/.claude/settings.json", "{}", "ws/.claude/notes.md", "old\n")
		s.unconfined("git worktree add -q .claude/worktrees/a; git checkout -qb other; echo new >.claude/notes.md; git commit -qam new; git checkout -q main")
		s.works("cd .claude/worktrees/a; echo >>README.md; git commit -qam change", "git worktree add -q .claude/worktrees/b")
		s.stopped("touch .claude/settings.local.json", "mv .claude/worktrees .claude/w", "echo >.claude/worktrees/a/.claude/settings.json",
			"touch .claude/worktrees/a/.claude/settings.local.json")
		s.expect(s.run("required", "git checkout other && git status -sb && cat .claude/notes.md"), 0, "## other", "new\n")
		s.usePolicy("[tools.shell]\npreset = \"coding\"\nread_only_paths = [\".claude\"]")
		s.stopped("touch .claude/worktrees/a/new")
	})
}
