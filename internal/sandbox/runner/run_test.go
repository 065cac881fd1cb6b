package runner

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// timeUpAtALine makes the next timeout come when a line is written to the FIFO that it returns, and no sooner.
func timeUpAtALine(t *testing.T) (fifo string) {
	fifo = fixture.Dir(t) + "/fifo"
	fixture.Must(t, syscall.Mkfifo(fifo, 0o600))
	t.Cleanup(func() { startTimer = time.After })
	startTimer = func(time.Duration) <-chan time.Time {
		timeUp := make(chan time.Time)
		go func() {
			_, _ = os.ReadFile(fifo) // after an error, the output is found wanting
			close(timeUp)
		}()
		return timeUp
	}
	return fifo
}

func TestTimeoutEndsTheWholeTreeAndKeepsTheOutput(t *testing.T) {
	// Each child prints its id once it is as it should be.
	child := func(prefix, setup string) string {
		return "read -r pid < <(" + prefix + " sh -c '" + setup + " echo $$; exec sleep 600' &); echo $pid\n"
	}
	children := []string{child("", ""), child("", `trap "" TERM;`)}
	if runtime.GOOS == "linux" {
		children = append(children, child("setsid", ""))
	}
	script := strings.Join(children, "") + "echo >" + timeUpAtALine(t) + "; sleep 600"
	bash := Process{Path: "/bin/bash", Args: []string{"bash", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}

	result, err := Run(bash, Options{Timeout: time.Hour, Capture: true})
	fixture.Must(t, err)
	pids := strings.Fields(result.Stdout.Text)
	if !result.TimedOut || result.Status != StatusTimedOut || len(pids) != len(children) {
		t.Fatalf("%+v", result)
	}
	all, err := Processes()
	fixture.Must(t, err)
	for _, p := range all {
		for i, pid := range pids {
			if pid == strconv.Itoa(p.Pid) && !p.Zombie {
				_ = syscall.Kill(p.Pid, syscall.SIGKILL)
				t.Errorf("child %d outlived the timeout", i)
			}
		}
	}
}
