package snapshot

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A project is a lab with checkpoints.
type project struct {
	*Checkpoints
	l lab
}

func (l lab) checkpoints(maxSize int64) project {
	c, err := l.Checkpoints(CheckpointSettings{Root: l.root, MaxSize: maxSize})
	fixture.Must(l.T, err)
	return project{c, l}
}

// start begins a call that is opaque unless it names its writes.
func (p project) start(id string, writes ...string) Checkpoint {
	p.l.Helper()
	call := PlannedCall{ID: id, Command: id, Opaque: len(writes) == 0}
	for _, path := range writes {
		call.Writes = append(call.Writes, p.root+"/"+path)
	}
	point, err := p.Begin(call)
	fixture.Must(p.l.T, err)
	return point
}

func (p project) finish(id string) *Record {
	p.l.Helper()
	record, err := p.Finish(id, time.Time{})
	fixture.Must(p.l.T, err)
	return record
}

func (p project) call(script string, writes ...string) *Record {
	p.l.Helper()
	p.start(script+" ", writes...)
	p.l.sh(script)
	return p.finish(script + " ")
}

// rewind expects exactly the named paths to be left.
func (p project) rewind(request RewindRequest, left ...string) Rewind {
	p.l.Helper()
	result, err := p.Rewind(request)
	fixture.Must(p.l.T, err)
	var got []string
	for _, gap := range result.Left {
		got = append(got, string(gap.Path))
	}
	if !slices.Equal(got, left) {
		p.l.Fatalf("left %v, want %v", result.Left, left)
	}
	return result
}

// expectList takes a line for each record: its command, "?" if unconfirmed, and its paths.
func (p project) expectList(want ...string) {
	p.l.Helper()
	records, _, err := p.Recent(time.Time{}, 0)
	fixture.Must(p.l.T, err)
	var got []string
	for _, r := range records {
		line := strings.TrimSpace(r.Command)
		if r.Unconfirmed {
			line += "?"
		}
		for _, c := range r.Changes {
			line += " " + string(c.Path)
		}
		got = append(got, line)
	}
	if difference := cmp.Diff(want, got); difference != "" {
		p.l.Fatalf("(-want +got)\n%s", difference)
	}
}

func TestRewindStepsBackAndCanBeTakenBack(t *testing.T) {
	l := newLab(t, "echo 0 >f; mkdir d; echo secret >d/.env; ln -s f link")
	c := l.checkpoints(0)
	states := []map[string]string{listing(t, l.root)}
	for _, call := range [][]string{{"echo 1 >f", "f"}, {"rm -r d link"}, {"mkdir -p n/m; echo 2 >n/m/g", "n/m/g"}, {"rm -r $PWD"}} {
		if record := c.call("cat f", "f"); record != nil {
			t.Fatalf("%+v", record)
		}
		c.call(call[0], call[1:]...)
		if _, err := os.Stat(l.root); err == nil {
			states = append(states, listing(t, l.root))
		}
	}
	if root, _ := l.FindProject(l.root + "/d"); root != l.root {
		t.Errorf("the deleted project was found at %q", root)
	}
	var last Rewind
	for _, want := range slices.Backward(states) {
		planned := c.rewind(RewindRequest{DryRun: true})
		last = c.rewind(RewindRequest{})
		if l.expect(l.root, want); len(planned.Changes) != len(last.Changes) {
			t.Errorf("planned %v, did %v", planned.Changes, last.Changes)
		}
	}
	if _, err := c.Rewind(RewindRequest{}); err == nil {
		t.Error("a call was left to rewind")
	}
	c.rewind(RewindRequest{To: last.Number})
	l.expect(l.root, states[1])
	c.rewind(RewindRequest{})
	l.expect(l.root, states[0])
}

func TestRewindLeavesTheUsersEdits(t *testing.T) {
	l := newLab(t, "echo 0 | tee since between agent other")
	c := l.checkpoints(0)
	c.call("echo 1 | tee since between agent")
	l.sh("echo mine | tee between other")
	c.call("echo 2 >>between")
	l.sh("echo mine >since")
	c.rewind(RewindRequest{To: 1}, "between", "since")
	l.sh(`test "$(cat since between agent other | xargs)" = 'mine mine 0 mine'`)
	forced := c.rewind(RewindRequest{Force: true})
	l.sh(`test "$(cat since between agent other | xargs)" = '0 0 0 mine'`)
	c.rewind(RewindRequest{To: forced.Number})
	l.sh(`test "$(cat since between agent other | xargs)" = 'mine mine 0 mine'`)
}

func TestRewindOfNamedPaths(t *testing.T) {
	l := newLab(t, "mkdir d; echo 0 | tee d/a d/b c")
	c := l.checkpoints(0)
	c.call("echo 1 >d/a")
	c.call("rm -r d")
	c.call("echo 1 >c")
	only := RewindRequest{Paths: []string{l.root + "/d/a"}}
	c.rewind(only)
	l.sh("grep 1 d/a; grep 1 c; test ! -e d/b")
	c.rewind(only)
	l.sh("grep 0 d/a; grep 1 c; test ! -e d/b")
	var diff strings.Builder
	first, err := c.Record(RewindRequest{To: 1})
	fixture.Must(t, err)
	if fixture.Must(t, c.Diff(first.Git, first.Changes).Write(&diff, nil)); !strings.HasSuffix(diff.String(), "-0\n+1\n") {
		t.Error(diff.String())
	}
}

func TestRewindInARepository(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; echo work >s.py; echo new >untracked; git branch build")
	c := l.checkpoints(0)
	if record := c.call(refresh); record != nil {
		t.Errorf("a refresh was recorded: %v", record.Changes)
	}
	c.call("git add e.py s.py; git commit -qm second")
	l.sh(refresh)
	c.call("git reset -q --hard HEAD~; git clean -fdx; git branch -D build")
	c.rewind(RewindRequest{To: 1})
	l.sh(`grep work s.py; grep new untracked; git rev-parse build; git diff --cached --quiet; git fsck
		test $(git rev-list --count HEAD) = 1`)
}

func TestWhatACheckpointHolds(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, `git init -q; mkdir -p node_modules build src/out; touch node_modules/p build/tracked src/out/CACHEDIR.TAG src/target
		touch package.json build/CACHEDIR.TAG; git add build; printf "%s\n" node_modules build out target >.gitignore
		head -c 600000 /dev/urandom >large`+age)
	c := l.checkpoints(1 << 20)
	point := c.start("opaque")
	want := []Gap{{Name(l.root + "/large"), Linked}, {Name(l.root + "/node_modules"), Ignored}, {Name(l.root + "/src/out"), Ignored}}
	if !slices.Equal(point.Gaps, want) || point.Complete || point.Why != Linked {
		t.Errorf("%+v", point)
	}
	for path, held := range map[string]bool{"": false, "large": false, "..": false, "src": true, "build": true, ".git": true} {
		if point.Holds(l.root+"/"+path) != held {
			t.Errorf("%q: want %v", path, held)
		}
	}
	l.sh("echo >large; rm -r large src build")
	c.finish("opaque")
	if result := c.rewind(RewindRequest{}, "large"); result.Left[0].Why != NotSaved || !strings.HasSuffix(result.Notes[0], "src/out") {
		t.Errorf("%+v", result)
	}
	l.sh("test -e build/tracked -a -e src/target")
	if point := c.start("known", "build/tracked"); !point.Complete || len(point.Gaps) > 0 || point.Holds(l.root+"/src") {
		t.Errorf("%+v", point)
	}
	if (Checkpoint{}).Holds(l.root) {
		t.Error("no checkpoint holds something")
	}
}

func TestFirstSnapshotGoesOnAfterADeadline(t *testing.T) {
	l := newLab(t, "mkdir a b c; echo 1 | tee a/f b/f c/f"+age)
	c := l.checkpoints(0)
	point, err := c.Begin(PlannedCall{ID: "late", Opaque: true, Deadline: time.Now()})
	if fixture.Must(t, err); point.Complete || point.Why != Unfinished || point.Holds(l.root+"/a") {
		t.Fatalf("%+v", point)
	}
	if record := c.finish("late"); record != nil {
		t.Errorf("what was not reached was taken for new: %v", record.Changes)
	}
	// A scan that is cut short keeps what the one before it had saved.
	_, err = c.Begin(PlannedCall{ID: "late", Opaque: true, Deadline: time.Now()})
	fixture.Must(t, err)
	fixture.Must(t, c.Abandon("late"))
	if latest, err := loadSnapshot(c.latestPath()); err != nil || latest.tree.find(l.root[1:]+"/c/f") == nil {
		t.Errorf("the progress is gone: %v", err)
	}
	if point := c.start("rm"); !point.Complete {
		t.Errorf("%+v", point)
	}
	l.sh("rm a/f")
	_, err = c.Finish("rm", time.Now())
	fixture.Must(t, err)
	c.expectList("rm? a/f")
}

func TestShortDeadlinesAddUp(t *testing.T) {
	l := newLab(t, "for d in a b c; do mkdir $d; (cd $d; seq -f $d%g 100 | split -l 1); done"+age)
	want, c := listing(t, l.root), l.checkpoints(0)
	for limit, saved := time.Duration(0), 0; ; limit += time.Millisecond {
		point, err := c.Begin(PlannedCall{ID: "id", Opaque: true, Deadline: time.Now().Add(limit)})
		fixture.Must(t, err)
		if point.Complete {
			break
		}
		fixture.Must(t, c.Abandon("id"))
		now := 0
		fixture.Must(t, hashesInSnapshot(c.latestPath(), func(Hash) { now++ }))
		if now < saved {
			t.Fatalf("%d files were saved, and now %d", saved, now)
		}
		saved = now
	}
	l.sh("rm -r *")
	c.finish("id")
	c.rewind(RewindRequest{})
	l.expect(l.root, want)
}

func TestCallsWithoutAFinish(t *testing.T) {
	l := newLab(t, "echo 0 | tee f g")
	c := l.checkpoints(0)
	c.start("refused")
	fixture.Must(t, c.Abandon("refused"))
	l.sh("echo mine >g")
	c.start("declined", "g")
	c.start("first")
	l.sh("echo 1 >f")
	c.start("second", "f")
	l.sh("echo 2 >f")
	c.expectList("second? f", "first? f")
	l.sh("echo mine again >g")
	c.rewind(RewindRequest{To: 1}, "f")
	c.rewind(RewindRequest{Force: true})
	l.sh("grep 0 f; grep again g")
}

func TestDeclinedCallTakesNoLaterEdit(t *testing.T) {
	l := newLab(t, "echo 0 | tee f g")
	c := l.checkpoints(0)
	c.start("declined")
	c.call("rm f", "f")
	l.sh("echo mine >g")
	c.expectList("rm f f")
}

func TestOverlappingCalls(t *testing.T) {
	l := newLab(t, "echo 0 | tee a b c")
	c := l.checkpoints(0)
	c.start("long")
	l.sh("echo 1 >a")
	c.call("rm b", "b")
	l.sh("echo 1 >c")
	c.finish("long")
	c.expectList("long a c", "rm b b")

	_, err := c.Begin(PlannedCall{ID: "attended", Command: "attended", Opaque: true, Attended: true})
	fixture.Must(t, err)
	l.sh("rm a")
	l.checkpoints(0).expectList("long a c", "rm b b")
	c.finish("attended")
	l.sh("echo late >job") // as a background job would
	c.call("")
	c.expectList("attended a", "long a c", "rm b b")
}

func TestManyCallsAtOnce(t *testing.T) {
	l := newLab(t, "")
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			name := strconv.Itoa(i)
			if c := l.checkpoints(0); i%2 == 0 {
				c.call("echo x >"+name, name)
			} else {
				c.call("echo x >" + name)
			}
		})
	}
	calls.Wait()
	c := l.checkpoints(0)
	records, _, err := c.Recent(time.Time{}, 0)
	fixture.Must(t, err)
	for _, r := range records {
		for _, change := range r.Changes {
			t.Logf("%d %s: %v, %+v to %+v", r.Number, r.Command, change, change.Before, change.After)
		}
	}
	c.rewind(RewindRequest{To: slices.MaxFunc(records, newestFirst).Number, Force: true})
	l.sh(`test -z "$(ls -A)"`)
}

func TestRewindOpensWhatWasClosed(t *testing.T) {
	l := newLab(t, "mkdir d ro; echo 1 | tee d/f d/g ro/h; chmod 555 ro")
	want, c := listing(t, l.root), l.checkpoints(0)
	c.call("rm d/g; echo 2 >d/f; chmod 0 d/f d; chmod 755 ro; rm ro/h; chmod 555 ro")
	c.rewind(RewindRequest{})
	l.expect(l.root, want)
}

func TestKilledRewind(t *testing.T) {
	for step, killed := 1, true; killed; step++ {
		l := newLab(t, "mkdir d ro; echo 1 | tee d/f g ro/h; chmod 555 ro")
		want, c := listing(t, l.root), l.checkpoints(0)
		c.call("rm -r d g; mkdir g; echo 2 | tee g/i ro/h")
		if killed = l.runVictim("rewind", strconv.Itoa(step), "KILL", "1"); !killed && step < 10 {
			t.Fatalf("only %d steps were tried", step)
		}
		c.rewind(RewindRequest{To: 1})
		l.expect(l.root, want)
	}
}

func TestStoreKeepsToItsSize(t *testing.T) {
	const maxSize = 2 << 20
	l := newLab(t, "echo mine >guarded")
	run := l.guard(Rules{Mode: Open}, "rm guarded")
	c := l.checkpoints(maxSize)
	for i := range 20 {
		c.call(fmt.Sprintf("yes %d | head -c 300000 >f", i))
		if size, err := l.Size(); err != nil || size > maxSize {
			t.Fatalf("%d bytes after call %d: %v", size, i, err)
		}
	}
	records, _, err := c.Recent(time.Time{}, 0)
	if fixture.Must(t, err); len(records) != 21 {
		t.Fatalf("%d records", len(records))
	}
	fixture.Must(t, l.sweep()) // as a guard does
	c.rewind(RewindRequest{})
	l.sh("test $(head -1 f) = 18")
	_, err = l.Undo(l.root, run.ID, RewindRequest{})
	fixture.Must(t, err)
	l.sh("grep mine guarded")
}

func TestNewestCallOutlastsTheLimit(t *testing.T) {
	l := newLab(t, "seq -f old%g 60 | split -l 1")
	want, c := listing(t, l.root), l.checkpoints(512<<10)
	c.call("seq -f new%g 60 | split -l 1")
	c.rewind(RewindRequest{})
	l.expect(l.root, want)
}

func TestDamagedRecordSpoilsNoOther(t *testing.T) {
	l := newLab(t, "echo 0 | tee a b c")
	c := l.checkpoints(0)
	for _, name := range []string{"a", "b", "c"} {
		c.call("rm "+name, name)
	}
	fixture.Must(t, os.Truncate(callPath(c.dir, 2), 300))
	c.expectList("rm c c", "rm a a")
	c.rewind(RewindRequest{})
	if _, err := c.Rewind(RewindRequest{}); err == nil {
		t.Error("an older call was taken for the last")
	}
	c.rewind(RewindRequest{To: 1})
	l.sh("test -e a -a -e c")
}

func TestLargeTreeNoticesADeletedCopy(t *testing.T) {
	l := newLab(t, "mkdir many; (cd many; seq 2100 | xargs touch); echo precious >t"+age)
	c := l.checkpoints(0)
	for range 3 {
		c.call(age)
	}
	l.sh("rm $(grep -rl precious " + storeDir + "/objects.2)")
	c.call("rm t")
	c.rewind(RewindRequest{})
	l.sh("grep precious t")
}
