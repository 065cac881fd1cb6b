package snapshot

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// newLargeRepository commits what setup makes, with enough other files that some are left to git.
func newLargeRepository(t *testing.T, initOptions, setup string) project {
	fixture.Need(t, "git")
	l := newLab(t, fmt.Sprintf(`git init -q --template= %s; git config user.name n; git config user.email n@example.com; git config gc.auto 0
		mkdir many few; (cd many; seq %d | xargs touch); for f in a b c; do echo $f >few/$f; done
		%s
		sleep 0.05; git add -A; git commit -qm first`, initOptions, manyFiles+100, setup)+age)
	if !datesEveryWrite(l.root) {
		t.Skip("no file is left to git on this file system")
	}
	return l.checkpoints(0)
}

// expectLeftToGit takes a checkpoint, and checks for each path whether it was left to git.
func (p project) expectLeftToGit(want map[string]bool) {
	p.l.Helper()
	if point := p.start("look"); !point.Complete {
		p.l.Fatalf("%+v", point)
	}
	saved, err := loadSnapshot(p.stem("look") + treeSuffix)
	fixture.Must(p.l.T, err)
	for path, isLeft := range want {
		if file := saved.tree.find(p.root[1:] + "/" + path); file.isLeftToGit() != isLeft || file.Unsaved {
			p.l.Errorf("%s: %+v", path, file)
		}
	}
	if record := p.finish("look"); record != nil {
		p.l.Errorf("%v", record.Changes)
	}
}

func TestOnlyWhatGitHasIsLeftToIt(t *testing.T) {
	c := newLargeRepository(t, "", `echo old | tee edited assumed skipped; printf 'a\r\n' >converted; echo 'converted text' >.gitattributes`)
	c.l.sh(`touch -r edited ../date; echo new >edited; touch -r ../date edited; echo new | tee untracked intended pruned; sleep 0.05
		git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped; git add -N intended
		echo gone >pruned; sleep 0.05; git add pruned; rm -f .git/objects/$(git rev-parse :pruned | sed 's|..|&/|')` + age)
	want := map[string]bool{"few/a": true, "many/1": true}
	for _, path := range []string{"edited", "assumed", "skipped", "converted", "untracked", "intended", "pruned"} {
		want[path] = false
	}
	c.expectLeftToGit(want)
}

func TestAFilteredFileIsNotLeftToGit(t *testing.T) {
	c := newLargeRepository(t, "", `git config filter.upper.clean 'tr a-z A-Z'; echo 'few/a filter=upper' >.gitattributes`)
	c.call("rm few/a")
	c.rewind(RewindRequest{})
	c.l.sh("grep a few/a")
}

func TestWhatGitLacksComesFirst(t *testing.T) {
	l := newLargeRepository(t, "", "(cd many; seq 300 | split -l 1)").l
	l.sh("seq 5000 | tee many/untracked >many/xaa" + age)
	c := l.checkpoints(smallStore)
	c.start("rm", "many")
	saved, err := loadSnapshot(c.stem("rm") + treeSuffix)
	fixture.Must(t, err)
	for name, isCopied := range map[string]bool{"untracked": true, "xaa": true, "xln": false} {
		if file := saved.tree.find(c.root[1:] + "/many/" + name); file.Hash.isShared() == isCopied {
			t.Errorf("%s: %+v", name, file)
		}
	}
}

func TestWhatIsLeftToGitComesBack(t *testing.T) {
	for name, test := range map[string]struct{ options, before, script string }{
		"loose":   {script: "echo x >few/a; rm few/b; chmod 600 few/c"},
		"packed":  {before: "git gc -q", script: "rm -rf few .git"},
		"pruned":  {script: "git rm -qr few; git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now"},
		"sha256":  {options: "--object-format=sha256", script: "rm -r few"},
		"version": {before: "git update-index --index-version 4", script: "mv few moved"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newLargeRepository(t, test.options, "")
			c.l.sh(test.before + age)
			want := listing(t, c.root+"/few")
			c.expectLeftToGit(map[string]bool{"few/a": true})
			c.call(test.script)
			c.rewind(RewindRequest{})
			c.l.expect(c.root+"/few", want)
			c.l.sh("git fsck; test -z \"$(git status --porcelain)\"")
		})
	}
}

func TestACallThatNamesTheRootLeavesFilesToGit(t *testing.T) {
	c := newLargeRepository(t, "", "")
	want := listing(t, c.root+"/few")
	for range 2 { // without a tree to start from, and with one
		c.call("rm -r few", ".")
		c.rewind(RewindRequest{})
		c.l.expect(c.root+"/few", want)
		c.call(age)
	}
}

func TestAFileIsCopiedOnceGitDropsIt(t *testing.T) {
	c := newLargeRepository(t, "", "")
	c.expectLeftToGit(map[string]bool{"few/a": true})
	c.l.sh("git rm -q --cached few/a; git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now" + age)
	c.expectLeftToGit(map[string]bool{"few/a": false, "few/b": true})
	fixture.Must(t, c.store.sweep())
	c.call("rm -r few")
	c.rewind(RewindRequest{})
	c.l.sh("grep a few/a; grep b few/b")
}

func TestTouchingAFileThatIsLeftToGitIsNoChange(t *testing.T) {
	if record := newLargeRepository(t, "", "").call("touch few/a"); record != nil {
		t.Errorf("%v", record.Changes)
	}
}

func TestNothingIsLeftToObjectsThatAreNotKept(t *testing.T) {
	for _, script := range []string{
		"mv .git/objects ../objects; mkdir -p .git/objects/info; echo $PWD/../objects >.git/objects/info/alternates",
		"git gc -q; mv .git/objects/pack ..; ln -s $PWD/../pack .git/objects",
	} {
		c := newLargeRepository(t, "", "")
		c.l.sh(script + age)
		c.expectLeftToGit(map[string]bool{"few/a": false})
	}
}

func TestWithoutGitAllIsCopiedAndNothingForgotten(t *testing.T) {
	programs := gitPrograms
	defer func() { gitPrograms = programs }()
	c := newLargeRepository(t, "", "")
	c.start("rm")
	c.l.sh("rm -r few")
	gitPrograms = nil
	if record := c.finish("rm"); !record.Unconfirmed {
		t.Errorf("%+v", record)
	}
	newLargeRepository(t, "", "").expectLeftToGit(map[string]bool{"few/a": false})
	gitPrograms = programs
	c.rewind(RewindRequest{})
	c.l.sh("grep a few/a")
}

func TestShortFetchesAddUp(t *testing.T) {
	c := newLargeRepository(t, "", "(cd many; seq 300 | split -l 1)")
	want := listing(t, c.root+"/many")
	c.start("rm")
	c.l.sh("rm -r many")
	for limit := time.Duration(0); exists(c.stem("rm") + treeSuffix); limit += 10 * time.Millisecond {
		_, err := c.Finish("rm", time.Now().Add(limit))
		fixture.Must(t, err)
	}
	c.rewind(RewindRequest{})
	c.l.expect(c.root+"/many", want)
}

func TestGitRunsNothingOfTheProjects(t *testing.T) {
	c := newLargeRepository(t, "", "")
	c.l.sh(`rm -f .git/objects/$(git rev-parse :few/a | sed 's|..|&/|'); git config core.fsmonitor "touch $PWD/../ran"
		git config remote.origin.url .; git config remote.origin.promisor true; git config remote.origin.uploadpack "touch $PWD/../ran"` + age)
	c.expectLeftToGit(map[string]bool{"few/a": false, "few/b": true})
	c.call("rm -r few")
	if _, err := os.Stat(c.root + "/../ran"); err == nil {
		t.Error("it ran")
	}
}
