package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

const sandboxedPolicy = "policy_version = 2\n[tools.shell]\npreset = \"sandboxed\"\nallowed_paths = [\"!/tmp\"]\nrules = [{command = \"mkdir\", decision = \"ask\"}]\n"

func hookEntry(event, matcher, more string) string {
	return `{"hooks": {"` + event + `": [{"matcher": "` + matcher + `", "hooks": [{"command": "rtk rewrite"` + more + `}]}]}}`
}

func TestARivalStopsAHarnessThatMayHaveNoPrompts(t *testing.T) {
	for _, c := range []struct {
		harness, file, text string
		isRival             bool
	}{
		{"codex", "home/.codex/hooks.json", hookEntry("PreToolUse", "^Bash$", ""), true},
		{"codex", "ws/.codex/hooks.json", hookEntry("PreToolUse", "*", ""), true},
		{"codex", "home/.codex/config.toml", "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ncommand = 'rtk'", true},
		{"codex", "home/.codex/plugins/cache/market/rtk/1.0/hooks/hooks.json", hookEntry("PreToolUse", "", ""), true},
		{"codex", "home/.codex/hooks.json", `{"hooks": {"PreToolUse": rtk`, true},
		{"gemini", "home/.gemini/extensions/rtk/hooks/hooks.json", hookEntry("BeforeTool", "run_shell.*", ""), true},
		{"codex", "home/.codex/hooks.json", hookEntry("PreToolUse", "apply_patch", ""), false},
		{"codex", "home/.codex/hooks.json", hookEntry("PostToolUse", "Bash", ""), false},
		{"codex", "home/.codex/hooks.json", hookEntry("PreToolUse", "Bash", `, "async": true`), false},
		{"codex", "home/.codex/hooks.json", strings.Replace(hookEntry("PreToolUse", "", ""), "rtk rewrite", "shellguard hook codex", 1), false},
	} {
		p := newProject(t, testPolicy)
		fixture.Write(t, p.root+"/"+c.file, c.text)
		got := p.hook(t, shellPayload(c.harness, "ls"), c.harness, "--wrap")
		if (got.decision == "deny") != c.isRival || strings.Contains(got.reason, c.file) != c.isRival {
			t.Errorf("%s with %s: got %+v", c.file, c.text, got)
		}
	}
}

func TestADisabledHookIsNoRival(t *testing.T) {
	const enablement = "extensions/extension-enablement.json"
	rivals := map[string]string{"codex": "plugins/cache/market/rtk/1.0/hooks/hooks.json", "gemini": "extensions/folder/hooks/hooks.json"}
	for _, c := range []struct {
		harness, file, text string
		isRival             bool
	}{
		{"codex", "config.toml", `plugins."rtk@market".enabled = false`, false},
		{"codex", "config.toml", `plugins."rtk@market".enabled = true`, true},
		{"codex", "config.toml", `plugins."other@market".enabled = false`, true},
		{"codex", "config.toml", `features.plugins = false`, false},
		{"codex", "config.toml", `hooks.state."rtk@market:hooks/hooks.json:pre_tool_use:0:0".enabled = false`, false},
		{"codex", "config.toml", `hooks.state."rtk@market:hooks/hooks.json:pre_tool_use:0:1".enabled = false`, true},
		{"gemini", "settings.json", `{"hooksConfig": {"disabled": ["rtk rewrite"]}}`, false},
		{"gemini", "settings.json", `{"hooksConfig": {"disabled": ["rtk"]}}`, true},
		{"gemini", enablement, `{"rtk": {"overrides": ["!@ROOT@/*"]}}`, false},
		{"gemini", enablement, `{"rtk": {"overrides": ["!@ROOT@/"]}}`, true},
		{"gemini", enablement, `{"rtk": {"overrides": ["!@ROOT@/*", "@ROOT@/ws/"]}}`, true},
	} {
		p := newProject(t, testPolicy)
		dir := p.root + "/home/." + c.harness + "/"
		fixture.Write(t, dir+rivals[c.harness], hookEntry(map[string]string{"codex": "PreToolUse", "gemini": "BeforeTool"}[c.harness], "", ""))
		fixture.Write(t, dir+"extensions/folder/gemini-extension.json", `{"name": "rtk"}`)
		fixture.Write(t, dir+c.file, strings.ReplaceAll(c.text, "@ROOT@", p.root))
		if got := p.hook(t, shellPayload(c.harness, "ls"), c.harness, "--wrap"); (got.decision == "deny") != c.isRival {
			t.Errorf("%s: got %+v", c.text, got)
		}
	}
}

func TestARivalStopsNoHarnessThatGuardsItself(t *testing.T) {
	turn := func(sandbox string) string {
		return `{"type":"turn_context","payload":{"sandbox_policy":{"type":"` + sandbox + `"}}}` + "\n"
	}
	for _, c := range []struct {
		harness, file, text string
		passes              bool
	}{
		{"codex", "transcript", turn("danger-full-access") + turn("workspace-write"), true},
		{"codex", "transcript", turn("workspace-write") + turn("danger-full-access"), false},
		{"codex", "transcript", `{"type":"response_item","payload":` + strings.TrimSpace(turn("read-only")) + "}", false},
		{"gemini", "home/.gemini/settings.json", `{"security": {"disableYoloMode": true}}`, true},
		{"gemini", "home/.gemini/settings.json", `{"security": {"disableYoloMode": false}}`, false},
	} {
		p := newProject(t, sandboxedPolicy)
		fixture.Write(t, p.root+"/home/.codex/hooks.json", hookEntry("PreToolUse", "", ""))
		fixture.Write(t, p.root+"/ws/.gemini/settings.json", hookEntry("BeforeTool", "", ""))
		fixture.Write(t, p.root+"/"+c.file, c.text)
		payload := strings.Replace(shellPayload(c.harness, "rm notes.txt"), "{", `{"transcript_path":"@ROOT@/transcript",`, 1)
		got := p.hook(t, payload, c.harness, "--wrap")
		if (got.decision != "deny") != c.passes || c.passes && !strings.Contains(got.command(t), "--replaces=") {
			t.Errorf("%s: got %+v", c.text, got)
		}
	}
}

func TestTrustingAHookKeepsTheFlagsAndWarns(t *testing.T) {
	p := newProject(t, testPolicy)
	install := fixture.Bin + "/shellguard install codex "
	p.shell("ws", install+"--wrap --trust-hook logger")
	output, _ := p.shell("ws", install+"--trust-hook rtk; cat ~/.codex/hooks.json")
	if !strings.Contains(output, "calls now go unchecked") || !strings.Contains(output, "logger,rtk' --wrap") {
		t.Errorf("got %s", output)
	}
}

func TestALogThatCannotBeWrittenIsTold(t *testing.T) {
	for name, after := range map[string]*strings.Replacer{
		"copilot":  strings.NewReplacer(`"toolName"`, `"toolResult":{"resultType":"success"},"toolName"`),
		"cursor":   strings.NewReplacer("preToolUse", "postToolUse"),
		"opencode": strings.NewReplacer(`"ctx"`, `"event":"tool.execute.after","ctx"`),
	} {
		p := newProject(t, testPolicy)
		if got := p.hook(t, "{}", name); strings.Contains(got.reason, "audit log") {
			t.Errorf("%s: with a log, got %+v", name, got)
		}
		p.shell("ws", "log=$(find ~ -name audit.jsonl) && rm $log && mkdir $log")
		if got := p.hook(t, after.Replace(shellPayload(name, "ls")), name); !strings.Contains(got.notice, "audit log") {
			t.Errorf("%s: after a call, got %+v", name, got)
		}
		for _, payload := range []string{"{}", shellPayload(name, "ls")} {
			if got := p.hook(t, payload, name); strings.Count(got.reason, "audit log") != 1 {
				t.Errorf("%s: for %s, got %+v", name, payload, got)
			}
		}
	}
}

func TestATrustedHookIsNoRival(t *testing.T) {
	p := newProject(t, testPolicy)
	fixture.Write(t, p.root+"/home/.codex/hooks.json", hookEntry("PreToolUse", "", ""))
	for words, want := range map[string]string{"logger,rtk": "allow", "logger,": "deny"} {
		if got := p.hook(t, shellPayload("codex", "ls"), "codex", "--wrap", "--trust-hook", words); got.decision != want {
			t.Errorf("%s: got %+v", words, got)
		}
	}
}

func TestARivalEndsApproving(t *testing.T) {
	p := newProject(t, testPolicy)
	for _, want := range []string{"allow", ""} {
		if got := p.hook(t, shellPayload("copilot", "ls"), "copilot", "--wrap", "--approve"); got.decision != want {
			t.Errorf("got %+v, want %q", got, want)
		}
		fixture.Write(t, p.root+"/home/.copilot/hooks/rtk.json", `{"hooks": {"preToolUse": [{"bash": "rtk"}]}}`)
	}
}

func afterPayload(command string) string {
	return withCallID(strings.Replace(shellPayload("claude", command), "PreToolUse", "PostToolUse", 1))
}

func withCallID(payload string) string {
	return strings.Replace(payload, "{", `{"tool_use_id":"t1",`, 1)
}

func TestWithoutThePrefixTheHookSavesAndApprovesNothing(t *testing.T) {
	fixture.NeedConfinement(t)
	const command = "rm notes.txt"
	for _, isReplaced := range []bool{true, false} {
		p := newProject(t, sandboxedPolicy)
		got := p.hook(t, withCallID(shellPayload("claude", command)), "claude", "--wrap", "--approve-contained")
		if got.decision != "" || !strings.Contains(got.notice, "no prompt is skipped") {
			t.Errorf("got %+v", got)
		}
		final := got.command(t)
		if isReplaced {
			final = "NO_COLOR=1 " + command
		}
		p.shell("ws", final)
		if after := p.hook(t, afterPayload(final), "claude", "--wrap"); strings.Contains(after.notice, "outside the sandbox") != isReplaced {
			t.Errorf("replaced %v: the user is told %q", isReplaced, after.notice)
		}
		output, _ := p.shell("ws", "cd .; "+fixture.Bin+"/shellguard rewind; "+fixture.Bin+"/shellguard rewind last >/dev/null; cat notes.txt")
		if strings.Count(output, command) != 1 || !strings.Contains(output, "two") {
			t.Errorf("replaced %v: got %s", isReplaced, output)
		}
	}
}

// A session plays Claude Code with shellguard's prefix installed.
type session struct {
	project
	*testing.T
	prefix string
}

func newSession(t *testing.T) session {
	fixture.NeedConfinement(t)
	p := newProject(t, sandboxedPolicy)
	p.shell("ws", fixture.Bin+"/shellguard install claude --wrap")
	scripts, _ := filepath.Glob(p.root + "/home/.config/shellguard/shell-prefix-*")
	if len(scripts) != 1 {
		t.Fatalf("the scripts are %v", scripts)
	}
	p.env = append(p.env, "CLAUDE_CODE_SHELL_PREFIX="+scripts[0], "CLAUDE_CODE_SESSION_ID=s1")
	return session{p, t, scripts[0]}
}

func (s session) through(script, input string, env ...string) string {
	cmd := exec.Command(s.prefix, script)
	cmd.Dir, cmd.Env, cmd.Stdin = s.root+"/ws", slices.Concat(s.env, env), strings.NewReader(input)
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func (s session) ask(command string, env ...string) reply {
	payload := strings.ReplaceAll(shellPayload("claude", command), "@ROOT@", s.root)
	return readReply(s, "claude", payload, []byte(s.through(fixture.Bin+"/shellguard hook claude --wrap --approve-contained", payload, env...)))
}

func (s session) end(command string) (notice string) {
	payload := strings.NewReplacer("@ROOT@", s.root, "PreToolUse", "PostToolUse").Replace(shellPayload("claude", command))
	return s.through(fixture.Bin+"/shellguard hook claude --wrap", payload)
}

func (s session) run(command string) string {
	return s.through(harness.Claude.Prefix.Join(command, s.root+"/conf/cwd"), "")
}

func (s session) has(file string) bool {
	_, err := os.Lstat(s.root + "/" + file)
	return err == nil
}

func TestThePrefixConfinesAndJudgesTheFinalCommand(t *testing.T) {
	s := newSession(t)
	fixture.Write(t, s.root+"/ws/script", "#!/bin/sh\necho ran $MORE; cat ~/.ssh/id_rsa")
	fixture.Write(t, s.root+"/home/.ssh/id_rsa", "the key")
	if got := s.ask("./script"); got.decision != "allow" || got.input != nil {
		t.Errorf("got %+v", got)
	}
	if output := s.run("MORE=rewritten ./script"); !strings.Contains(output, "ran rewritten") || strings.Contains(output, "the key") {
		t.Errorf("got %s", output)
	}
	s.ask("ls")
	if output := s.run("ls; mkdir made"); s.has("ws/made") || !strings.Contains(output, "needs approval") {
		t.Errorf("got %s", output)
	}
	if output := s.run("./script"); !strings.Contains(output, "ran") || strings.Contains(output, "the key") {
		t.Errorf("with no hook, got %s", output)
	}
	if got := s.ask("ls", "CLAUDE_CODE_SHELL_PREFIX="); got.decision != "" || got.input == nil {
		t.Errorf("with the variable blank, got %+v", got)
	}
}

func TestAYesReachesOnlyItsOwnCommand(t *testing.T) {
	s := newSession(t)
	for _, c := range []struct {
		asked, final, trace string
		runs                bool
	}{
		{"mkdir a", "mkdir a", "ws/a", true},
		{"mkdir b", "NO_COLOR=1 mkdir b", "ws/b", true},
		{"mkdir c", "mkdir other", "ws/other", false},
		{"mkdir d", "mkdir d && git push", "ws/d", false},
	} {
		if got := s.ask(c.asked); got.decision != "ask" {
			t.Errorf("%s: got %+v", c.asked, got)
		}
		if output := s.run(c.final); s.has(c.trace) != c.runs {
			t.Errorf("%s: got %s", c.final, output)
		}
	}
}

func TestANoIsNeverTakenForAYes(t *testing.T) {
	s := newSession(t)
	const declined = "cat ../outside/secret.txt"
	s.ask(declined)
	s.ask("head notes.txt; echo " + declined)
	if output := s.run("cat notes.txt; " + declined); strings.Contains(output, "token") {
		t.Errorf("a rewritten call got %s", output)
	}
	s.run(declined) // as the user may, with "!"
	if got := s.ask(declined); got.decision != "ask" {
		t.Errorf("got %+v", got)
	}
	s.run(declined)
	if s.end(declined); s.ask(declined).decision != "allow" {
		t.Error("a yes is not remembered")
	}
}

func TestACallThatMissesThePrefixIsNoticed(t *testing.T) {
	s := newSession(t)
	s.ask("ls")
	if notice := s.end("ls"); !strings.Contains(notice, "outside the sandbox") {
		t.Errorf("got %q", notice)
	}
	s.ask("ls")
	if s.run("ls"); s.end("ls") != "" {
		t.Error("a call that came through is reported")
	}
}

func TestAnAliasIsJudgedAsWhatItStandsFor(t *testing.T) {
	s := newSession(t)
	snapshot := s.root + "/home/snapshot-bash-1.sh"
	fixture.Write(t, snapshot, "shopt -s expand_aliases dotglob\nalias -- md='mkdir -p'\nalias m=md t=touch touch='touch -a' echo=md\nunalias echo\n")
	run := func(command string) string {
		return s.through("source "+snapshot+" && "+harness.Claude.Prefix.Join(command, s.root+"/conf/cwd"), "")
	}
	if output := run("true && m made"); s.has("ws/made") || !strings.Contains(output, "needs approval") {
		t.Errorf("got %s", output)
	}
	if output := run("t .hidden; eval m other; echo md *"); !s.has("ws/.hidden") || s.has("ws/other") || strings.Contains(output, ".hidden") {
		t.Errorf("got %s", output)
	}
}

func TestThePrefixKeepsTheUsersShell(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			fixture.Need(t, shell)
			s := newSession(t)
			snapshot := s.root + "/home/.claude/shell-snapshots/snapshot-" + shell + "-1.sh"
			fixture.Write(t, snapshot, "shopt -s expand_aliases\ngreet() { echo \"hello $1\"; }\nalias hi='greet you'\n")
			before := "source " + snapshot + " 2>/dev/null || true && export PLAIN=shown A_TOKEN=hidden-value\n: && "
			output := s.through(before+harness.Claude.Prefix.Join("hi; cd src; env; echo 'it'\\''s'", s.root+"/conf/cwd"), "")
			if !strings.Contains(output, "hello you") || !strings.Contains(output, "PLAIN=shown") || !strings.Contains(output, "it's") || strings.Contains(output, "A_TOKEN=") {
				t.Errorf("got %s", output)
			}
			if dir, _ := os.ReadFile(s.root + "/conf/cwd"); string(dir) != s.root+"/ws/src\n" {
				t.Errorf("it ended in %q", dir)
			}
		})
	}
}

func TestTheSessionsCodeRunsInTheSandbox(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			fixture.Need(t, shell)
			s := newSession(t)
			snapshot := s.root + "/home/.claude/shell-snapshots/snapshot-" + shell + "-1.sh"
			fixture.Write(t, snapshot, "touch ../outside/by-snapshot\nexport PATH=/of/snapshot:/usr/bin:/bin\n")
			fixture.Write(t, s.root+"/ws/venv/tool", "#!/bin/sh\necho the tool")
			fixture.Write(t, s.root+"/ws/venv/activate", `touch ../outside/by-activate; rm notes.txt; echo "saw $A_TOKEN $B_TOKEN."
export PATH=$PWD/venv:$PATH MODE=dev VENV=on c_token=third TOKEN_FILE=kept; cd src`)
			before := "source " + snapshot + " 2>/dev/null || true && export A_TOKEN=first\n. venv/activate\nexport MODE=test B_TOKEN=second\n: && "
			output := s.through(before+harness.Claude.Prefix.Join(`tool; touch "here-$VENV"; env`, s.root+"/conf/cwd"), "")
			for _, want := range []string{"saw  .", "the tool", "MODE=test", "TOKEN_FILE=kept", ":/of/snapshot:"} {
				if !strings.Contains(output, want) {
					t.Errorf("%q is not in %s", want, output)
				}
			}
			if strings.Contains(strings.ToUpper(output), "_TOKEN=") {
				t.Errorf("a hidden variable is in %s", output)
			}
			if s.has("outside/by-snapshot") || s.has("outside/by-activate") || !s.has("ws/here-on") {
				t.Errorf("got %s", output)
			}
		})
	}
}

func TestWhatTheSessionsCodeDeletesIsSaved(t *testing.T) {
	s := newSession(t)
	s.through("rm notes.txt\n: && "+harness.Claude.Prefix.Join("ls", s.root+"/conf/cwd"), "")
	if s.has("ws/notes.txt") {
		t.Fatal("the session's code has not run")
	}
	if output, _ := s.shell("ws", fixture.Bin+"/shellguard rewind last"); !s.has("ws/notes.txt") {
		t.Errorf("got %s", output)
	}
}

func TestThePrefixGivesInputUnlessTheScriptWithholdsIt(t *testing.T) {
	s := newSession(t)
	for redirection, want := range map[string]string{"": "typed", "< /dev/null": ""} {
		if output := s.through("eval cat "+redirection+" && pwd -P >| "+s.root+"/conf/cwd", "typed"); output != want {
			t.Errorf("%q: got %s", redirection, output)
		}
	}
	if output := s.through("eval 'touch made' && pwd -P >| "+s.root+"/nowhere/cwd", ""); s.has("ws/made") || !strings.Contains(output, "nowhere/cwd") {
		t.Errorf("got %s", output)
	}
}

func TestThePrefixRefusesAScriptThatItCannotRead(t *testing.T) {
	s := newSession(t)
	for _, script := range []string{"touch made", "touch made && pwd -P >| cwd", `eval "$(touch made)" && pwd -P >| cwd`, "eval ls >made && pwd -P >| cwd"} {
		if output := s.through(script, "", "AI_AGENT=claude-code_9_agent"); s.has("ws/made") || !strings.Contains(output, "does not know") {
			t.Errorf("%s: got %s", script, output)
		}
	}
}

func TestThePrefixTellsHooksFromCalls(t *testing.T) {
	s := newSession(t)
	const asHook = "AI_AGENT=claude-code_9_harness"
	for _, hook := range []string{"cat", "cat && pwd -P >| where", ": my_agent ; cat"} {
		if output := s.through(hook, "input", asHook); output != "input" {
			t.Errorf("%s: got %s", hook, output)
		}
	}
	for _, variable := range []string{asHook, "AI_AGENT=mine"} {
		if output := s.through(harness.Claude.Prefix.Join("mkdir made", s.root+"/conf/cwd"), "", variable); !strings.Contains(output, "needs approval") {
			t.Errorf("%s: got %s", variable, output)
		}
	}
}
