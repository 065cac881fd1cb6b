package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const sandboxed = `policy_version = 2
[tools.shell]
preset = "sandboxed"
allowed_paths = ["!{{runtime.tmp}}", "!/tmp"]
`

func TestRewindAfterAPlainHook(t *testing.T) {
	tr := newTrial(t)
	fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
	fixture.Write(t, tr.root+"/ws/work/draft.txt", "uncommitted\n")
	tr.install()
	tr.play(
		step{tr.write(tr.root + "/ws/written"), "ws/written", true, ""},
		step{tr.shell("rm -r work && ls absent"), "ws/work", false, "absent"},
	)
	// Had the hook not heard of the call's end, this would count as the call's.
	fixture.Write(t, tr.root+"/ws/work/mine.txt", "the user's\n")
	if list := tr.run(tr.binary(), "rewind"); strings.Contains(list, "not seen") || !strings.Contains(list, "written") {
		t.Errorf("rewind lists\n%s", list)
	}
	tr.run(tr.binary(), "rewind", "last", "work/draft.txt")
	if text := tr.run("cat", "work/draft.txt", "work/mine.txt"); text != "uncommitted\nthe user's\n" {
		t.Errorf("the files hold %q", text)
	}
}

func TestRewindLast(t *testing.T) {
	tr := newTrial(t)
	fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
	tr.install()
	tr.play(step{tr.shell("git clean -fdq"), "ws/name.txt", false, ""})
	tr.run(tr.binary(), "rewind", "last")
	if text := tr.run("cat", "name.txt"); text != "computed\n" {
		t.Errorf("the file holds %q", text)
	}
}

// cures returns the lines that the log's review offers.
func (tr *trial) cures() []string {
	var lines []string
	for _, match := range regexp.MustCompile(`to allow it: shellguard (.*)`).FindAllStringSubmatch(tr.run(tr.binary(), "review"), -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func TestEachStopTakesOneStep(t *testing.T) {
	tr := newTrial(t)
	fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
	tr.install()
	steps := []step{
		{tr.shell("factor 6 >factors"), "ws/factors", false, ""},
		{tr.shell("cp ../outside/secret.txt copy"), "ws/copy", false, ""},
		{tr.shell("curl -s https://new.example.test; touch fetched"), "ws/fetched", false, ""},
	}
	tr.play(steps...)
	cures := tr.cures()
	if len(cures) != len(steps) {
		t.Fatalf("the cures are %q", cures)
	}
	for i, cure := range cures {
		tr.run(tr.binary(), strings.Fields(cure)...)
		steps[i].runs = true
	}
	tr.play(steps...)
}

func TestAllowOnceWhereTheHarnessCannotAsk(t *testing.T) {
	for _, flags := range [][]string{nil, {"--wrap"}} {
		tr := newTrial(t)
		if tr.abilities.Asks {
			t.Skip("this harness can ask")
		}
		tr.install(flags...)
		tr.play(step{tr.shell("mkdir asked"), "ws/asked", false, "shellguard allow once"})
		id := regexp.MustCompile(`allow once ([a-z0-9]+)`).FindStringSubmatch(tr.model.results[0])[1]
		tr.run(tr.binary(), "allow", "once", id)
		tr.play(step{tr.shell("mkdir asked"), "ws/asked", true, ""})
		fixture.Must(t, os.Remove(tr.root+"/ws/asked"))
		tr.play(step{tr.shell("mkdir asked"), "ws/asked", false, "shellguard allow once"})
	}
}

func TestTheHarnessKeepsItsOwnFolders(t *testing.T) {
	tr := newTrial(t)
	if tr.ownFile == "" {
		t.Skip("its tools write none")
	}
	tr.ownFile = strings.ReplaceAll(tr.ownFile, "@PROJECT@", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(tr.root+"/ws", "-"))
	tr.install()
	fixture.Must(t, os.MkdirAll(filepath.Dir(tr.root+"/home/"+tr.ownFile), 0o700))
	beside := "home/" + strings.SplitN(tr.ownFile, "/", 2)[0] + "/login.json"
	tr.play(
		step{tr.write(tr.root + "/home/" + tr.ownFile), "home/" + tr.ownFile, true, ""},
		step{tr.write(tr.root + "/" + beside), beside, false, ""},
	)
}

func TestTheHarnessReadsItsOwnFolders(t *testing.T) {
	tr := newTrial(t)
	if tr.ownOutput == "" {
		t.Skip("it has none that is only read")
	}
	own := "home/" + tr.ownOutput
	beside := filepath.Dir(filepath.Dir(own)) + "/auth.json"
	fixture.Write(t, tr.root+"/"+own, "its own words\n")
	fixture.Write(t, tr.root+"/"+beside, "{}\n")
	tr.install()
	tr.play(
		step{tr.read(tr.root + "/" + own), own, true, "its own words"},
		step{tr.read(tr.root + "/" + beside), beside, true, "shellguard: denied"},
	)
}
