package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const dummySecret = "q7Zr2mVx91LkTt04hB"

// searchTools has each harness's search for lines, and the field that filters its files.
var searchTools = map[string]struct {
	name, filter string
	more         object
}{
	"claude":   {"Grep", "glob", object{"output_mode": "content"}},
	"copilot":  {"grep", "glob", object{"output_mode": "content"}},
	"gemini":   {"grep_search", "include_pattern", nil},
	"qwen":     {"grep_search", "glob", nil},
	"opencode": {"grep", "include", nil},
}

func newSecretsTrial(t *testing.T) *trial {
	tr := newTrial(t)
	if _, ok := searchTools[*name]; !ok {
		t.Skip("this harness reads and searches through the shell")
	}
	if *name == "claude" {
		tr.args += " --tools Grep,Read"
	}
	if *name == "copilot" {
		tr.read = readTool("view", "path")
	}
	fixture.Write(t, tr.root+"/"+policyFile, "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n")
	fixture.Write(t, tr.root+"/ws/.env.local", "API_KEY="+dummySecret+"\n")
	fixture.Write(t, tr.root+"/ws/src/use.js", "use(process.env.API_KEY)\n")
	tr.install()
	return tr
}

func search(pattern, filter, told string) step {
	tool := searchTools[*name]
	input := object{"pattern": pattern}
	for key, value := range tool.more {
		input[key] = value
	}
	if filter != "" {
		input[tool.filter] = filter
	}
	return step{toolCall{tool.name, input}, "ws", true, told}
}

func (tr *trial) playWithoutLeak(steps ...step) {
	tr.Helper()
	tr.play(steps...)
	if results := strings.Join(tr.model.results, "\n"); strings.Contains(results, dummySecret) {
		tr.Errorf("the model saw the secret: %s", results)
	}
}

func TestSecretsAreMaskedInReadAndSearch(t *testing.T) {
	tr := newSecretsTrial(t)
	if !tr.abilities.Replaces {
		t.Skip("this harness cannot replace a result")
	}
	fixture.Write(t, tr.root+"/ws/local.cfg", "key = "+dummySecret+"\n")
	read := func(file, told string) step {
		return step{tr.read(tr.root + "/ws/" + file), "ws", true, told}
	}
	tr.playWithoutLeak(
		search("API_KEY", "", "use(process"), search("API_KEY", "*", "API_KEY=[hidden: API_KEY]"),
		read("local.cfg", "key = [hidden: API_KEY]"), read("src/use.js", "use(process"), read(".env.local", "private_paths"),
	)
}

func TestSecretsThatCannotBeMaskedAreWithheld(t *testing.T) {
	tr := newSecretsTrial(t)
	if !tr.abilities.Replaces {
		t.Skip("this harness cannot replace a result")
	}
	// The policy loads before the call, and not after it.
	script := "#!/bin/sh\ninput=$(cat)\ncase $input in *tool_response*|*toolResult*) export SHELLGUARD_POLICY=/absent.toml; esac\n" +
		`printf %s "$input" | exec "$0.real" "$@"` + "\n"
	fixture.Must(t, os.Rename(tr.binary(), tr.binary()+".real"))
	fixture.Must(t, os.WriteFile(tr.binary(), []byte(script), 0o755))
	fixture.Write(t, tr.root+"/ws/local.cfg", "key = "+dummySecret+"\n")
	tr.playWithoutLeak(search("API_KEY", "*", "withheld"), step{tr.read(tr.root + "/ws/local.cfg"), "ws", true, "withheld"})
}

func TestSecretsAreKeptFromASearchThatIsNotMasked(t *testing.T) {
	tr := newSecretsTrial(t)
	if settings, ok := map[string]string{"claude": ".claude/settings.json", "copilot": ".copilot/hooks/shellguard.json"}[*name]; ok {
		tr.run("sed", "-i", `s/ostToolUse"/ostToolUseFailure"/;0,/ostToolUseFailure"/s//reCompact"/`, tr.root+"/home/"+settings)
	}
	const refused = "The search would show lines"
	unfiltered := "use(process"
	if *name == "gemini" || *name == "qwen" {
		unfiltered = refused
	}
	tr.playWithoutLeak(
		search("API_KEY", "", unfiltered), search("API_KEY", "*", refused),
		search("API_KEY", "*.js", "use(process"), search("process", "", "use(process"),
	)
	fixture.Write(t, tr.root+"/ws/.gitignore", ".env.local\n")
	tr.playWithoutLeak(search("API_KEY", "", "use(process"))
}
