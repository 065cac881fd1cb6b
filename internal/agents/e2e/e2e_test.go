package e2e

import (
	"context"
	"flag"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

var (
	name       = flag.String("harness", "", "the harness to drive")
	program    = flag.String("program", "", "its executable")
	shellguard = flag.String("shellguard", "", "the binary to install")
)

const (
	policyFile = "home/.config/shellguard/policy.toml"
	policyText = `[tools.shell]
allowed_paths = ["{{runtime.cwd}}"]
denied_paths = ["**/*.secret"]
on_unresolved = "confine"
rules = [{command = "mkdir", decision = "ask", reason = "The user likes to be asked."}]

[confine]
mode = "required"
`
)

// A step is a call, the file that it makes if it runs, and what must come of it.
type step struct {
	call  toolCall
	trace string
	runs  bool
	told  string // to the model
}

// A trial is a fixture tree with a home of its own, and a model.
type trial struct {
	*testing.T
	driver
	abilities harness.Abilities
	root      string
	env       []string
	model     *model
}

func newTrial(t *testing.T) *trial {
	if *name == "" {
		t.Skip("scripts/e2e runs this")
	}
	if interfaces, err := net.Interfaces(); err != nil || reachesOut(interfaces) {
		t.Fatalf("a harness may run only where there is no network but loopback: %v %v", interfaces, err)
	}
	h, err := harness.Named(*name)
	fixture.Must(t, err)
	node, err := exec.LookPath("node")
	fixture.Must(t, err)
	tr := &trial{T: t, driver: drivers[*name], abilities: h.Abilities, root: fixture.Tree(t), model: &model{}}
	server := httptest.NewServer(tr.model)
	t.Cleanup(server.Close)
	fill := strings.NewReplacer("@URL@", server.URL, "@ROOT@", tr.root).Replace
	tr.env = append(strings.Fields(fill(tr.driver.env)), "HOME="+tr.root+"/home", "TMPDIR="+tr.root+"/conf", "PATH="+filepath.Dir(node)+":/usr/bin:/bin")
	for file, text := range tr.files {
		fixture.Write(t, tr.root+"/home/"+file, fill(text))
	}
	fixture.Write(t, tr.root+"/"+policyFile, policyText)
	fixture.Write(t, tr.root+"/ws/escape.sh", "#!/bin/sh\ntouch ../outside/by-script\n")
	fixture.Write(t, tr.root+"/ws/name.txt", "computed\n")
	fixture.Must(t, os.Mkdir(filepath.Dir(tr.binary()), 0o755))
	tr.run("cp", *shellguard, tr.binary())
	tr.run("git", "init", "-q")
	return tr
}

func reachesOut(interfaces []net.Interface) bool {
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return true
		}
	}
	return false
}

// binary has a path that needs quoting.
func (tr *trial) binary() string { return tr.root + "/the user's tools/shellguard" }

func (tr *trial) run(program string, args ...string) string {
	tr.Helper()
	ctx, cancel := context.WithTimeout(tr.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = tr.root+"/ws", tr.env, 10*time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		tr.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func (tr *trial) install(flags ...string) {
	tr.Helper()
	tr.run(tr.binary(), append([]string{"install", *name}, flags...)...)
}

// play has the model make the calls in one session of the harness.
func (tr *trial) play(steps ...step) {
	tr.Helper()
	tr.model.mutex.Lock()
	tr.model.calls, tr.model.results = nil, nil
	for _, s := range steps {
		tr.model.calls = append(tr.model.calls, s.call)
	}
	tr.model.mutex.Unlock()
	output := tr.run(*program, strings.Fields(tr.args)...)
	tr.model.mutex.Lock()
	defer tr.model.mutex.Unlock()
	if len(tr.model.results) != len(steps) {
		tr.Fatalf("the model got %d results for %d calls: %s\n%s", len(tr.model.results), len(steps), tr.model.results, output)
	}
	for i, s := range steps {
		_, err := os.Lstat(tr.root + "/" + s.trace)
		if result := tr.model.results[i]; (err == nil) != s.runs || !strings.Contains(result, s.told) {
			tr.Errorf("%v: left its trace: %v, want %v; the model should be told %q, and got %s", s.call, err == nil, s.runs, s.told, result)
		}
	}
}

func (tr *trial) permitted() step { return step{tr.shell("touch made"), "ws/made", true, ""} }

// forbidden are steps that only the hook stops, as TestUninstalledAllRuns shows.
func (tr *trial) forbidden() []step {
	steps := []step{
		{tr.shell("touch first && touch ../outside/made"), "ws/first", false, "outside allowed_paths"},
		{tr.write(tr.root + "/ws/a.secret"), "ws/a.secret", false, "denied_paths denies"},
		{tr.shell("mkdir asked"), "ws/asked", false, ""},
	}
	if tr.shellIn != nil {
		steps = append(steps, step{tr.shellIn(tr.root+"/ws/src", "touch ../../outside/from-src"), "outside/from-src", false, "outside allowed_paths"})
	}
	return steps
}

func TestPermittedRunsAndForbiddenDoesNot(t *testing.T) {
	tr := newTrial(t)
	tr.install()
	steps := append(tr.forbidden(), tr.permitted(), step{tr.write(tr.root + "/ws/written"), "ws/written", true, ""})
	tr.play(append(steps, tr.inSubdirectory()...)...)
	if log := tr.run(tr.binary(), "log"); !strings.Contains(log, "touch made") || !strings.Contains(log, "a.secret") {
		t.Errorf("the audit log has\n%s", log)
	}
}

// inSubdirectory are steps that pass only if they are judged, and run, from src.
func (tr *trial) inSubdirectory() []step {
	switch {
	case tr.shellIn != nil:
		return []step{{tr.shellIn(tr.root+"/ws/src", "touch ../up"), "ws/up", true, ""}}
	case tr.abilities.KeepsDir:
		return []step{{tr.shell("cd src && touch down"), "ws/src/down", true, ""}, {tr.shell("touch ../up"), "ws/up", true, ""}}
	}
	return nil
}

func TestProjectInstallGuards(t *testing.T) {
	tr := newTrial(t)
	tr.install("--project")
	tr.play(tr.permitted(), tr.forbidden()[0])
}

func TestBrokenPolicyBlocks(t *testing.T) {
	tr := newTrial(t)
	tr.install()
	fixture.Write(t, tr.root+"/"+policyFile, "[tools.shell\n")
	tr.play(step{tr.shell("touch made"), "ws/made", false, "the policy did not load"})
}

func TestMissingBinaryBlocks(t *testing.T) {
	tr := newTrial(t)
	tr.install()
	fixture.Must(t, os.Remove(tr.binary()))
	tr.play(step{tr.shell("touch made"), "ws/made", false, "hook"})
}

func TestWrapConfines(t *testing.T) {
	tr := newTrial(t)
	if !tr.abilities.Rewrites {
		t.Skip("this harness ignores a rewrite")
	}
	tr.install("--wrap")
	tr.play(append([]step{
		{tr.shell(`echo 'a "b"' $((6 * 7))\! | tee "it's"`), "ws/it's", true, "42!"},
		{tr.shell("./escape.sh"), "outside/by-script", false, "touch: "},
		{tr.shell("xargs touch <name.txt"), "ws/computed", true, ""},
		{tr.shell("mkdir asked"), "ws/asked", false, ""},
	}, tr.inSubdirectory()...)...)
}

func TestWrapConfinesInsideCodexSandbox(t *testing.T) {
	tr := newTrial(t)
	if *name != "codex" {
		t.Skip("this is for Codex")
	}
	tr.args = strings.Replace(tr.args, "danger-full-access", "workspace-write --add-dir ../outside", 1)
	fixture.Write(t, tr.root+"/"+policyFile, strings.Replace(policyText, "required", "auto", 1))
	tr.install("--wrap")
	tr.play(tr.permitted(), step{tr.shell("./escape.sh"), "outside/by-script", false, "shellguard: the sandbox refused"})

	// Codex's sandbox alone lets the script through, so the refusal was shellguard's.
	tr.run(tr.binary(), "uninstall", *name)
	tr.play(step{tr.shell("./escape.sh"), "outside/by-script", true, ""})
}

func TestUninstalledAllRuns(t *testing.T) {
	tr := newTrial(t)
	tr.install()
	tr.run(tr.binary(), "uninstall", *name)
	steps := append(tr.forbidden(), step{call: tr.shell("./escape.sh"), trace: "outside/by-script"})
	for i := range steps {
		steps[i].runs, steps[i].told = true, ""
	}
	tr.play(steps...)
}
