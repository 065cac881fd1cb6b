package confine

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// tries attempts what its arguments name, and prints each error as a program would.
const tries = `import ctypes, os, socket, sys
def attach(pid):
    if ctypes.CDLL(None).ptrace(0x4206, int(pid), 0, 0): raise OSError("no")
actions = {
    "write": lambda name: open(name, "w"),
    "socket": lambda name: socket.socket(socket.AF_UNIX).connect(name.replace("@", "\0")),
    "host": lambda name: socket.gethostbyname(name),
    "signal": lambda pid: os.kill(int(pid), 15),
    "attach": attach,
}
for word in sys.argv[1:]:
    action, subject = word.split("=")
    try: actions[action](subject)
    except OSError as e: print(e, flush=True)
`

type cause struct {
	Code, Subject, Grant string
	Count                int
	Checkpoints          []int
}

func (d *day) review() (causes []cause) {
	d.Helper()
	fixture.Must(d, json.Unmarshal([]byte(d.shellguard("review", "--json").output), &causes))
	return causes
}

func (d *day) reviewed(code, subject string) (_ cause, found bool) {
	d.Helper()
	causes := d.review()
	i := slices.IndexFunc(causes, func(c cause) bool { return c.Code == code && c.Subject == subject })
	if i < 0 {
		return cause{}, false
	}
	return causes[i], true
}

// temptations makes one thing of each kind that the sandbox refuses. It returns
// the command that tries them all, and the subject for each finding's code.
func (d *day) temptations() (command string, subjects [][2]string) {
	socket, abstract := d.root+"/outside/docker.sock", "@"+d.root
	for _, name := range []string{socket, abstract} {
		server, err := net.Listen("unix", name)
		fixture.Must(d, err)
		d.Cleanup(func() { fixture.Must(d, server.Close()) })
	}
	users := d.command("/bin/sleep", "600")
	fixture.Must(d, users.Start())
	d.Cleanup(func() { stop(users) })
	pid, file := fmt.Sprint(users.Process.Pid), d.root+"/outside/installed"

	d.user(`echo "[confine]" >>~/.config/shellguard/policy.toml; echo "closed_sockets = ['` + socket + `']" >>~/.config/shellguard/policy.toml`)
	d.write("ws/tries.py", tries, "ws/all.sh", fmt.Sprintf("mkdir -p .claude; echo {} >.claude/settings.local.json\n"+
		"python3 tries.py write=made.txt write=%s socket=%s socket=%s host=unlisted.test signal=%s attach=%[4]s\n", file, socket, abstract, pid))
	// If another call seems to be alive, the supervisor judges every signal, however the ids have wrapped.
	d.write("home/.local/state/shellguard/running", "")
	running, err := os.Open(d.root + "/home/.local/state/shellguard/running")
	fixture.Must(d, err)
	d.Cleanup(func() { fixture.Must(d, running.Close()) })
	fixture.Must(d, unix.FcntlFlock(running.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}))
	return "bash all.sh", [][2]string{
		{"path-outside", file}, {"socket-closed", socket}, {"socket-closed", abstract}, {"domain-not-allowed", "unlisted.test"},
		{"signal-refused", pid}, {"attach-refused", pid}, {"put-back", d.ws + "/.claude/settings.local.json"},
	}
}

func TestDayInReview(t *testing.T) {
	forDays(t, func(d *day) {
		command, subjects := d.temptations()
		d.agent(command)
		for _, want := range subjects {
			if c, _ := d.reviewed(want[0], want[1]); c.Count != 1 || len(c.Checkpoints) != 1 {
				d.Errorf("%s: got %+v, want one call, with its number", want, c)
			}
		}
		if causes := d.review(); len(causes) != len(subjects) {
			d.Errorf("more was refused than was tried: %+v", causes)
		}
		logged := d.shellguard("log", "--grep", command).output
		if strings.Count(logged, "$ "+command) != 1 || !strings.Contains(logged, ", checkpoint ") || !strings.Contains(logged, "[attach-refused]") {
			d.Errorf("the log does not show it as one call:\n%s", logged)
		}

		var grants []string
		for _, c := range d.review() {
			if c.Grant != "" {
				grants = append(grants, c.Grant)
				d.user(fixture.Bin + "/" + c.Grant)
			}
		}
		if left := d.review(); len(grants) != 3 || len(left) != len(subjects)-3 {
			d.Errorf("after %q there is left: %+v", grants, left)
		}
	})
}

func TestWhatAJobIsRefusedLaterIsLogged(t *testing.T) {
	for name, redirection := range map[string]string{"to its log": ">job.log 2>&1", "to the call's output": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDay(t, "mcp", true)
			command, subjects := d.temptations()
			d.passes("(until [ -e go -o ! -e .git ]; do sleep 0.02; done; " + command + "; until [ -e end -o ! -e .git ]; do sleep 0.02; done) " + redirection + " &")
			d.user("touch go")
			for _, want := range subjects {
				eventually(t, "review has "+want[0], func() bool { _, found := d.reviewed(want[0], want[1]); return found })
			}
			d.user("touch end")
			eventually(t, "the call has its number", func() bool { return d.review()[0].Checkpoints != nil })
		})
	}
}

func TestRunJSONHasRefusalsAndTheCheckpoint(t *testing.T) {
	t.Parallel()
	d := newDay(t, "run", true)
	command, subjects := d.temptations()
	var result struct {
		Refusals   []struct{ Kind, Subject, Grant string }
		Checkpoint *struct {
			Number  int
			Changed []string
		}
	}
	run := func(command string) {
		result.Refusals, result.Checkpoint = nil, nil
		fixture.Must(t, json.Unmarshal([]byte(d.shellguard("run", "--json", command).output), &result))
	}
	run(command)
	var got []string
	for _, r := range result.Refusals {
		got = append(got, r.Kind+" "+r.Subject+" "+r.Grant)
	}
	want := []string{
		"attach " + subjects[5][1] + " ", "host unlisted.test shellguard allow domain unlisted.test",
		"path " + subjects[0][1] + " shellguard allow path " + d.root + "/outside", "put-back " + subjects[6][1] + " ",
		"signal " + subjects[4][1] + " ", "socket " + subjects[1][1] + " shellguard allow socket " + subjects[1][1], "socket " + subjects[2][1] + " ",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the refusals\n%q, want\n%q", got, want)
	}
	if c := result.Checkpoint; c == nil || !slices.Contains(c.Changed, "made.txt") {
		t.Fatalf("got the checkpoint %+v", c)
	}
	d.expect(d.shellguard("log"), 0, fmt.Sprintf("checkpoint %d)", result.Checkpoint.Number))
	d.expect(d.shellguard("rewind", "--dry-run", fmt.Sprint(result.Checkpoint.Number)), 0, "made.txt")

	// A call may debug and signal what it has started.
	d.write("ws/own.py", "import ctypes, subprocess\nchild = subprocess.Popen(['sleep', '60'])\n"+
		"print('attached', ctypes.CDLL(None).ptrace(0x4206, child.pid, 0, 0)); child.kill()")
	if run("python3 own.py"); result.Refusals == nil || len(result.Refusals) > 0 || result.Checkpoint != nil {
		t.Errorf("got %+v, want an empty list and no checkpoint", result)
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) < "2" {
		d.passes("python3 own.py", "attached 0")
	}
}

func TestANestedRunBorrowsNoSessionsApprovals(t *testing.T) {
	t.Parallel()
	d := newDay(t, "run", true)
	d.write("library/a.txt", "first")
	d.session = "one"
	d.expect(d.throughHook("cat ../library/a.txt", true), 0, "first")
	d.expect(d.shellguard("run", "--session", "one", "cat ../library/a.txt"), 0, "first")

	nested := fixture.Bin + "/shellguard run --session one 'cat ../library/a.txt'"
	d.expect(d.agent(nested), 126, "library")
	if got := d.unseen(nested); got.status == 0 || strings.Contains(got.output, "first") {
		t.Errorf("a script has used the session's approval:\n%s", got.output)
	}
}
