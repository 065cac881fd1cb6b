package snapshot

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// amend makes a call, and then rewrites its record.
func (p project) amend(script string, edit func(*Record)) *Record {
	p.l.Helper()
	r, err := loadRecord(p.dir, p.call(script).Number)
	fixture.Must(p.l.T, err)
	edit(r)
	fixture.Must(p.l.T, p.saveRecord(r))
	return r
}

// uncertainIf marks the changes whose paths hold any of the words.
func uncertainIf(words ...string) func(*Record) {
	return func(r *Record) {
		for i, c := range r.Changes {
			r.Changes[i].Uncertain = slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(c.Path), word) })
		}
	}
}

var allUncertain = uncertainIf("")

func partOf(call *Record) func(*Record) {
	return func(r *Record) { r.ID, r.Time = call.ID, call.Time }
}

func TestRewindOfOneRecordAlone(t *testing.T) {
	l := newLab(t, "echo 0 | tee a b c")
	c := l.checkpoints(0)
	c.call("echo 1 >a")
	c.call("echo 1 >b")
	c.call("echo 1 >c")
	c.rewind(RewindRequest{To: 2, Alone: true})
	l.sh(`test "$(cat a b c | xargs)" = '1 0 1'`)
	c.rewind(RewindRequest{})
	l.sh(`test "$(cat a b c | xargs)" = '1 0 0'`)
	c.rewind(RewindRequest{})
	l.sh(`test "$(cat a b c | xargs)" = '0 0 0'`)
}

func TestLastIsTheCallThatStartedLast(t *testing.T) {
	for _, to := range []int{Last, 1, 3} {
		l := newLab(t, "echo 0 | tee edit job server")
		c := l.checkpoints(0)
		edit := c.call("echo 1 >edit")
		c.amend("echo 1 >server", func(r *Record) { r.Time = edit.Time.Add(-time.Minute) })
		c.amend("echo 1 >job", partOf(edit))
		c.rewind(RewindRequest{To: to})
		l.sh(`test "$(cat edit job server | xargs)" = '0 0 1'`)
		c.rewind(RewindRequest{})
		l.sh("grep 0 server")
	}
}

func TestUncertainChanges(t *testing.T) {
	l := newLab(t, "echo 0 | tee good edited deleted both")
	c := l.checkpoints(0)
	c.call("echo 1 >good")
	c.amend("echo mine | tee edited both new brief; rm deleted", allUncertain)
	c.call("rm both brief")
	c.rewind(RewindRequest{To: 2}, "both", "brief", "edited", "new")
	l.sh(`test "$(cat edited both new brief deleted | xargs)" = 'mine mine mine mine 0'`)
	c.rewind(RewindRequest{To: 2, Paths: []string{l.root + "/edited"}})
	l.sh("grep 0 edited; grep mine new")
	c.rewind(RewindRequest{To: 2, Force: true})
	l.sh("grep 0 both; test ! -e new; grep 1 good")

	c.amend("echo mine >edited", allUncertain)
	if result := c.rewind(RewindRequest{}, "edited"); result.Left[0].Why != Uncertain {
		t.Errorf("%+v", result)
	}
	l.sh("grep 1 good")
	c.rewind(RewindRequest{})
	l.sh("grep 0 good; grep mine edited")
}

func TestUncertainChangesInARepository(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; git branch old")
	c := l.checkpoints(0)
	c.amend("git pack-refs --all", allUncertain)
	c.rewind(RewindRequest{}, ".git")
	l.sh("test ! -e .git/refs/heads/old; git fsck")
	c.amend("rm -rf .git", allUncertain)
	c.rewind(RewindRequest{})
	l.sh("git rev-parse old; git fsck")
}

// twoCheckouts returns the checkpoints of a repository and of a linked worktree at path.
func twoCheckouts(t *testing.T, path string) (main, linked project) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; echo draft >notes; git worktree add -q -b side "+path)
	at := func(here lab, others ...string) project {
		c, err := l.Checkpoints(CheckpointSettings{Root: here.root, Others: others})
		fixture.Must(t, err)
		return project{c, here}
	}
	there := l
	there.root = absolute(nameOf(l.root + "/" + path))
	return at(l, there.root), at(there, l.root)
}

func TestRewindKeepsToItsWorktree(t *testing.T) {
	for _, path := range []string{"../side", "nested/side"} {
		main, linked := twoCheckouts(t, path)
		main.call("echo bad >mine")
		commit := linked.call("echo 1 >new; git add new; git commit -qm side")
		linked.amend("echo 1 >theirs; rm "+main.root+"/notes", uncertainIf())
		main.rewind(RewindRequest{})
		main.l.sh("test -e notes -a -e mine")
		main.rewind(RewindRequest{To: 1})
		main.l.sh("test -e notes -a ! -e mine")
		linked.l.sh("test -e theirs; git cat-file -e HEAD:new")
		linked.rewind(RewindRequest{})
		linked.l.sh("test ! -e theirs; git cat-file -e HEAD:new")
		main.rewind(RewindRequest{To: commit.Number})
		linked.l.sh(`test -z "$(git status -s)" -a ! -e new; git fsck`)
	}
}

func TestAnotherWorktreesCommitBlocksNothing(t *testing.T) {
	main, linked := twoCheckouts(t, "../side")
	main.amend("git commit -q --allow-empty -m bad; git -C ../side commit -q --allow-empty -m good", uncertainIf("side"))
	result, err := main.Rewind(RewindRequest{Force: true})
	if fixture.Must(t, err); len(result.Left) == 0 || result.Left[0].Why != OtherWorktree {
		t.Errorf("%+v", result.Left)
	}
	main.l.sh("test $(git rev-list --count HEAD) = 1; git fsck")
	linked.l.sh("git log | grep good")
}

func TestInterimRecords(t *testing.T) {
	l := newLab(t, "echo 0 | tee f g")
	c := l.checkpoints(0)
	net := c.call("echo 1 >g")
	interim := func(edit func(*Record)) *Record {
		l.sh("echo passing >f")
		return c.amend("echo 0 >f", func(r *Record) { r.Interim = true; edit(r) })
	}
	version := interim(partOf(net))
	interim(func(*Record) {})
	if notes := c.rewind(RewindRequest{}).Notes; len(notes) != 1 || !strings.Contains(notes[0], "shellguard rewind 2 f") {
		t.Error(notes)
	}
	l.sh("grep 0 f; grep 0 g; echo later >f")
	c.rewind(RewindRequest{To: version.Number, Paths: []string{l.root + "/f"}, Force: true})
	l.sh("grep passing f")
	interim(func(r *Record) { r.Discards = true })
	c.rewind(RewindRequest{})
	l.sh("grep passing f")
}

func TestLastFinishesAKilledRewind(t *testing.T) {
	for step := 1; ; step++ {
		l := newLab(t, "mkdir d; echo 0 | tee good d/f g")
		c := l.checkpoints(0)
		c.call("echo 1 >good")
		want := listing(t, l.root)
		c.call("rm -r d g; mkdir g; echo 2 >g/i")
		l.runVictim("rewind", strconv.Itoa(step), "KILL", "2")
		if records, _, _ := c.Recent(time.Time{}, 0); records[0].Rewind != nil && !records[0].Unconfirmed {
			break
		}
		c.rewind(RewindRequest{})
		l.expect(l.root, want)
	}
}
