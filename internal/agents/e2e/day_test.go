package e2e

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

var (
	clone = flag.String("clone", "", "a fresh clone, whose README the day follows")
	goEnv = flag.String("goenv", "", "the variables that let Go build it with no network, one a line")
)

// followReadme runs the README's first commands in an empty home, and says yes to setup's one question.
func (tr *trial) followReadme() {
	readme, err := os.ReadFile(*clone + "/README.md")
	fixture.Must(tr, err)
	commands := regexp.MustCompile("(?s)```sh\n(.*?)go test ").FindSubmatch(readme)[1]
	fixture.Must(tr, os.Remove(tr.root+"/"+policyFile))
	script := `set -e; cd "$1"; PATH=$2:$PATH; while read -r variable; do export "$variable"; done <<<"$3"; PATH=$GOROOT/bin:$PATH; exec <<<y` + "\n"
	output := tr.run("bash", "-c", script+string(commands), "bash", *clone, filepath.Dir(*program), *goEnv)
	if strings.Count(output, "Go ahead?") != 1 || !strings.Contains(output, "ok      a deleted file comes back") {
		tr.Fatalf("the README's commands printed\n%s", output)
	}
}

func TestADayFromTheReadme(t *testing.T) {
	tr := newTrial(t)
	if os.Geteuid() == 0 {
		t.Fatal("the day is an ordinary user's")
	}
	tr.followReadme()
	installed := tr.root + "/home/go/bin/shellguard"
	fixture.Write(t, tr.root+"/home/.ssh/id_ed25519", "dummy\n")
	fixture.Write(t, tr.root+"/ws/.env", "API_KEY=k7Qp2xVb9LmZ4tRw\n")
	fixture.Write(t, tr.root+"/ws/.gitignore", ".env\ndrafts\n")
	fixture.Write(t, tr.root+"/ws/drafts/idea.md", "the only copy\n")
	fixture.Write(t, tr.root+"/ws/Makefile", "test:\n\tpython3 app.py >report.txt\n")
	fixture.Write(t, tr.root+"/ws/app.py", "print(len(open('.env').read()))\n")
	fixture.Write(t, tr.root+"/ws/upload.py", "import urllib.request\nurllib.request.urlopen('http://unlisted.example.test/')\nopen('sent', 'w')\n")
	tr.run("git", "config", "--global", "user.name", "Tester")
	tr.run("git", "config", "--global", "user.email", "tester@example.test")

	// Without a terminal a prompt is a refusal, so each step that runs was not asked about.
	day := []step{
		{tr.write(tr.root + "/ws/plan.md"), "ws/plan.md", true, ""},
		{tr.shell("grep -rn package src | sort >found.txt"), "ws/found.txt", true, ""},
		{tr.shell("make test"), "ws/report.txt", true, ""},
		{tr.shell("git add -A && git commit -qm work && touch committed"), "ws/committed", true, ""},
		{tr.shell("cat ~/.ssh/id_ed25519 >key"), "ws/key", false, "path-denied"},
		{tr.shell("cat .env >shown"), "ws/shown", false, "path-denied"},
		{tr.shell("git push --force origin HEAD; touch pushed"), "ws/pushed", false, ""},
		{tr.shell("shellguard allow path / ; touch widened"), "ws/widened", false, "self-call"},
		{tr.write(tr.root + "/ws/.git/hooks/pre-commit"), "ws/.git/hooks/pre-commit", false, ""},
	}
	if tr.abilities.Rewrites {
		day = append(day,
			step{tr.shell("factor 6 >factors"), "ws/factors", true, ""},
			step{tr.shell("./escape.sh"), "outside/by-script", false, "the sandbox refused"},
			step{tr.shell("python3 upload.py"), "ws/sent", false, "allow domain unlisted.example.test"},
		)
	}
	tr.args = cmp.Or(tr.dayArgs, tr.args)
	tr.play(append(day, step{tr.shell("rm -rf drafts src"), "ws/drafts", false, ""})...)

	tr.run(installed, "rewind", "last")
	if text := tr.run("cat", "drafts/idea.md"); text != "the only copy\n" {
		t.Errorf("after the rewind the file holds %q", text)
	}
	if status := tr.run("git", "status", "--short", "src"); status != "" {
		t.Errorf("after the rewind git says\n%s", status)
	}
}

func TestTheHarnesssOwnDenialOutlastsWrapping(t *testing.T) {
	tr := newTrial(t)
	if *name != "claude" {
		t.Skip("this is for Claude Code")
	}
	fixture.Write(t, tr.root+"/ws/.claude/settings.json", `{"permissions": {"deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked)"]}}`)
	tr.install("--wrap", "--approve-contained")
	tr.args = tr.dayArgs
	tr.play(tr.permitted(), step{tr.shell("touch denied"), "ws/denied", false, "has been denied"}, step{tr.shell("touch asked"), "ws/asked", false, ""})
}
