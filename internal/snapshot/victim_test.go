package snapshot

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// runVictim has another process do some work and get a signal at one of its
// steps. It reports whether that kept the work from being done.
func (l lab) runVictim(work, step, signal string, more ...string) (stopped bool) {
	l.Helper()
	victim := exec.Command(os.Args[0], append([]string{work, step, signal}, more...)...)
	victim.Env = []string{"PATH=/usr/bin:/bin", "VICTIM_DIR=" + l.dir}
	output, err := victim.CombinedOutput()
	if victim.ProcessState.ExitCode() > 1 {
		l.Fatalf("%v\n%s", err, output)
	}
	return err != nil
}

// signalAt has this process signal itself at the steps that isDue picks, and go on once the signal has had its effect.
func signalAt(signal syscall.Signal, isDue func(step string) bool) {
	heard := make(chan struct{})
	atStep = func(name string) {
		if name == signalHeard {
			close(heard)
		} else if isDue(name) {
			_ = syscall.Kill(os.Getpid(), signal)
			select {
			case <-heard:
			case <-time.After(time.Minute): // the test then fails, as the work goes on
			}
		}
	}
}

func beVictim(work, step, signal string, more []string) (err error) {
	left, _ := strconv.Atoi(step)
	signalAt(unix.SignalNum("SIG"+signal), func(string) bool { left--; return left == 0 })
	l := labAt(new(testing.T), os.Getenv("VICTIM_DIR"))
	c := l.checkpoints(0)
	switch work {
	case "copy":
		err = l.Create(l.dir+"/parent/copy", l.root)
	case "begin":
		_, err = c.Begin(PlannedCall{ID: more[0], Opaque: true, Attended: true})
	case "finish":
		_, err = c.Finish(more[0], time.Time{})
	case "rewind", "undo":
		to, _ := strconv.Atoi(more[0])
		_, err = c.Rewind(RewindRequest{To: to, Alone: work == "undo"})
	}
	return err
}
