package confine

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// supervision is the flags for a run in place, and for one that is supervised.
var supervision = [][]string{{}, {"--timeout", "1m"}}

// awaitLine starts a command, and returns the rest of its output once it has printed a line.
func awaitLine(s *site, command *exec.Cmd) io.Reader {
	s.Helper()
	reader, writer, err := os.Pipe()
	fixture.Must(s, err)
	s.Cleanup(func() { _ = reader.Close() })
	command.Stdout, command.Stderr = writer, writer
	fixture.Must(s, command.Start())
	fixture.Must(s, writer.Close())
	output := bufio.NewReader(reader)
	_, err = output.ReadString('\n')
	fixture.Must(s, err)
	return output
}

func TestBehavesAsUnconfined(t *testing.T) {
	long := "echo started; echo " + strings.Repeat("x", 200_000) + " | wc -c"
	const lateOutput = "(while [ -e /proc/$$ ]; do sleep 0.01; done; echo late >&2) &"
	forAccounts(t, func(s *site) {
		s.env = append(s.env, "ODD=\xff\n")
		// The command's environment must not act on the helper, which is a Go program.
		s.expect(s.run("required", "--timeout", "1m", "--env", "GOMEMLIMIT=nonsense", "printenv GOMEMLIMIT"), 0, "nonsense")
		for _, command := range []string{
			"exit 7", "exit 125", "kill -SEGV $$", "kill -TERM $$", "yes | head -1", "id -u; id -g; umask; ulimit -n; pwd; env -u PATH -u GIT_EXEC_PATH", "ls /proc/self/fd",
			"grep -E '^Sig(Blk|Ign)' /proc/self/status", "echo 1; echo 2 >&2; echo 3", lateOutput, long,
		} {
			for _, flags := range supervision {
				var outcomes [2]string
				for i, mode := range []string{"off", "required"} {
					run := s.runCommand(mode, append(flags, "-")...)
					if run.Stdin = strings.NewReader(command); command != long {
						s.write("ws/unseen.sh", "ulimit -c 0; echo started\n"+command)
						run = s.runCommand(mode, append(flags, ". ./unseen.sh")...)
					}
					output := s.finish(run).output
					outcomes[i] = run.ProcessState.String() + "\n" + output
				}
				if outcomes[0] != outcomes[1] || !strings.Contains(outcomes[0], "\nstarted\n") {
					s.Errorf("%.50s %v\nunconfined: %s\nconfined: %s", command, flags, outcomes[0], outcomes[1])
				}
			}
		}
	})
}

func TestFilesKeepTheirOwners(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.expect(s.run("required", "touch new; stat -c =%u= new README.md | uniq"), 0, fmt.Sprintf("=%d=\n", s.uid))
		if info, err := os.Stat(s.ws + "/new"); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != s.uid {
			s.Errorf("the new file: %v, %v", info, err)
		}
		if s.uid == 0 {
			fixture.Must(s, os.Chown(s.ws+"/notes.txt", 1234, 2345))
			s.works(`[ $(stat -c %u:%g notes.txt) = 1234:2345 ]; echo >>notes.txt; cp -p notes.txt copy; [ $(stat -c %u copy) = 1234 ]`)
		}
	})
}

func TestStreamsMayBeFilesOutside(t *testing.T) {
	forAccounts(t, func(s *site) {
		for _, flags := range supervision {
			s.write("outside/log", "")
			log, err := os.OpenFile(s.root+"/outside/log", os.O_WRONLY, 0)
			fixture.Must(s, err)
			input, err := os.Open(s.root + "/outside/secret.txt")
			fixture.Must(s, err)
			s.write("ws/unseen.sh", "cat /dev/stdin >/dev/stdout; ! echo >/dev/stdin\n")
			run := s.runCommand("required", append(flags, "bash unseen.sh")...)
			run.Stdin, run.Stdout = input, log
			fixture.Must(s, run.Run())
			if text, _ := os.ReadFile(log.Name()); string(text) != "token\n" {
				s.Errorf("%v: the log holds %q", flags, text)
			}
		}
	})
}

func TestSignalsReachTheCommand(t *testing.T) {
	forAccounts(t, func(s *site) {
		for _, flags := range supervision {
			for _, signal := range []syscall.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGUSR1} {
				run := s.runCommand("required", append(flags, "trap 'exit 9' TERM INT USR1; echo; while :; do sleep 0.02; done")...)
				run.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
				awaitLine(s, run)
				fixture.Must(s, run.Process.Signal(signal))
				if err := run.Wait(); run.ProcessState.ExitCode() != 9 {
					s.Errorf("%v %v: %v", flags, signal, err)
				}
			}
			run := s.runCommand("required", append(flags, "echo; read -r -t 60; echo survived")...)
			silence, unused, err := os.Pipe()
			fixture.Must(s, err)
			s.Cleanup(func() { _, _ = silence.Close(), unused.Close() })
			run.Stdin = silence
			rest := awaitLine(s, run)
			stop(run)
			if text, _ := io.ReadAll(rest); len(text) > 0 {
				s.Errorf("%v: after SIGKILL: %s", flags, text)
			}
		}
		s.expect(s.run("required", "--timeout", "0.05", "sleep 60 & sleep 60"), 124, "timed out")
	})
}

func TestTerminal(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	forAccounts(t, func(s *site) {
		s.usePolicy("[tools.shell]\nallowed_paths = [\".\"]")
		s.write("ws/unseen.sh", `python3 -Ic 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | grep -q 'Permission denied' || exit 1
stty -echo </dev/tty; [ -t 2 ] && echo ready >/dev/stderr
read -r line </dev/tty; trap 'exit 9' INT; echo "got $line" >/dev/tty
while :; do sleep 0.02; done`)
		for _, flags := range supervision {
			keyboard, terminal := openTerminal(s)
			run := s.runCommand("required", append(flags, ". ./unseen.sh")...)
			run.Stdin, run.Stdout, run.Stderr = terminal, terminal, terminal
			run.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
			fixture.Must(s, run.Start())
			fixture.Must(s, terminal.Close())
			screen := bufio.NewReader(keyboard)
			for _, step := range [][2]string{{"ready\r\n", "hello\n"}, {"got hello\r\n", "\x03"}} {
				if line, _ := screen.ReadString('\n'); line != step[0] {
					stop(run)
					s.Fatalf("%v: the screen shows %q, want %q", flags, line, step[0])
				}
				_, err := keyboard.WriteString(step[1])
				fixture.Must(s, err)
			}
			if err := run.Wait(); run.ProcessState.ExitCode() != 9 {
				s.Errorf("%v: after Ctrl-C: %v", flags, err)
			}
		}
	})
}

func openTerminal(s *site) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		fixture.Lacking(s, err)
	}
	s.Cleanup(func() { _ = keyboard.Close() })
	fixture.Must(s, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	fixture.Must(s, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	fixture.Must(s, err)
	fixture.Must(s, terminal.Chown(s.uid, -1))
	return keyboard, terminal
}

func TestTheAdvisedLineCuresTheFailure(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.write("outside/my notes.txt", "x", "outside/my son's.txt", "x", "outside/my build/old", "x")
		for _, script := range []string{`cat "$ROOT/outside/my notes.txt"`, `cat "$ROOT/outside/my son's.txt"`, `touch "$ROOT/outside/my build/new file.o"`} {
			refused := s.script("required", script, "--timeout", "1m")
			_, line, _ := strings.Cut(refused.output, "the user can allow it with: ")
			line, _, _ = strings.Cut(line, "\n")
			s.expect(refused, 1, "allow path '", "/outside/my ")
			s.expect(s.unconfined(fixture.Bin+"/"+line), 0)
			s.expect(s.script("required", script), 0)
		}
	})
}

func TestAHarnesssFolderIsAdvised(t *testing.T) {
	d := newDay(t, "run", true)
	d.user("mkdir .claude")
	d.expect(d.agent("mkdir .claude/commands"), 1, "allow path "+d.ws+"/.claude\n")
	d.user(fixture.Bin + "/shellguard allow path .claude")
	d.passes("mkdir .claude/commands")
}

func TestAnOldLogIsNoRefusal(t *testing.T) {
	d := newDay(t, "run", true)
	d.write("ws/old.log", "mkdir: cannot create directory '"+d.root+"/outside/bin': Permission denied\n")
	if shown := d.passes("cat old.log"); strings.Contains(shown, "refused") {
		t.Error(shown)
	}
	d.expect(d.unseen("mkdir $ROOT/outside/bin 2>&1"), 1, "the sandbox refused")
	d.expect(d.agent("bash unseen.sh >new.log 2>&1"), 1, "the sandbox refused")
}

func TestAdvice(t *testing.T) {
	const advice = "shellguard: the sandbox refused"
	forAccounts(t, func(s *site) {
		for _, flags := range [][]string{{"--json"}, {"--timeout", "1m"}} {
			s.expect(s.script("required", "cat ../outside/secret.txt", flags...), 1, advice, "outside/secret.txt --read-only")
			for _, unrelated := range []outcome{
				s.script("required", "cat absent", flags...),
				s.script("required", "cat ../outside/secret.txt 2>/dev/null", flags...),
				s.script("off", "echo Permission denied >&2; exit 1", flags...),
			} {
				if strings.Contains(unrelated.output, advice) {
					s.Errorf("%v: needless advice:\n%s", flags, unrelated.output)
				}
			}
		}
	})
}
