package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

const (
	dummySecret = "sq7Zr2mVx91LkTt04hB"
	dummyLines  = "x8Kq2Lm9\nPz4Rt7Vw"
	marker      = "[hidden: MY_TOKEN]"
)

// maskingShell returns bash in a project where run has secrets to mask, which the files key and lines hold.
// The command "job" is a script with the given text.
func maskingShell(t *testing.T, job string, args ...string) *exec.Cmd {
	root := fixture.Dir(t)
	const plain = "[tools.shell]\nallowed_paths = [\"ws\"]\n"
	fixture.Write(t, root+"/plain.toml", plain)
	fixture.Write(t, root+"/policy.toml", plain+"[environment]\nhidden = [\"*_TOKEN\"]\n")
	fixture.Write(t, root+"/ws/key", dummySecret)
	fixture.Write(t, root+"/ws/lines", dummyLines)
	fixture.Must(t, os.WriteFile(root+"/ws/job", []byte("#!/bin/bash\n"+job), 0o755))
	cmd := exec.Command("/bin/bash", append([]string{"--norc", "--noprofile"}, args...)...)
	cmd.Dir, cmd.Env = root+"/ws", []string{
		"PATH=" + fixture.Bin + ":/usr/bin:/bin", "HOME=" + root, "SHELLGUARD_POLICY=" + root + "/policy.toml",
		"MY_TOKEN=" + dummySecret, "LINES_TOKEN=" + dummyLines, "TERM=dumb", "PS1=ready> ",
	}
	return cmd
}

func TestFileIsMasked(t *testing.T) {
	const run = runJob
	for name, c := range map[string]struct{ job, caller, want string }{
		"in order": {"for i in 1 2; do cat key; echo $i >&2; done", run + " >out 2>&1; cat out", marker + "1\n" + marker + "2\n"},
		"apart":    {"cat key; cat key >&2", run + " >out 2>err; cat out err", marker + marker},
		"appended": {"cat key", "echo old >out; " + run + " >>out; cat out", "old\n" + marker},
		"shared":   {"cat key", "{ echo a; " + run + "; echo b; } >out; cat out", "a\n" + marker + "b\n"},
		"inside":   {"cat key >copy", run + " >out; cat copy", dummySecret},
		"full":     {"seq 10000", "trap '' XFSZ; ulimit -f 20; " + run + " 2>&1 >out || echo failed", "shellguard: cannot write the command's output: file too large\nfailed\n"},
		"across the call's end": {
			"head -c 12 key; { read -r <gate; tail -c +13 key; echo over; } &",
			"mkfifo gate; " + run + " >out; echo >gate; until grep -q over out; do sleep 0.01; done; cat out", marker + "over\n",
		},
	} {
		if got, _ := maskingShell(t, c.job, "-c", c.caller).CombinedOutput(); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBinaryOutputIsUnchanged(t *testing.T) {
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	data = append(data, dummySecret[:7]...)
	cmd := maskingShell(t, "cat data", "-c", "shellguard run ./job >out; cat out")
	fixture.Write(t, cmd.Dir+"/data", string(data))
	if got, err := cmd.Output(); !bytes.Equal(got, data) {
		t.Errorf("got %d bytes for %d: %v", len(got), len(data), err)
	}
}

// A person sits at an interactive bash.
type person struct {
	*testing.T
	shell    *exec.Cmd
	keyboard *os.File
	output   chan []byte
	unseen   string
}

func sitDown(t *testing.T, job string) *person {
	t.Parallel()
	p := &person{T: t, shell: maskingShell(t, job, "-i"), output: make(chan []byte, 1<<12)}
	var err error
	p.keyboard, err = pty.StartWithSize(p.shell, &pty.Winsize{Rows: 30, Cols: 200})
	fixture.Must(t, err)
	go func() {
		defer close(p.output)
		for chunk := make([]byte, 4096); ; {
			n, err := p.keyboard.Read(chunk)
			if err != nil {
				return
			}
			p.output <- bytes.Clone(chunk[:n])
		}
	}()
	t.Cleanup(func() {
		_ = p.shell.Process.Kill() // which hangs up on its jobs
		_ = p.shell.Wait()
		for range p.output { // until the last of them has let go of the terminal
		}
		_ = p.keyboard.Close()
	})
	p.sees("ready> ")
	return p
}

func (p *person) types(keys string) *person {
	_, err := p.keyboard.WriteString(keys)
	fixture.Must(p, err)
	return p
}

// sees waits for text, and returns what came before it.
func (p *person) sees(text string) (before string) {
	p.Helper()
	for !strings.Contains(p.unseen, text) {
		select {
		case chunk, isOpen := <-p.output:
			if p.unseen += string(chunk); !isOpen || strings.Contains(p.unseen, dummySecret[8:]) {
				p.Fatalf("waiting for %q, the screen shows %q", text, p.unseen)
			}
		case <-time.After(30 * time.Second):
			p.Fatalf("no %q in %q", text, p.unseen)
		}
	}
	before, p.unseen, _ = strings.Cut(p.unseen, text)
	return before
}

func (p *person) seesNext(text string) {
	p.Helper()
	if before := p.sees(text); before != "" {
		p.Fatalf("%q came before %q", before, text)
	}
}

func (p *person) seesStopped() {
	p.Helper()
	p.sees("Stopped")
	p.sees("ready> ")
}

// runs types a line, and waits for its echo.
func (p *person) runs(line string) *person {
	p.Helper()
	p.types(line + "\n").sees(line + "\r\n")
	return p
}

const (
	runJob      = "shellguard run ./job"
	runUnmasked = "SHELLGUARD_POLICY=~/plain.toml shellguard run --timeout 10m ./job"
)

func TestTerminalIsMasked(t *testing.T) {
	p := sitDown(t, `[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && cat key && cat key >&2 && cat key >/dev/tty && echo && cat lines; seq 20000; exit 3`)
	p.runs(runJob + "; echo $?").seesNext(strings.Repeat(marker, 3) + "\r\n[hidden: LINES_TOKEN]1\r\n")
	if numbers := p.sees("20000\r\n3\r\n"); strings.Count(numbers, "\r") != 19998 {
		t.Errorf("%d lines have %d returns", strings.Count(numbers, "\n"), strings.Count(numbers, "\r"))
	}
}

func TestOneStreamIsATerminal(t *testing.T) {
	p := sitDown(t, `for fd in 0 1 2; do [ -t $fd ] && echo "fd $fd $(cat key)" >/dev/tty; done; read -r line; echo "got $line" >/dev/tty`)
	p.runs(runJob + " >out 2>&1").seesNext("fd 0 " + marker)
	p.types("typed\n").sees("got typed\r\nready> ")
	p.runs("echo piped | " + runJob + " 2>out").seesNext("fd 1 " + marker + "\r\ngot piped\r\nready> ")
	p.runs(runJob + " </dev/null | cat").seesNext("fd 2 " + marker + "\r\ngot \r\nready> ")
}

func TestNothingToMaskKeepsTheTerminal(t *testing.T) {
	p := sitDown(t, "tty")
	own := p.runs("tty").sees("ready> ")
	p.runs(runUnmasked).seesNext(own + "ready> ")
	p.runs("shellguard guard --mode open -- ./job").sees(own)
}

func TestPromptDoesNotStall(t *testing.T) {
	p := sitDown(t, `printf 'Running tests'; read -r; for c in $(fold -w1 key); do printf $c; sleep 0.06; done; echo`)
	p.runs(runJob).seesNext("Running tests")
	if shown := p.types("\n").sees(marker); len(strings.TrimSpace(shown)) > len(dummySecret)/3 {
		t.Errorf("%q showed", shown)
	}
}

func TestTyping(t *testing.T) {
	p := sitDown(t, `stty sane; read -rp 'name? ' a; read -rsp 'password? ' b </dev/tty; read -rn1 -p 'key? ' c; echo "[$a $b $c]"; wc -c`)
	p.runs(runJob).seesNext("name? ")
	p.types("yox\x7fu\n").seesNext("yox\b \bu\r\npassword? ")
	p.types("quiet\n").seesNext("key? ")
	p.types("k").seesNext("k[you quiet k]\r\n")
	p.types("one\ntwo\x04\x04").seesNext("one\r\ntwo7\r\nready> ")
}

func TestInputThatIsNotReadGoesToTheNextProgram(t *testing.T) {
	fixture.Need(t, "/usr/bin/python3")
	waitsBy := func(how string) string {
		return "python3 -Ic " + shellquote.Quote("import select; "+how+"; print('got', input())")
	}
	for name, reader := range map[string]string{
		"read":   `read -r line; echo "got $line"`,
		"keys":   `read -rn4 line; echo "got $line"`,
		"select": waitsBy("select.select([0], [], [])"),
		"poll":   waitsBy("p = select.poll(); p.register(0, select.POLLIN); p.poll()"),
		"epoll":  waitsBy("p = select.epoll(); p.register(0, select.EPOLLIN); p.poll()"),
	} {
		t.Run(name, func(t *testing.T) {
			p := sitDown(t, "echo started; sleep 0.2; "+reader+"; python3 -Ic 'import os, select; select.select([os.pipe()[0]], [], [], 0.2)'")
			p.runs(runJob).sees("started")
			p.types("mine\necho next$((1 + 1))\n").sees("got mine")
			p.sees("next2")
		})
	}
}

func TestWindowSize(t *testing.T) {
	p := sitDown(t, `trap 'stty size; exit' WINCH; stty size; while :; do sleep 0.02; done`)
	p.runs(runJob).seesNext("30 200\r\n")
	fixture.Must(t, pty.Setsize(p.keyboard, &pty.Winsize{Rows: 40, Cols: 150}))
	p.seesNext("40 150\r\n")
}

func TestInterruptEndsTheCallersLoop(t *testing.T) {
	p := sitDown(t, "echo started; sleep 600")
	p.runs("while :; do " + runJob + "; done").sees("started")
	p.types("\x03").sees("ready> ")
	p.runs("echo $?").seesNext("130\r\n")
}

func TestSuspendAndResume(t *testing.T) {
	p := sitDown(t, `stty -echo; echo started; read -r a; echo "got $a"; kill -TSTP 0; read -r b; echo "got $b"`)
	p.runs(runJob).sees("started")
	p.types("\x1a").seesStopped()
	p.runs("echo $?").seesNext("148\r\nready> ")
	p.runs("bg").sees("ready> ")
	p.runs("echo shell$((1 + 1))").sees("shell2\r\nready> ")
	p.runs("fg").sees("./job\r\n")
	p.types("one\n").sees("got one")
	p.seesStopped()
	p.runs("fg").sees("./job\r\n")
	p.types("two\n").sees("got two\r\nready> ")
}

func TestSuspendWithoutATerminalOfOurOwn(t *testing.T) {
	p := sitDown(t, `mkfifo gate; exec 3<>gate; echo started; read -r line <&3; echo "got $line"`)
	p.runs(runUnmasked).sees("started")
	p.types("\x1a").seesStopped()
	p.runs("echo one >gate; fg").sees("got one\r\nready> ")
}

func TestSuspendIsIgnoredWhereNoShellCouldResume(t *testing.T) {
	for _, line := range []string{`echo "$(` + runJob + `)"`, "exec " + runJob} {
		t.Run(line, func(t *testing.T) {
			p := sitDown(t, `echo started >&2; read -r line; echo "got $line"`)
			p.runs(line).sees("started")
			p.types("\x1a").sees("^Z")
			p.types("one\n").sees("got one")
		})
	}
}

func TestRunInTheBackground(t *testing.T) {
	p := sitDown(t, `cat key; read -r line; echo "got $line"`)
	p.runs(runJob + " &").sees(marker)
	p.runs("echo shell$((1 + 1))").sees("shell2\r\nready> ")
	p.runs("fg").sees("./job\r\n")
	p.types("typed\n").seesNext("typed\r\ngot typed\r\nready> ")
}

func TestJobOutlivesTheCall(t *testing.T) {
	p := sitDown(t, `mkfifo gate; { read -r <gate; cat key; } &`)
	p.runs(runJob).seesNext("ready> ")
	p.runs("echo >gate").sees(marker)
}

func TestSettingsAreRestored(t *testing.T) {
	for _, victim := range []string{"command", "owner", "run"} {
		t.Run(victim, func(t *testing.T) {
			p := sitDown(t, `stty raw -echo; echo "$$ started"; exec sleep 600`)
			p.runs("set +o emacs").sees("ready> ") // so that bash leaves the settings alone
			settings := func() unix.Termios {
				all, err := unix.IoctlGetTermios(int(p.keyboard.Fd()), unix.TCGETS)
				fixture.Must(t, err)
				return *all
			}
			before := settings()
			pid, err := strconv.Atoi(p.runs("sh -c '" + runJob + "; read x'").sees(" started"))
			fixture.Must(t, err)
			if settings() == before {
				t.Error("the command's settings are not in force")
			}
			for range map[string]int{"owner": 1, "run": 2}[victim] {
				status, _ := runner.StatusOf(pid)
				pid = status.Parent
			}
			fixture.Must(t, syscall.Kill(pid, syscall.SIGKILL))
			for deadline := time.Now().Add(30 * time.Second); settings() != before; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the settings are %+v, and were %+v", settings(), before)
				}
			}
		})
	}
}
