package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestSearchesThatNameAFile(t *testing.T) {
	p := newProject(t, testPolicy)
	for _, c := range []struct{ harness, payload string }{
		{"claude", `{"tool_name":"Grep","tool_input":{"pattern":".","glob":%q}}`},
		{"claude", `{"tool_name":"Glob","tool_input":{"pattern":%q}}`},
		{"gemini", `{"tool_name":"read_many_files","tool_input":{"include":[%q]}}`},
		{"gemini", `{"tool_name":"grep_search","tool_input":{"include_pattern":%q}}`},
		{"qwen", `{"tool_name":"grep_search","tool_input":{"glob":%q}}`},
		{"opencode", `{"ctx":{},"input":{"tool":"grep"},"output":{"args":{"include":%q}}}`},
		{"copilot", `{"toolName":"grep","toolArgs":{"glob":%q}}`},
		{"cursor", `{"tool_name":"Grep","tool_input":{"glob":%q}}`},
	} {
		for pattern, denied := range map[string]bool{
			".env": true, "**/.env": true, "src/*/.env": true, "{*.go,.e{x,nv}}": true, `**/\.env`: true,
			"*.go": false, "**/*.{go,md}": false, "**/.env.example": false, "!**/.env": false, "**/notes.txt/x": false,
		} {
			got := p.hook(t, fmt.Sprintf(c.payload, pattern), c.harness)
			if (got.decision == "deny") != denied || denied && !strings.Contains(got.reason, "path-denied") {
				t.Errorf("%s with %s: %+v", c.payload, pattern, got)
			}
		}
	}
	for input, reason := range map[string]string{
		`"glob":"*.go .env"`: "path-denied", `"glob":"*.go,/.env"`: "path-denied", `"glob":"` + strings.Repeat("{a,b}", 40) + `"`: "limit",
		`"glob":"/notes.txt"`: "", `"glob":"*.go !.env"`: "", `"path":"notes.txt","glob":"notes.txt"`: "",
	} {
		got := p.hook(t, `{"tool_name":"Grep","tool_input":{`+input+`}}`, "claude")
		if (got.decision == "") != (reason == "") || !strings.Contains(got.reason, reason) {
			t.Errorf("%s: %+v", input, got)
		}
	}
}

func TestScratchPlaces(t *testing.T) {
	p := newProject(t, strings.Replace(testPolicy, `"**/.env"`, `"**/.env", "**/secret.md"`, 1))
	own := p.root + "/home/.claude"
	fixture.Write(t, p.root+"/dotfiles/plans/a.md", "")
	for link, target := range map[string]string{own: p.root + "/dotfiles", p.root + "/ws/secret.md": own + "/plans/a.md", p.root + "/dotfiles/plans/out.md": p.root + "/outside/x.md"} {
		fixture.Must(t, os.Symlink(target, link))
	}
	expect := func(tool, file, reason string) {
		t.Helper()
		got := p.hook(t, fmt.Sprintf(`{"tool_name":%q,"tool_input":{"file_path":%q}}`, tool, file), "claude", "--approve")
		if (got.decision == "") != (reason == "") || !strings.Contains(got.reason, reason) {
			t.Errorf("%s %s: got %+v, want %q", tool, file, got, reason)
		}
	}
	expect("Write", own+"/plans/new.md", "")
	expect("Read", own+"/plans/a.md", "allowed")
	expect("Write", own+"/projects/p/memory/MEMORY.md", "")
	expect("Read", own+"/skills/a/SKILL.md", "")
	expect("Write", own+"/skills/a/SKILL.md", "path-outside")
	expect("Read", own+"/CLAUDE.md", "")
	expect("Read", own+"/.credentials.json", "path-outside")
	expect("Read", own+"/projects/p/tool-results/1.txt", "")
	expect("Read", own+"/projects/p/session/tool-results/1.txt", "")
	expect("Write", own+"/projects/p/tool-results/1.txt", "path-outside")
	expect("Read", own+"/projects/p/session.jsonl", "path-outside")
	expect("Write", own+"/plans/a.sh", "path-outside")
	expect("Write", own+"/plans/../CLAUDE.md", "path-outside")
	expect("Write", own+"/plans/out.md", "path-outside")
	expect("Write", own+"/plans/secret.md", "path-denied")
	expect("Read", "secret.md", "denied")
	expect("Write", own+"/settings.json", "path-protected")
	for name, payload := range map[string]string{
		"claude": shellPayload("claude", "touch "+own+"/plans/a.md"),
		"gemini": `{"tool_name":"read_file","tool_input":{"file_path":"` + own + `/plans/a.md"}}`,
	} {
		if got := p.hook(t, payload, name); got.decision != "deny" {
			t.Errorf("%s: %+v", payload, got)
		}
	}
	p.env = append(p.env, "CLAUDE_CONFIG_DIR="+p.root+"/moved")
	expect("Write", p.root+"/moved/plans/a.md", "")
	expect("Write", own+"/plans/a.md", "path-outside")
}

func TestCommandsReadTheHarnessFiles(t *testing.T) {
	p := newProject(t, testPolicy)
	home := p.root + "/home/"
	fixture.Write(t, p.root+"/outside/x.md", "")
	fixture.Write(t, home+".agents/skills/a/SKILL.md", "")
	fixture.Must(t, os.Symlink(p.root+"/outside", home+".agents/skills/out"))
	for _, c := range []struct {
		harness, command, file string
		passes                 bool
	}{
		{"codex", "cat", ".agents/skills/a/SKILL.md", true},
		{"codex", "cat", ".agents/skills/out/x.md", false},
		{"codex", "cat", ".codex/plugins/cache/a/SKILL.md", true},
		{"codex", "echo >", ".codex/plugins/cache/a/SKILL.md", false},
		{"codex", "cat", ".codex/auth.json", false},
		{"claude", "cat", ".codex/plugins/cache/a/SKILL.md", false},
		{"claude", "cat", ".claude/projects/p/s/tool-results/1.txt", true},
		{"claude", "cat", ".claude/projects/p/s.jsonl", false},
		{"claude", "cat", ".claude/projects/p/memory/MEMORY.md", true},
		{"claude", "echo >", ".claude/projects/p/memory/MEMORY.md", false},
		{"gemini", "cat", ".gemini/extensions/e/skills/a/SKILL.md", true},
		{"gemini", "cat", ".gemini/extensions/e/gemini-extension.json", false},
	} {
		fixture.Write(t, home+c.file, "")
		got := p.hook(t, shellPayload(c.harness, c.command+" "+home+c.file), c.harness)
		if (got.decision == "") != c.passes || !c.passes && !strings.Contains(got.reason, "path-") {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}

func TestALinkedSkillIsRead(t *testing.T) {
	fixture.NeedConfinement(t)
	p := newProject(t, sandboxedPolicy)
	link := func(target, name string) {
		fixture.Must(t, os.MkdirAll(filepath.Dir(p.root+"/"+name), 0o755))
		fixture.Must(t, os.Symlink(p.root+"/"+target, p.root+"/"+name))
	}
	for _, dir := range []string{"home/dotfiles/one", "home/dotfiles/all/two", "home/.agents/skills/three", "home/private"} {
		fixture.Write(t, p.root+"/"+dir+"/SKILL.md", "the text")
		fixture.Write(t, p.root+"/"+dir+"/run", "#!/bin/sh\ncat ${0%/*}/SKILL.md")
	}
	link("home/dotfiles/one", "home/.agents/skills/one")
	link("home/.agents/skills/one", "home/.claude/skills/one")
	link("home/.agents/skills/three", "home/.claude/skills/three")
	link("home/dotfiles/all", "home/.codex/skills")
	link("ws/skill", "home/.claude/skills/planted")
	link("home/private", "ws/skill")
	link("home/private", "home/dotfiles/one/beneath")
	for command, passes := range map[string]bool{
		"~/.claude/skills/one/run":                   true,
		"cat ~/.claude/skills/three/SKILL.md":        true,
		"sh ~/.codex/skills/two/run":                 true,
		"cat ~/.claude/skills/planted/SKILL.md":      false,
		"cat ~/.claude/skills/one/beneath/SKILL.md":  false,
		"echo the text | tee ~/.claude/skills/one/a": false,
	} {
		output, _ := p.shell("ws", fixture.Bin+"/shellguard run --harness=codex -- '"+command+"'")
		if (output == "the text") != passes || !passes && !strings.Contains(output, "path-") {
			t.Errorf("%s: got %s", command, output)
		}
	}
}

func TestToolsAndFoldersBeyondTheTables(t *testing.T) {
	p := newProject(t, testPolicy+"\n[confine]\nallowed_domains = ['listed.test']\n")
	fixture.Write(t, p.root+"/ws/.env", "")
	fixture.Write(t, p.root+"/home/.claude/settings.json", `{"permissions": {"additionalDirectories": ["../ws-old", "~"]}}`)
	fixture.Write(t, p.root+"/ws/.claude/settings.json", `{"permissions": {"additionalDirectories": ["../outside"]}}`)
	const opencode = `{"ctx":{},"input":{"tool":"read"},"output":{"args":{"filePath":"@ROOT@/home/.local/share/opencode/%s"}}}`
	const cursor = `{"hook_event_name":"beforeReadFile","workspace_roots":["@ROOT@/ws","@ROOT@/ws-old"],"file_path":"@ROOT@/%s/a"}`
	for _, c := range []struct{ harness, payload, code string }{
		{"claude", `{"tool_name":"Workflow","tool_input":{"scriptPath":".env"}}`, "path-denied"},
		{"claude", `{"tool_name":"Workflow","tool_input":{"scriptPath":"notes.txt"}}`, ""},
		{"claude", `{"tool_name":"Lookup","tool_input":{"path":"/api/users"}}`, ""},
		{"claude", `{"tool_name":"mcp__remote__read","tool_input":{"path":".env"}}`, ""},
		{"claude", `{"tool_name":"SaveAs","tool_input":{"target_file":"../outside/new"}}`, "path-outside"},
		{"qwen", `{"tool_name":"zoom_image","tool_input":{"file_path":"@ROOT@/outside/secret.txt"}}`, "path-outside"},
		{"claude", `{"tool_name":"EnterWorktree","tool_input":{"path":"../outside"}}`, "path-outside"},
		{"claude", `{"tool_name":"EnterWorktree","tool_input":{"name":"a"}}`, ""},
		{"claude", `{"tool_name":"WebFetch","tool_input":{"url":"https://other.test/"}}`, "domain-not-allowed"},
		{"claude", `{"tool_name":"WebFetch","tool_input":{"url":"https://listed.test/"}}`, ""},
		{"claude", `{"tool_name":"WebFetch","permission_mode":"default","tool_input":{"url":"https://other.test/"}}`, ""},
		{"claude", `{"tool_name":"WebFetch","permission_mode":"bypassPermissions","tool_input":{"url":"https://other.test/"}}`, "domain-not-allowed"},
		{"gemini", `{"tool_name":"web_fetch","tool_input":{"prompt":"read https://listed.test and https://other.test"}}`, "domain-not-allowed"},
		{"claude", `{"tool_name":"Write","tool_input":{"file_path":"../ws-old/new"}}`, ""},
		{"claude", `{"tool_name":"Write","tool_input":{"file_path":"../outside/new"}}`, "path-outside"},
		{"claude", `{"tool_name":"Write","tool_input":{"file_path":"@ROOT@/home/new"}}`, "path-outside"},
		{"opencode", fmt.Sprintf(opencode, "tool-output/1"), ""},
		{"opencode", fmt.Sprintf(opencode, "auth.json"), "path-outside"},
		{"cursor", fmt.Sprintf(cursor, "ws-old"), ""},
		{"cursor", fmt.Sprintf(cursor, "outside"), "path-outside"},
	} {
		got := p.hook(t, c.payload, c.harness)
		if isStopped := got.decision == "deny" || got.decision == "ask"; isStopped != (c.code != "") || !strings.Contains(got.reason, c.code) {
			t.Errorf("%s: %+v", c.payload, got)
		}
	}
	fixture.Write(t, p.root+"/ws/.claude/settings.json", `{"permissions":{"allow":["WebFetch"]}}`)
	if got := p.hook(t, `{"tool_name":"WebFetch","permission_mode":"default","tool_input":{"url":"https://other.test/"}}`, "claude"); got.decision != "ask" {
		t.Errorf("where the harness fetches any page: %+v", got)
	}
}
