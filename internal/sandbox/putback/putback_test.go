package putback

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

func TestNoLinkIsFollowedOnTheWay(t *testing.T) {
	root := fixture.Dir(t)
	fixture.Bash(t, root, "mkdir -p real/inner; ln -s real link")
	for dir, isWritten := range map[string]bool{"link/inner": false, "link": false, "real/inner": true} {
		if err := writeWithoutLinks(root+"/"+dir+"/config", "text", 0o644); (err == nil) != isWritten {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestRestore(t *testing.T) {
	fixture.Need(t, "git")
	testRestore(t, "")
}

func TestRestoreInAReftable(t *testing.T) {
	const option = "--ref-format=reftable"
	if dir := os.Getenv("NEWER_GIT"); dir != "" {
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	}
	if exec.Command("git", "init", "-q", option, t.TempDir()).Run() != nil {
		fixture.Lacking(t, "git is older than 2.45, and NEWER_GIT names no folder with a newer one")
	}
	testRestore(t, option)
}

// Each case runs before, saves, runs call, restores, and then checks with after.
func testRestore(t *testing.T, initOption string) {
	setup := `git init -q ` + initOption + ` -b main app; cd app; mkdir .agent; echo mine >.agent/settings; echo 1 >code
		git add .; git commit -qm first;`
	const otherBranch = "git switch -qc other; echo theirs >.agent/settings; echo 2 >code; git commit -qam second; git switch -q main"
	for name, c := range map[string]struct {
		before, call, after     string
		spared, runsGit, isIdle bool
		note                    string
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
		"harmless settings that a checkout brings stay": {
			before: `git switch -qc other; echo '{"model":"m","permissions":{"allow":[]}}' >.agent/team.json; git add .; git commit -qm second; git switch -q main`,
			call:   "git switch -q other; git commit -q --allow-empty -m third", runsGit: true,
			after: "git diff --exit-code HEAD; test -f .agent/team.json",
		},
		"other settings go with the checkout, and its commit stays": {
			before: `git switch -qc other; echo '{"disableAllHooks":true}' >.agent/team.json; git add .; git commit -qm second; git switch -q main`,
			call:   "git switch -q other; git commit -q --allow-empty -m third", runsGit: true, note: "that checkout",
			after: "git diff --exit-code HEAD; test ! -e .agent/team.json; git log --format=%s other | grep -x third",
		},
		"the user's settings beside an idle call stay": {
			call: "git config core.hooksPath mine; echo edited >.agent/settings", isIdle: true,
			after: "git config core.hooksPath; grep -x edited .agent/settings",
		},
		"an idle call can still rename": {
			before: "echo planted >ready", call: "mv ready absent", isIdle: true, note: "was put back", after: "test ! -e absent",
		},
		"an idle call can still truncate":   {call: ": >.agent/settings", isIdle: true, note: "was put back", after: "test -s .agent/settings"},
		"an idle call can still make holes": {call: "truncate -s 9 .agent/settings", isIdle: true, note: "was put back", after: "test $(wc -c <.agent/settings) = 5"},
		"an idle call can still put an empty file there": {
			call: ": >empty; mv empty .agent/settings", isIdle: true, note: "was put back", after: "test -s .agent/settings",
		},
		"the user makes a hook runnable": {
			before: "echo mine >.git/hooks/pre-push", call: "chmod +x .git/hooks/pre-push", isIdle: true, after: "test -x .git/hooks/pre-push",
		},
		"a cherry-pick that stops half way is taken back": {
			before: otherBranch + "; echo 3 >code; git commit -qam third", call: "! git cherry-pick other", runsGit: true, note: "that cherry-pick",
			after: "git diff --exit-code HEAD; grep -x mine .agent/settings",
		},
		"a detached HEAD comes back": {
			before: otherBranch + "; git switch -q --detach", call: "git switch -q other", runsGit: true, note: "that checkout",
			after: `test -z "$(git branch --show-current)"; grep -x 1 code`,
		},
		"the merge before the call stays": {
			before: otherBranch + "; git switch -qc mild; echo x >more; git add .; git commit -qm mild; git switch -q main; git merge -q mild",
			call:   "git merge -q --no-edit other", runsGit: true, note: "that merge", after: "test -e more; grep -x 1 code",
		},
		"a startup file that is planted and committed goes": {
			call: "echo planted >.envrc; git add .; git commit -qm second", note: "was put back", after: "test ! -e .envrc",
		},
		"a startup file that a script's checkout brings stays": {
			before: "git switch -qc other; echo theirs >.envrc; git add .; git commit -qm second; git switch -q main",
			call:   "git switch -q other", after: "grep -x theirs .envrc",
		},
		"another worktree's stash stays": {
			before: otherBranch + "; git worktree add -q ../b", runsGit: true, note: "that checkout",
			call: "git switch -q other; cd ../b; echo 3 >code; git stash -q", after: "git stash list | grep WIP; grep -x 1 code",
		},
		"a version that cannot be copied is moved aside": {
			before: "touch ../kept", call: "echo edited >.agent/settings", note: "the user runs: mv",
			after: "grep -x mine .agent/settings; grep -x edited .agent/settings.displaced-*",
		},
		"a mode that a checkout brings goes": {
			before: `git switch -qc other; echo '{"permissions":{"defaultMode":"x"}}' >.agent/team.json; git add .; git commit -qm second; git switch -q main`,
			call:   "git switch -q other", runsGit: true, note: "that checkout", after: "test ! -e .agent/team.json",
		},
		"a startup file that is planted after a checkout goes": {
			call: "git switch -qc other; sleep .02; echo planted >.envrc", runsGit: true, note: "was put back", after: "test ! -e .envrc",
		},
		"the user's checkout beside a call that ran git stays": {
			before: otherBranch, call: "git switch -q other; echo >absent; ln -sf code absent", runsGit: true, isIdle: true, note: "was put back",
			after: "git branch --show-current | grep -x other; grep -x theirs .agent/settings",
		},
		"a startup file may be removed": {before: "echo mine >.envrc", call: "rm .envrc", after: "test ! -e .envrc"},
		"harmless settings go with a checkout": {
			before: `git branch other; echo '{"model":"m"}' >.agent/team.json; git add .; git commit -qm second`,
			call:   "git switch -q other", runsGit: true, after: "git diff --exit-code HEAD; test ! -e .agent/team.json",
		},
		"untracked harmless settings do not": {
			before: otherBranch + `; echo '{"model":"m"}' >.agent/team.json`, call: "rm .agent/team.json", note: "was put back",
			after: "test -e .agent/team.json",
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
			git := func(args ...string) (string, error) {
				git := exec.Command("git", args...)
				git.Dir, git.Env = top, fixture.Env(root)
				output, err := git.Output()
				return string(output), err
			}
			saved := Save(Scope{
				Paths: []string{top + "/.agent/settings", top + "/.agent/team.json", top + "/absent"}, StartupFiles: []string{top + "/.envrc"},
				IsInUse: func(file string) bool { return file != top+"/.envrc" }, Repository: repository, Git: git, UpdatesCheckout: c.runsGit,
			})
			time.Sleep(20 * time.Millisecond) // files are stamped by a coarser clock
			started := time.Now()
			fixture.Bash(t, top, "sleep .02; "+c.call)

			options := Options{StateDir: root + "/kept", Spares: func(string) bool { return c.spared }, IsLast: true}
			options.IdleSince = func(string) (time.Time, bool) { return started, c.isIdle }
			notes := strings.Join(saved.Restore(options), "\n")
			if !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
				t.Errorf("got the notes %q, want %q", notes, c.note)
			}
			fixture.Bash(t, top, c.after)
		})
	}
}

func TestALaterCallDoesNotBringBackWhatWasRejected(t *testing.T) {
	root := fixture.Dir(t)
	scope := Scope{Paths: []string{root + "/settings"}, IsInUse: func(string) bool { return true }}
	options := Options{StateDir: root + "/state", Spares: func(string) bool { return false }}
	options.IdleSince = func(string) (time.Time, bool) { return time.Time{}, false }
	first := Save(scope)
	fixture.Write(t, root+"/settings", "planted")
	later := Save(scope)
	first.Restore(options)
	later.Restore(options)
	fixture.Bash(t, root, "test ! -e settings")

	notes := Untold(options.StateDir)
	if len(notes) != 1 || Untold(options.StateDir) != nil {
		t.Fatalf("got %q, want one note, once", notes)
	}
	_, step, _ := strings.Cut(notes[0], "the user runs: ")
	fixture.Bash(t, root, step+"; grep -x planted settings")
}
