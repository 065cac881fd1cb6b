package snapshot

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A slow machine must not make a test's calls long. A long one is made by takeLong.
func init() { briefCall = time.Hour }

// takeLong makes an open call look as if it had begun too long ago to be brief.
func (p project) takeLong(id string) {
	p.l.Helper()
	call, err := loadPending(p.stem(id))
	fixture.Must(p.l.T, err)
	was := briefCall
	briefCall = time.Since(call.Time) / 2
	p.l.Cleanup(func() { briefCall = was })
}

func (p project) attend(call PlannedCall) {
	p.l.Helper()
	call.Command, call.Attended = call.ID, true
	_, err := p.Begin(call)
	fixture.Must(p.l.T, err)
}

// look is one round of the watch on an attended call.
func (p project) look(id string) {
	found, _ := p.attended.Load(id)
	found.(*attendance).watch.look()
}

// expectChanges takes a record's paths outside .git, each with "?" if it is uncertain.
func (p project) expectChanges(r *Record, want string) {
	p.l.Helper()
	var got []string
	for _, c := range cmp.Or(r, new(Record)).Changes {
		if gitlayout.EnclosingGitDir(string(c.Path)) == "" {
			got = append(got, string(c.Path)+map[bool]string{true: "?"}[c.Uncertain])
		}
	}
	if strings.Join(got, " ") != want {
		p.l.Errorf("got %q, want %q", got, want)
	}
}

func TestInALongCallOnlyWhatItNamesIsItsOwn(t *testing.T) {
	l := newLab(t, "mkdir old kept; echo 0 | tee named mine old/f kept/f")
	c := l.checkpoints(0)
	_, err := c.Begin(PlannedCall{ID: "long", Opaque: true, Writes: []string{l.root + "/named", l.root + "/new", l.root + "/old", l.root + "/kept"}})
	fixture.Must(t, err)
	l.sh("mkdir new; rm -r old; echo 1 | tee named mine new/f kept/f")
	c.takeLong("long")
	c.expectChanges(c.finish("long"), "kept/f? mine? named new new/f old old/f")
}

func TestAfterAServerStartsANewFolderAndGitAreTheUsersToo(t *testing.T) {
	fixture.Need(t, "git")
	for _, runsServer := range []bool{true, false} {
		l := newLab(t, "git init -q\n"+repository)
		c := l.checkpoints(0)
		c.attend(PlannedCall{ID: "long", Opaque: true, Writes: []string{l.root + "/out"}, ChangesRepository: true, RunsUnknownCode: runsServer})
		l.sh("mkdir out; touch out/f; git branch new")
		c.takeLong("long")
		for _, change := range c.finish("long").Changes {
			if change.Uncertain != (runsServer && change.Path != "out") {
				t.Errorf("with a server %v: got %+v", runsServer, change)
			}
		}
	}
}

func TestNamingAFolderIsNoConsent(t *testing.T) {
	l := newLab(t, "mkdir src; echo 0 >src/mine")
	c := l.checkpoints(0)
	c.attend(PlannedCall{ID: "server", Opaque: true})
	l.sh("echo 1 >src/mine")
	c.takeLong("server")
	number := c.finish("server").Number
	c.rewind(RewindRequest{To: number, Paths: []string{l.root + "/src"}}, "src/mine")
	l.sh("grep 1 src/mine")
	c.rewind(RewindRequest{To: number, Paths: []string{l.root + "/src/mine"}})
	l.sh("grep 0 src/mine")
}

func TestASweepSparesWhatAWatchHasSaved(t *testing.T) {
	l := newLab(t, "echo 0 >f")
	c := l.checkpoints(0)
	c.attend(PlannedCall{ID: "slow", Opaque: true, Discards: true})
	l.sh("echo mine >f")
	c.look("slow")
	fixture.Must(t, l.sweep())
	l.sh("echo 0 >f")
	c.finish("slow")
	c.rewind(RewindRequest{})
	l.sh("grep mine f")
}

func TestABriefCallMustBeAlone(t *testing.T) {
	l := newLab(t, "echo 0 | tee a b")
	c := l.checkpoints(0)
	c.expectChanges(c.call("echo 1 >a"), "a")

	c.attend(PlannedCall{ID: "edit", Writes: []string{l.root + "/b"}})
	c.expectChanges(c.call("echo 2 | tee a b"), "a b?")
	c.expectChanges(c.finish("edit"), "b")

	c.attend(PlannedCall{ID: "server", Opaque: true})
	c.expectChanges(c.call("echo 3 >a"), "a?")
	c.expectChanges(c.call("echo 3 >b", "b"), "b")
	c.expectChanges(c.finish("server"), "")
}

func TestABackgroundJobKeepsItsCheckpoint(t *testing.T) {
	l := newLab(t, "mkdir work; echo 0 | tee edited mine work/f")
	c := l.checkpoints(0)
	c.attend(PlannedCall{ID: "job", Opaque: true, Writes: []string{l.root + "/edited"}})
	l.sh("echo 1 >edited")
	record, err := c.record("job", time.Time{}, outlived)
	fixture.Must(t, err)
	c.expectChanges(record, "edited")

	l.sh("rm work/f; echo mine | tee mine edited")
	c.expectChanges(c.finish("job"), "edited? mine? work/f?")
}

func TestWithNoOwnerABackgroundJobsCallStaysOpen(t *testing.T) {
	for background, want := range map[bool][]string{true: {"job? f"}, false: nil} {
		l := newLab(t, "echo 0 >f")
		c := l.checkpoints(0)
		_, err := c.Begin(PlannedCall{ID: "job", Command: "job", Opaque: true, Background: background})
		fixture.Must(t, err)
		c.finish("job")
		c.call("true")
		l.sh("rm f")
		c.expectList(want...)
	}
}

func TestAListingShowsWhatALiveCallHasDone(t *testing.T) {
	l := newLab(t, "echo 0 | tee a b")
	c := l.checkpoints(0)
	c.attend(PlannedCall{ID: "server", Opaque: true})
	c.takeLong("server")
	l.sh("rm a")
	l.checkpoints(0).expectList("server? a")
	l.sh("rm b")
	c.expectChanges(c.finish("server"), "a? b?")
}

func TestAVersionSavedDuringACallIsKept(t *testing.T) {
	for _, discards := range []bool{true, false} {
		l := newLab(t, "echo 0 >f")
		c := l.checkpoints(0)
		c.attend(PlannedCall{ID: "reset", Opaque: true, Discards: discards})
		l.sh("echo mine | tee f new")
		c.look("reset")
		l.sh("echo 0 >f; rm new")
		c.takeLong("reset")
		record := c.finish("reset")

		interim, err := c.Record(RewindRequest{To: 1})
		fixture.Must(t, err)
		if discards {
			c.expectChanges(record, "f")
			c.expectChanges(interim, "new?")
		} else {
			c.expectChanges(record, "")
			c.expectChanges(interim, "f? new?")
		}
		c.rewind(RewindRequest{To: 1, Force: true})
		l.sh("grep mine f; grep mine new")
	}
}

func TestAFileCaughtWhileItIsRewrittenIsNoVersion(t *testing.T) {
	l := newLab(t, "echo 0 >f")
	c := l.checkpoints(0)
	c.attend(PlannedCall{ID: "write", Opaque: true})
	l.sh(": >f")
	c.look("write")
	l.sh("echo 1 >f")
	if record := c.finish("write"); record.Number != 1 {
		t.Errorf("a record came before %+v", record)
	}
}

func TestAnotherWorktreesChangesAreNotTheCalls(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q -b main\n"+repository+"; git worktree add -q ../other")
	other := filepath.Dir(l.root) + "/other"
	checkpoints, err := l.Checkpoints(CheckpointSettings{Root: l.root, Others: []string{other}})
	fixture.Must(t, err)
	c := project{checkpoints, l}

	record := c.call("echo 1 | tee s.py ../other/s.py; git commit -qam here; git -C ../other commit -qam there")
	c.expectChanges(record, "../other/s.py? s.py")
	for _, change := range record.Changes {
		if isOthers := strings.Contains(string(change.Path), "other"); change.Uncertain != isOthers {
			t.Errorf("%s: uncertain is %v", change.Path, change.Uncertain)
		}
	}
}

func TestOnlyWhatCallsMadeIsScratch(t *testing.T) {
	l := newLab(t, "mkdir ../tmp ../tmp/mine; echo mine >../tmp/mine/f")
	tmp, c := filepath.Dir(l.root)+"/tmp", l.checkpoints(0)
	if identify(tmp).Born == 0 {
		t.Skip("this file system has no times of birth")
	}
	call := func(script, path string) *Record {
		point, err := c.Begin(PlannedCall{ID: "id", Writes: []string{tmp + path}, TemporaryDirs: []string{tmp}})
		if fixture.Must(t, err); !point.Holds(tmp + path) {
			t.Errorf("%s: %+v", script, point)
		}
		l.sh(script)
		return c.finish("id")
	}
	c.expectChanges(call("mkdir ../tmp/made; touch ../tmp/made/f", "/made/f"), "")
	c.expectChanges(call("touch ../tmp/log", "/log"), "")
	c.expectChanges(call("rm ../tmp/log", "/log"), "")
	l.sh("echo mine >../tmp/made/mine")
	c.expectChanges(call("rm ../tmp/made/mine", "/made/mine"), "../tmp/made/mine")
	c.expectChanges(call("rm -r ../tmp/made", "/made"), "../tmp/made ../tmp/made/f")
	c.expectChanges(call("rm -r ../tmp/mine", "/mine"), "../tmp/mine ../tmp/mine/f")
}
