package snapshot

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const evictionSize = 8 << 20

// fillFile returns a script that fills a file with so many KiB.
func fillFile(path string, size int) string {
	return fmt.Sprintf("head -c %d /dev/urandom >%s\n", size<<10, path)
}

// neighbour returns another project in the same store.
func (p project) neighbour() project {
	l := p.l
	l.root += "-other"
	fixture.Must(l.T, os.MkdirAll(l.root, 0o755))
	return l.checkpoints(p.maxSize)
}

func (p project) sweepNow() {
	p.l.Helper()
	fixture.Must(p.l.T, p.store.sweepTo(bound{p.maxSize, p.dir, p.latestPath()}, new(deadline)))
}

func (p project) backdate(r *Record, age time.Duration) {
	fixture.Must(p.l.T, os.Chtimes(callPath(p.dir, r.Number), time.Time{}, time.Now().Add(-age)))
}

func (p project) holdsCopy(state *FileState) bool {
	return p.store.objects().holds(state.Hash, state.Size)
}

func TestChurnEvictsNoOnlyCopy(t *testing.T) {
	for name, build := range map[string]func(int) string{
		"one file":       func(int) string { return fillFile("app", 1500) },
		"cleaned first":  func(i int) string { return []string{fillFile("app", 2500), "rm app"}[i%2] },
		"changing names": func(i int) string { return "rm -f app*; " + fillFile(fmt.Sprint("app", i), 1500) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, fillFile("deleted", 1200)+fillFile("overwritten", 500))
			want, c := listing(t, l.root), l.checkpoints(evictionSize)
			c.call("rm deleted", "deleted")
			c.call("echo 1 >overwritten", "overwritten")
			c.call("echo 2 >overwritten", "overwritten")
			l.guard(Rules{Mode: Strict}, fillFile("reverted", 300))
			for _, builder := range []project{c.neighbour(), c} {
				for i := range 10 {
					builder.call(build(i))
				}
			}
			if size, err := l.Size(); err != nil || size > evictionSize*3/2 {
				t.Errorf("%d bytes: %v", size, err)
			}
			run, err := l.Store.Run(l.root, 0)
			if fixture.Must(t, err); !c.holdsCopy(run.Changes[0].After) {
				t.Error("what the guard reverted is gone")
			}
			c.rewind(RewindRequest{To: 1})
			l.expect(l.root, want)
			if dropped := c.NewlyDropped(); name != "changing names" && dropped != "" {
				t.Error(dropped)
			}
		})
	}
}

func TestLargeVersionsGoBeforeSmallOnesAndTrees(t *testing.T) {
	c := newLab(t, "").checkpoints(evictionSize)
	idle := c.neighbour()
	idle.l.sh(fillFile("f", 500))
	idle.call("")
	var records []*Record
	for range 8 {
		records = append(records, c.call(fillFile("large", 1500)+fillFile("small", 20)))
	}
	large, small := records[1].Changes[0], records[1].Changes[1]
	if c.holdsCopy(large.Before) || !c.holdsCopy(small.Before) || !exists(idle.latestPath()) {
		t.Errorf("large %v, small %v, tree %v", c.holdsCopy(large.Before), c.holdsCopy(small.Before), exists(idle.latestPath()))
	}
	if result := c.rewind(RewindRequest{To: records[1].Number}, "large"); result.Left[0].Why != NotSaved {
		t.Errorf("%+v", result)
	}
}

func TestTheUserIsToldWhenAnOnlyCopyGoes(t *testing.T) {
	l := newLab(t, fillFile("data", 2000))
	c := l.checkpoints(evictionSize)
	modest := c.call("rm data", "data")
	greedy := c.neighbour()
	for i := range 6 {
		name := fmt.Sprint("data", i)
		greedy.l.sh(fillFile(name, 1800))
		greedy.call("rm "+name, name)
	}
	if !c.holdsCopy(modest.Changes[0].Before) || c.NewlyDropped() != "" {
		t.Error("the project with less had to give way")
	}
	greedy.sweepNow()
	line := greedy.NewlyDropped()
	if greedy.sweepNow(); !strings.Contains(line, "data0") || greedy.NewlyDropped() != "" {
		t.Errorf("not told once: %q", line)
	}
	var shown []string
	l.Notify = func(line string) { shown = append(shown, line) }
	if records, _, err := greedy.Recent(time.Time{}, 0); err != nil || len(records) != 6 || !slices.Equal(shown, []string{line}) {
		t.Errorf("%d records, %q, %v", len(records), shown, err)
	}
}

func TestAStoreThatCannotShrinkIsNotSweptAgain(t *testing.T) {
	l := newLab(t, fillFile("a", 3500)+fillFile("b", 3500)+fillFile("c", 3500))
	c := l.checkpoints(evictionSize)
	for _, name := range []string{"a", "b", "c"} {
		c.start(name, name)
		l.sh("mv " + name + " ..")
		_, err := c.Begin(PlannedCall{ID: name + " held", Attended: true, Writes: []string{l.dir + "/parent/" + name}})
		fixture.Must(t, err)
	}
	measured, swept := l.lastSweep()
	c.call("touch small", "small")
	if _, again := l.lastSweep(); measured <= evictionSize || !again.Equal(swept) {
		t.Errorf("%d bytes, swept at %v and %v", measured, swept, again)
	}
}

func TestTheLinkToADeletedFileIsKeptForAWeek(t *testing.T) {
	l := newLab(t, fillFile("huge", 9000)+age)
	c := l.checkpoints(evictionSize)
	if isNearlyFull(l.dir) {
		t.Skip("the disk is nearly full")
	}
	record := c.call("rm huge", "huge")
	c.call("touch later", "later")
	if c.sweepNow(); !c.holdsCopy(record.Changes[0].Before) {
		t.Error("it went at once")
	}
	c.backdate(record, sharedCopyTime+time.Hour)
	if c.sweepNow(); c.holdsCopy(record.Changes[0].Before) || !strings.Contains(c.NewlyDropped(), "huge") {
		t.Error("it is still there, or went unsaid")
	}
}

func TestOldRecordsGoUnlessTheyHaveAnOnlyCopy(t *testing.T) {
	c := newLab(t, "echo mine >f").checkpoints(0)
	for _, r := range []*Record{c.call("rm f", "f"), c.call("touch g", "g"), c.call("touch h", "h")} {
		c.backdate(r, maxRecordAge+time.Hour)
	}
	c.sweepNow()
	c.expectList("touch h h", "rm f f")
}

func TestADamagedRecordKeepsWhatItNames(t *testing.T) {
	c := newLab(t, fillFile("f", 1500)).checkpoints(evictionSize)
	record := c.call("rm f", "f")
	c.l.sh("sed -i 1s/./x/ " + callPath(c.dir, record.Number))
	for range 8 {
		c.call(fillFile("app", 1500))
	}
	if !c.holdsCopy(record.Changes[0].Before) {
		t.Error("its copy is gone")
	}
}

func TestGuardedRunsKeepToTheSizeToo(t *testing.T) {
	l := newLab(t, "")
	for range 8 {
		l.guard(Rules{Mode: Open}, fillFile("app", 1500))
	}
	l.checkpoints(evictionSize).sweepNow()
	if size, err := l.Size(); err != nil || size > evictionSize+1500<<10 { // the guard's own snapshot comes on top
		t.Errorf("%d bytes: %v", size, err)
	}
}

func TestASweepTakesOnlyAbandonedScratch(t *testing.T) {
	l := newLab(t, "")
	c := l.checkpoints(0)
	c.call("echo x >f", "f")
	for _, name := range []string{c.dir + "/" + scratchPrefix + "file", c.dir + "/" + scratchPrefix + "git/HEAD", l.path(objectsDir, scratchPrefix+"git/HEAD")} {
		fixture.Write(t, name, "half written")
		if c.sweepNow(); !exists(name) {
			t.Fatalf("%s was taken from its writer", name)
		}
		scratch := strings.TrimSuffix(name, "/HEAD")
		fixture.Must(t, os.Chtimes(scratch, time.Time{}, time.Now().Add(-2*time.Hour)))
		if c.sweepNow(); exists(scratch) {
			t.Errorf("%s was left", scratch)
		}
	}
}
