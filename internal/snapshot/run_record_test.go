package snapshot

import (
	"os"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestARunThatIsClosedTwiceHasOneRecord(t *testing.T) {
	l := newLab(t, "echo 1 >f")
	path := l.journalPath(lockKey{Root: Name(l.root)})
	var journal []byte
	_, err := l.try(Rules{Mode: Open}, func() {
		l.sh("echo 2 >f")
		journal, _ = os.ReadFile(path)
	})
	fixture.Must(t, err)
	fixture.Must(t, os.WriteFile(path, journal, 0o600)) // as after a kill just before it is removed
	_, err = l.Recover(l.root, false)
	fixture.Must(t, err)
	if records, _, err := l.checkpoints(0).Recent(time.Time{}, 0); err != nil || len(records) != 1 || !records[0].Run.Recovered {
		t.Errorf("%+v: %v", records, err)
	}
}

func TestAnUnfinishedRunIsNeverEvicted(t *testing.T) {
	l := newLab(t, "seq 100000 >f")
	want := listing(t, l.root)
	run, err := l.try(Rules{Mode: Strict}, func() {
		l.sh("rm f; touch -t 200001010000 " + l.folder(l.root) + "/root")
		fixture.Must(t, l.sweepTo(bound{size: 1}, new(deadline)))
	})
	if fixture.Must(t, err); run.Reverted != 1 {
		t.Errorf("%+v", run)
	}
	l.expect(l.root, want)
}

func TestRevertedContentOutlastsTheLimitForAWeek(t *testing.T) {
	l := newLab(t, "")
	if isNearlyFull(l.dir) {
		t.Skip("the disk is nearly full")
	}
	c := l.checkpoints(evictionSize)
	reverted := l.guard(Rules{Mode: Strict}, fillFile("large", 9000)).Changes[0].After
	c.call("touch later", "later")
	if c.sweepNow(); !c.holdsCopy(reverted) {
		t.Error("it went at once")
	}
	c.backdate(&Record{Heading: Heading{Number: 1}}, sharedCopyTime+time.Hour)
	if c.sweepNow(); c.holdsCopy(reverted) {
		t.Error("it is still there")
	}
}

func TestIdsCountOnAfterEviction(t *testing.T) {
	l := newLab(t, "")
	c := l.checkpoints(0)
	for number := 1; number <= 2; number++ {
		l.guard(Rules{Mode: Strict}, "")
		c.backdate(&Record{Heading: Heading{Number: number}}, maxRecordAge+time.Hour)
	}
	c.call("touch later", "later")
	c.sweepNow()
	if runs, err := l.Runs(l.root); err != nil || len(runs) > 0 {
		t.Errorf("%d runs: %v", len(runs), err)
	}
	if run := l.guard(Rules{Mode: Strict}, ""); run.ID != 3 {
		t.Errorf("run %d", run.ID)
	}
}
