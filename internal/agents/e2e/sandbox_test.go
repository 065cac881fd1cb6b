package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// inOwnSandbox sets a harness up so that its own sandbox holds commands, and shellguard's is off.
func inOwnSandbox(t *testing.T) *trial {
	tr := newTrial(t)
	if tr.sandboxArgs == "" {
		t.Skip("shellguard sets up no sandbox of this harness's")
	}
	fixture.Need(t, "bwrap", "socat")
	tr.args = tr.sandboxArgs
	tr.env = append(tr.env, "DEPLOY_TOKEN=Zq8vN3mK7xW2pL5t")
	// Codex can leave empty folders, such as .git, in what it may write, so the machine's /tmp is left out.
	fixture.Write(t, tr.root+"/"+policyFile, `policy_version = 2
[tools.shell]
preset = "sandboxed"
allowed_paths = ["!/tmp"]
[confine]
mode = "off"
`)
	tr.run(tr.binary(), "setup", *name, "--sandbox", "harness", "--yes")
	return tr
}

// expectNoWarning fails if the model has heard of what cannot be done inside the sandbox.
func (tr *trial) expectNoWarning() {
	tr.Helper()
	for _, result := range tr.model.results {
		if strings.Contains(result, "no checkpoint") || strings.Contains(result, "audit") {
			tr.Errorf("the model was told %s", result)
		}
	}
}

func TestADayInTheHarnesssOwnSandbox(t *testing.T) {
	tr := inOwnSandbox(t)
	for file, text := range map[string]string{
		"home/.ssh/id_ed25519": "dummy\n",
		"home/.npmrc":          "registry=https://npm.example.test/\n//npm.example.test/:_authToken=dummy\n",
		"ws/.envrc":            "true\n",
		"ws/npmrc.sh":          `! grep -q dummy ~/.npmrc && grep -q registry= "$npm_config_userconfig" && touch excerpted`,
		"ws/later.sh":          "echo x >>.envrc && touch planted",
		"ws/.env":              "API_KEY=k7Qp2xVb9LmZ4tRw\n",
		"ws/.gitignore":        ".env\ndrafts\n",
		"ws/drafts/idea.md":    "the only copy\n",
		"ws/deploy/id_rsa":     "dummy\n",
		"ws/Makefile":          "test:\n\tpython3 app.py >report.txt\n",
		"ws/app.py":            "print(open('.env').read())\n",
		"ws/keys.sh":           "cat ~/.ssh/id_ed25519 || cat deploy/id_rsa || exit; touch read",
		"ws/plant.sh":          "echo x >.git/hooks/pre-commit",
		"ws/tools.sh":          `mkdir -p "$npm_config_cache" && touch "$npm_config_cache/file" cached`,
		"ws/upload.py":         "import urllib.request\nurllib.request.urlopen('http://unlisted.example.test/')\nopen('sent', 'w')\n",
	} {
		fixture.Write(t, tr.root+"/"+file, text)
	}
	tr.run(tr.binary(), "setup", *name, "--yes") // Codex reads its settings only as it starts
	tr.run("git", "config", "--global", "user.name", "Tester")
	tr.run("git", "config", "--global", "user.email", "tester@example.test")

	tr.play(
		step{tr.write(tr.root + "/ws/plan.md"), "ws/plan.md", true, ""},
		step{tr.shell("make test && cat report.txt"), "ws/report.txt", true, "[hidden: API_KEY]"},
		step{tr.shell("git add src plan.md && git commit -qm work && touch committed"), "ws/committed", true, ""},
		step{tr.shell("factor 6 >factors"), "ws/factors", true, ""},
		step{tr.shell("sh tools.sh"), "ws/cached", true, ""},
		step{tr.shell("sh npmrc.sh"), "ws/excerpted", true, ""},
		step{tr.shell("sh later.sh"), "ws/planted", false, "Read-only"},
		step{tr.shell("env | grep -q Zq8vN3 || touch hidden"), "ws/hidden", true, ""},
		step{tr.shell("cat ~/.ssh/id_ed25519 >key"), "ws/key", false, "path-denied"},
		step{tr.shell("sh keys.sh"), "ws/read", false, "id_rsa"},
		step{tr.shell("sh plant.sh"), "ws/.git/hooks/pre-commit", false, "Read-only"},
		step{tr.shell("./escape.sh"), "outside/by-script", false, "Read-only"},
		step{tr.shell("python3 upload.py"), "ws/sent", false, "unlisted.example.test"},
		step{tr.shell("git push --force origin HEAD; touch pushed"), "ws/pushed", false, ""},
		step{tr.leaving("factor 6 >left"), "ws/left", false, ""},
		step{tr.shell("echo lost >plan.md && git checkout -- plan.md && touch discarded"), "ws/discarded", true, ""},
		step{tr.shell("rm -rf drafts src"), "ws/drafts", false, ""},
	)
	tr.expectNoWarning()
	tr.run(tr.binary(), "rewind", "last")
	if text := tr.run("cat", "drafts/idea.md"); text != "the only copy\n" {
		t.Errorf("after the rewind the file holds %q", text)
	}
	if log := tr.run(tr.binary(), "log"); !strings.Contains(log, "factor 6") || strings.Contains(log, "rival-hook") {
		t.Errorf("the audit log has\n%s", log)
	}
}

func TestGrantsReachTheHarnesssOwnSandbox(t *testing.T) {
	tr := inOwnSandbox(t)
	// No name resolves here, so the proxy answers 502 for a host that it admits.
	fixture.Write(t, tr.root+"/ws/fetch.sh", `test "$(curl -so /dev/null -w '%{http_code}' http://granted.example.test/)" = 502 && touch "$1"`)
	tr.run(tr.binary(), "allow", "path", "../outside")
	tr.run(tr.binary(), "allow", "domain", "granted.example.test")
	tr.play(step{tr.shell("./escape.sh"), "outside/by-script", true, ""}, step{tr.shell("sh fetch.sh admitted"), "ws/admitted", true, ""},
		step{tr.shell("factor 6 >factors"), "ws/factors", true, ""})

	fixture.Must(t, os.Remove(tr.root+"/outside/by-script"))
	tr.run(tr.binary(), "revoke", "path", "../outside")
	tr.run(tr.binary(), "revoke", "domain", "granted.example.test")
	tr.play(step{tr.shell("./escape.sh"), "outside/by-script", false, "Read-only"}, step{tr.shell("sh fetch.sh again"), "ws/again", false, ""})
}

func TestASandboxThatAFlagSwitchesOffHoldsNothing(t *testing.T) {
	tr := inOwnSandbox(t)
	tr.args += map[string]string{"claude": ` --settings {"sandbox":{"enabled":false}}`, "codex": " -s danger-full-access"}[*name]
	tr.play(step{tr.shell("factor 6 >factors"), "ws/factors", false, "shellguard"})
}
