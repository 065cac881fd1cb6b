package snapshot

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// keepRunning starts a program, gives it input, and waits for one line of its answer. It runs until stop is called.
func (l lab) keepRunning(script, input string) (pid int, stop func()) {
	l.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = l.root, []string{"PATH=/usr/bin:/bin", "HOME=" + l.dir}
	in, err := command.StdinPipe()
	fixture.Must(l.T, err)
	out, err := command.StdoutPipe()
	fixture.Must(l.T, err)
	fixture.Must(l.T, command.Start())
	stop = func() { _ = in.Close(); _ = command.Wait() }
	l.Cleanup(stop)
	_, err = io.WriteString(in, input+"\n")
	fixture.Must(l.T, err)
	_, err = bufio.NewReader(out).ReadString('\n')
	fixture.Must(l.T, err)
	return command.Process.Pid, stop
}

const (
	newDatabase = `sqlite3 data 'pragma journal_mode=wal; create table t(x); insert into t values (1)'`
	addRow      = `sqlite3 data 'insert into t values (1)'`
	// addRowToLog leaves the row in the -wal, as a crash does.
	addRowToLog = `sqlite3 data '.dbconfig no_ckpt_on_close on' 'insert into t values (1)'`
)

func (l lab) expectRows(count int) {
	l.Helper()
	l.sh(fmt.Sprintf(`d=$(mktemp -d ../copy.XXXX); cp data* $d; test "$(sqlite3 $d/data 'pragma integrity_check; select count(*) from t' | xargs)" = 'ok %d'`, count))
}

func TestAnOpenDatabaseIsLeftUntilItIsClosed(t *testing.T) {
	fixture.Need(t, "sqlite3")
	l := newLab(t, newDatabase+"; echo 0 | tee good bad")
	c := l.checkpoints(0)
	c.call("echo 1 >good")
	c.call(addRow+"; echo 1 >bad", "data", "bad")
	pid, stop := l.keepRunning("exec sqlite3 data", "select count(*) from t;")
	for _, force := range []bool{false, true} {
		result := c.rewind(RewindRequest{Force: force}, "data")
		if !strings.Contains(result.Notes[0], fmt.Sprintf("sqlite3 (process %d) is using data;", pid)) {
			t.Error(result.Notes)
		}
		l.expectRows(2)
	}
	stop()
	l.sh("grep 0 bad")
	c.rewind(RewindRequest{})
	l.expectRows(1)
	l.sh("grep 1 good")
}

func TestADatabaseGoesBackWholeOrNotAtAll(t *testing.T) {
	fixture.Need(t, "sqlite3")
	l := newLab(t, newDatabase)
	c := l.checkpoints(0)
	c.call(addRow)
	l.sh(addRowToLog)
	c.rewind(RewindRequest{}, "data")
	l.expectRows(3)
	forced := c.rewind(RewindRequest{Force: true})
	l.expectRows(1)
	c.rewind(RewindRequest{To: forced.Number})
	l.expectRows(3)

	c.call(addRow)
	c.call(addRowToLog)
	c.rewind(RewindRequest{})
	l.expectRows(4)
	c.rewind(RewindRequest{Paths: []string{l.root + "/data"}})
	l.expectRows(3)
}

func TestNamesAloneMakeNoDatabase(t *testing.T) {
	l := newLab(t, "mkdir d; echo 0 | tee trade trade-journal d/CURRENT d/other")
	c := l.checkpoints(0)
	c.call("echo 1 | tee trade trade-journal d/CURRENT d/other")
	l.sh("echo mine | tee trade-journal d/other")
	c.rewind(RewindRequest{}, "d/other", "trade-journal")
	l.sh("grep 0 trade; grep 0 d/CURRENT")
}

func TestADataFolderGoesBackWholeOrNotAtAll(t *testing.T) {
	l := newLab(t, "mkdir -p pg/base/1; echo 0 | tee pg/PG_VERSION pg/base/1/PG_VERSION pg/base/1/table pg/control other"+age)
	c := l.checkpoints(0)
	c.call("echo 1 | tee pg/base/1/table other")
	_, stop := l.keepRunning("cd pg; exec cat", "up")
	c.rewind(RewindRequest{Force: true}, "pg")
	l.sh("grep 1 pg/base/1/table; grep 0 other")
	stop()
	c.rewind(RewindRequest{})
	l.sh("grep 0 pg/base/1/table")

	c.call("echo 1 >pg/base/1/table")
	l.sh("echo mine >pg/control")
	c.rewind(RewindRequest{}, "pg")
	c.rewind(RewindRequest{Force: true}, "pg")
	l.sh("grep 1 pg/base/1/table")
}

func TestAFileThatIsBeingWrittenIsLeft(t *testing.T) {
	l := newLab(t, "echo 0 | tee written read")
	c := l.checkpoints(0)
	c.call("echo 1 | tee written read")
	_, stop := l.keepRunning("exec cat 3>>written 4<read", "up")
	c.rewind(RewindRequest{}, "written")
	l.sh("grep 1 written; grep 0 read")
	stop()
	c.rewind(RewindRequest{})
	l.sh("grep 0 written")
}

func TestMakeRebuildsAfterARewind(t *testing.T) {
	fixture.Need(t, "make")
	l := newLab(t, `mkdir out; echo 0 | tee a b first; printf 'all: out/a b.o made\nout/a: a\n\tcp a $@\nb.o: b\n\tcp b $@\nmade: first\n\tcp first $@\n' >Makefile
		touch -d '2 hours ago' a b first; make; touch -d '1 hour ago' out/a b.o made`)
	c := l.checkpoints(0)
	c.call("echo 1 >a")
	l.sh("make; touch -d '1 minute ago' out/a")
	c.rewind(RewindRequest{})
	l.sh("make; grep 0 out/a; touch -d '1 minute ago' out/a")

	c.call("rm out/a b.o made first")
	l.sh("echo mine | tee a b")
	c.rewind(RewindRequest{})
	l.sh("test made -nt first; make; grep mine out/a; grep mine b.o")
}
