package snapshot

import (
	"os"
	"testing"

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
	if records, err := l.checkpoints(0).List(); err != nil || len(records) != 1 || !records[0].Run.Recovered {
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
