package snapshot

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	storeDir = "../../state/workspace/v1"
	// age lets the clock move on, so that a file's ctime is trusted.
	age = "\nsleep 0.05"
)

var damages = map[string]string{
	"deleted":     `rm -f ` + storeDir + `/objects.2/*/*`,
	"all deleted": `rm -rf ` + storeDir + `/objects.2`,
	"emptied":     `for o in ` + storeDir + `/objects.2/*/*; do chmod u+w $o; : >$o; done`,
	"overwritten": `for o in ` + storeDir + `/objects.2/*/*; do chmod u+w $o; printf X | dd of=$o conv=notrunc; done`,
}

func TestLostCopiesAreSavedAgain(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "echo precious >t"+age)
			l.guard(Rules{Mode: Strict}, "")
			l.sh(damage)
			l.guard(Rules{Mode: Strict}, "rm t")
			l.sh("grep precious t")

			c := l.checkpoints(0)
			c.call("")
			l.sh(damage)
			c.call("rm t")
			c.rewind(RewindRequest{})
			l.sh("grep precious t")
		})
	}
}

func TestHugeHoleIsNotRead(t *testing.T) {
	l := newLab(t, "echo head >disk; truncate -s 1T disk; echo tail >>disk")
	run := l.guard(Rules{Mode: Strict}, "truncate -s 1T hole; echo x | dd of=disk bs=1 seek=500G conv=notrunc")
	if run.Reverted != 2 {
		t.Errorf("%v", run.Changes)
	}
	l.sh(`test ! -e hole; test "$(head -c4 disk)$(tail -c5 disk)" = headtail
		test -z "$(dd if=disk bs=1 skip=500G count=1 | tr -d '\0')"`)
}

func TestZerosHashAlikeAsHolesOrWritten(t *testing.T) {
	l := newLab(t, "echo a >f; truncate -s 66M f; echo b >>f")
	if run := l.guard(Rules{Mode: Strict}, "cat f >../full; cat ../full >f"); run.Reverted != 0 {
		t.Errorf("%v", run.Changes)
	}
}

func TestSignalEndsALongRollback(t *testing.T) {
	l := newLab(t, "echo 1 >a; echo 2 >b")
	want := listing(t, l.root)
	defer func(grace time.Duration) { rollbackGrace, atStep = grace, nil }(rollbackGrace)
	rollbackGrace = 0
	signalAt(syscall.SIGTERM, func(step string) bool { return step == "restored" })
	run, err := l.try(Rules{Mode: Strict}, func() { l.sh("rm a b") })
	if fixture.Must(t, err); run.ExitCode() != statusFailed {
		t.Fatalf("%+v", run)
	}
	atStep = nil
	_, err = l.Recover(l.root, false)
	fixture.Must(t, err)
	l.expect(l.root, want)
}

func TestDamagedRunSpoilsNoOther(t *testing.T) {
	l := newLab(t, "echo 0 >f")
	first := l.guard(Rules{Mode: Open}, "echo 1 >f")
	l.guard(Rules{Mode: Open}, "echo 2 >f")
	l.guard(Rules{Mode: Open}, "echo 3 >f")
	l.sh(`cd ` + storeDir + `; cd folders/*; { echo junk; cat runs/1.jsonl; } >x; cat x >runs/1.jsonl; echo junk >snapshot.7
		mkdir -p ../../objects.2/00; touch ../../objects.2/00/unused`)
	fixture.Must(t, l.sweep())
	l.sh(`test ! -e ` + storeDir + `/objects.2/00/unused`)
	if before := first.Changes[0].Before; !l.objects().holds(before.Hash, before.Size) {
		t.Error("what the damaged run names was swept")
	}
	undo, err := l.Undo(l.root, 0, RewindRequest{})
	if fixture.Must(t, err); len(undo.Notes) > 0 {
		t.Error(undo.Notes)
	}
	l.sh(`grep 2 f; cd ` + storeDir + `/folders/*; echo junk >runs/3.jsonl`)
	if _, err := l.Undo(l.root, 0, RewindRequest{}); err == nil || !strings.Contains(err.Error(), "--run 2") {
		t.Errorf("an older run was taken for the last: %v", err)
	}
}

func TestInterruptedCopyLeavesNothing(t *testing.T) {
	for _, how := range []string{"TERM", "KILL"} {
		l := newLab(t, "mkdir d; touch a b d/c d/e")
		if !l.runVictim("copy", "3", how) {
			t.Fatal("the copy was not interrupted")
		}
		if how == "KILL" {
			l.sh("ls -d ../.shellguard-*")
			fixture.Must(t, l.Create(l.dir+"/other", l.root))
		}
		if left, _ := filepath.Glob(l.dir + "/parent/*"); len(left) != 1 {
			t.Errorf("after %s: %v", how, left)
		}
	}
}

func TestTreeDeeperThanTheDescriptorLimit(t *testing.T) {
	deep := strings.Repeat("d/", 300)
	l := newLab(t, "mkdir -p old/"+deep+"; echo 1 >old/"+deep+"f; echo 2 >old/"+deep[:100]+"z")
	want := listing(t, l.root)
	var limit syscall.Rlimit
	fixture.Must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	fixture.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 128, Max: limit.Max}))
	defer func() { fixture.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	script := "rm -r old; mkdir -p new/" + deep + "; touch new/" + deep + "g"
	l.guard(Rules{Mode: Strict}, script)
	l.expect(l.root, want)
	c := l.checkpoints(0)
	c.call(script)
	c.rewind(RewindRequest{})
	l.expect(l.root, want)
}
