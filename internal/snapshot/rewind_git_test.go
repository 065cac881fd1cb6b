package snapshot

import (
	"strconv"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	secondCommit = "; echo work >s.py; git commit -qam second"
	prune        = "git reflog expire --expire-unreachable=now --all; git gc -q --prune=now"
)

// gitLosses each have a setup, a call that drops something, and a test that it is back.
var gitLosses = map[string]struct{ setup, call, check string }{
	"stash":         {"echo work >s.py; git stash -q", "git stash drop", "git stash show -p | grep work"},
	"older stash":   {"echo work >s.py; git stash -q; echo 5 >s.py; git stash -q", "git stash drop 1", "git stash show -p 1 | grep work"},
	"branch":        {"git switch -qc a/b" + secondCommit + "; git switch -q -", "git branch -D a/b", "git show a/b:s.py | grep work"},
	"packed branch": {"git switch -qc a" + secondCommit + "; git switch -q -; git gc -q", "git branch -D a", "git show a:s.py | grep work"},
	"renamed":       {"git branch a", "git branch -m a a/b", "git rev-parse a; test $(git branch | wc -l) = 2"},
	"renamed back":  {"git branch a/b", "git branch -m a/b a", "git rev-parse a/b; test $(git branch | wc -l) = 2"},
	"reset":         {"true" + secondCommit, "git reset -q --hard HEAD~", `git show HEAD:s.py | grep work; test -z "$(git status -s)"`},
	"staged":        {"echo work >s.py; git add s.py; echo later >s.py", "git reset -q", "git show :s.py | grep work"},
	"split index":   {"git update-index --split-index; echo work >s.py; git add s.py", "git reset -q", "git show :s.py | grep work"},
	"commit":        {"git gc -q", "git tag -am new v1" + secondCommit, `test $(git rev-list --all --count) = 1 -a -z "$(git tag; git status -s)"`},
	"own gc":        {"git switch -qc a" + secondCommit + "; git switch -q -", "git branch -D a; " + prune, "git show a:s.py | grep work"},
	"worktree":      {"git worktree add -q --detach w; cd w" + secondCommit, "git worktree remove w", "git -C w show HEAD:s.py | grep work"},
}

func TestARefComesBackWithItsObjects(t *testing.T) {
	fixture.Need(t, "git")
	for name, loss := range gitLosses {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "git init -q\n"+repository+"; "+loss.setup)
			c := l.checkpoints(0)
			lost := c.call(loss.call)
			l.sh(prune)
			c.call("echo 1 >later")
			fixture.Must(t, l.sweep())
			c.rewind(RewindRequest{To: lost.Number})
			l.sh("git fsck --full; " + loss.check)
		})
	}
}

func TestObjectsAreKeptInOtherKindsOfRepository(t *testing.T) {
	fixture.Need(t, "git")
	const origin = "git init -q ../o; (cd ../o; git config uploadpack.allowFilter true; " + repository + secondCommit + "); "
	for _, setup := range []string{
		"git init -q --object-format=sha256; " + repository,
		origin + "git clone -q --depth 1 file://$PWD/../o .",
		origin + "git clone -q --filter=blob:none file://$PWD/../o .",
	} {
		l := newLab(t, setup+"; echo draft >s.py; git -c user.name=n -c user.email=n@example.com stash -q")
		c := l.checkpoints(0)
		c.call("git stash drop")
		l.sh(prune)
		c.rewind(RewindRequest{})
		l.sh("git fsck; git stash show -p | grep draft")
	}
}

func TestNoRefComesBackWithoutItsObjects(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; git switch -qc a"+secondCommit+"; git switch -q -; git tag kept a")
	c := l.checkpoints(0)
	c.call("git branch -D a; rm e.py")
	l.sh("git tag -d kept; " + prune)
	if result := c.rewind(RewindRequest{Force: true}, ".git"); result.Left[0].Why != ObjectsMissing {
		t.Errorf("%+v", result)
	}
	l.sh("git fsck; test -e e.py -a ! -e .git/refs/heads/a")
}

func TestARefThatTheUserHasMovedIsLeft(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; git branch a"+secondCommit)
	c := l.checkpoints(0)
	c.call("git branch -D a")
	l.sh("git branch a; git pack-refs --all")
	c.rewind(RewindRequest{}, ".git/logs/refs/heads/a", ".git/refs/heads/a")
	l.sh("git show a:s.py | grep work")
}

func TestKeepingObjectsRunsNothingOfTheProjects(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+`; echo work >s.py; git add s.py; cp .git/index staged; git reset -q; mv .git/index clean; cp staged .git/index
		printf '#!/bin/sh\ntouch %s/../ran\n' $PWD >git; chmod +x git; git config core.fsmonitor $PWD/git`)
	t.Setenv("PATH", l.root+":/usr/bin:/bin")
	c := l.checkpoints(0)
	record, err := loadRecord(c.dir, c.call("cp clean .git/index").Number)
	if fixture.Must(t, err); record.Repositories[0].Pack == nil {
		t.Error("nothing was kept")
	}
	c.rewind(RewindRequest{})
	l.sh("test ! -e ../ran")
}

func TestAKilledRewindLeavesGitUsable(t *testing.T) {
	fixture.Need(t, "git")
	for _, name := range []string{"stash", "commit", "worktree"} {
		loss := gitLosses[name]
		for step, killed := 1, true; killed; step++ {
			l := newLab(t, "git init -q\n"+repository+"; "+loss.setup)
			c := l.checkpoints(0)
			c.call(loss.call)
			l.sh(prune)
			killed = l.runVictim("rewind", strconv.Itoa(step), "KILL", "1")
			l.sh("echo " + name + " " + strconv.Itoa(step) + "; git status; git fsck")
			c.rewind(RewindRequest{To: 1})
			l.sh("git fsck; " + loss.check)
		}
	}
}

func TestADeletedProjectComesBackWithItsParents(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository)
	want, c := listing(t, l.root), l.checkpoints(0)
	c.call("cd /; rm -rf " + l.dir + "/parent")
	l.checkpoints(0).rewind(RewindRequest{})
	l.expect(l.root, want)
}

func TestACommitInALinkedWorktreeGoesBackWhole(t *testing.T) {
	_, linked := twoCheckouts(t, "../side")
	linked.call("echo 1 >new; git add new; git commit -qm more")
	linked.l.sh("git gc -q")
	linked.rewind(RewindRequest{})
	linked.l.sh(`test -z "$(git status -s)" -a $(git rev-list --count HEAD) = 1; git fsck`)
}
