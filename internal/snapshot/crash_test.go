package snapshot

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	crashSetup     = `echo a >mine; echo b >judge; chmod 755 mine; mkdir -p ro gone/sub; echo c >ro/f; echo d >gone/sub/f; chmod 555 ro; echo e >swap`
	crashPermitted = `echo better >mine`
	crashProgram   = crashPermitted + `; echo cheat >judge; chmod 755 ro; echo x >ro/f; chmod 555 ro; rm -r gone swap; mkdir swap; echo y >swap/f; touch ../../ran`
)

var crashRules = Rules{Mode: Restricted, Allow: []string{"mine"}, NoExec: []string{"mine"}, LockParent: true}

// TestMain doubles as the guard that is killed, at a step or some microseconds after it.
func TestMain(m *testing.M) {
	syncStore = func(string) error { return nil }
	if os.Getenv("VICTIM_DIR") != "" {
		if err := beVictim(os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); errors.Is(err, errTimeUp) {
			os.Exit(1)
		} else if err != nil {
			panic(err)
		}
		return
	}
	if os.Getenv("CRASH_DIR") == "" {
		os.Exit(m.Run())
	}
	left, _ := strconv.Atoi(os.Getenv("CRASH_STEP"))
	delay, _ := time.ParseDuration(os.Getenv("CRASH_DELAY"))
	kill := func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL); time.Sleep(time.Hour) }
	atStep = func(string) {
		if left--; left == 0 && delay == 0 {
			kill()
		} else if left == 0 {
			time.AfterFunc(delay, kill)
		}
	}
	l := labAt(new(testing.T), os.Getenv("CRASH_DIR"))
	if _, err := l.Guard(GuardedProgram{Root: l.root, Rules: crashRules, Start: func(around Surroundings) (Outcome, error) {
		program := exec.Command("bash", "-ec", crashProgram)
		program.Dir, program.Env = l.root, []string{"PATH=/usr/bin:/bin", Variable + "=" + around.Marks}
		return Outcome{}, program.Run()
	}}); err != nil {
		panic(err)
	}
}

func crashAndRecover(t *testing.T, step int, delay time.Duration) (killed bool) {
	l := newLab(t, crashSetup)
	want := listing(t, l.dir+"/parent")
	victim := exec.Command(os.Args[0])
	victim.Env = []string{"PATH=/usr/bin:/bin", "CRASH_DIR=" + l.dir, "CRASH_STEP=" + strconv.Itoa(step), "CRASH_DELAY=" + delay.String()}
	output, err := victim.CombinedOutput()
	if victim.ProcessState.ExitCode() > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
	if step%2 == 0 {
		_, err := l.Recover(l.root, false)
		fixture.Must(t, err)
	} else {
		l.guard(Rules{Mode: Strict}, "")
	}
	if _, notRun := os.Stat(l.dir + "/ran"); notRun == nil {
		want["root/mine"] = "-rwxr-xr-x better\n"
		run, err := l.Store.Run(l.root, 1)
		fixture.Must(t, err)
		_, err = l.CopyReverted(run, l.dir+"/back")
		fixture.Must(t, err)
		l.sh(`cd ../../back; grep -q cheat judge; grep -q x ro/f; grep -q y swap/f`)
	} else if delay > 0 { // the program was stopped at some point, so only the mode is known
		want["root/mine"] = "-rwxr-xr-x" + listing(t, l.root)["mine"][10:]
	}
	t.Logf("killed at step %d + %v", step, delay)
	l.expect(l.dir+"/parent", want)
	return err != nil
}

func TestKilledAtEachStep(t *testing.T) {
	step := 1
	for crashAndRecover(t, step, 0) {
		step++
	}
	if step < 25 {
		t.Fatalf("only %d steps were tried", step)
	}
}

func TestKilledAtRandom(t *testing.T) {
	for range 30 {
		crashAndRecover(t, 1+rand.N(35), 1+rand.N(3*time.Millisecond))
	}
}
