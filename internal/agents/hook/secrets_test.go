package hook

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

const dummySecret = "q7Zr2mVx91LkTt04hB"

func newSecretProject(t *testing.T) project {
	p := newProject(t, "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n")
	fixture.Write(t, p.root+"/ws/.env.local", "API_KEY="+dummySecret+"\n")
	fixture.Write(t, p.root+"/ws/.env.example", "ONLY_EXAMPLE=\n")
	fixture.Write(t, p.root+"/ws/local/.env", "IGNORED_KEY="+dummySecret+"\n")
	fixture.Write(t, p.root+"/ws/.gitignore", "local/\n")
	p.run(t, "git", "init", "-q")
	return p
}

func (p project) run(t *testing.T, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.root+"/ws", p.env
	fixture.Must(t, cmd.Run())
}

func TestAnUnmaskedSearchStaysOutOfPrivateFiles(t *testing.T) {
	p := newSecretProject(t)
	for input, want := range map[string]string{
		`"pattern":"api_key"`:                           "deny",
		`"pattern":"(?<=API)_KEY"`:                      "deny",
		`"pattern":"KEY","include_pattern":"*.{js,l*}"`: "deny",
		`"pattern":"IGNORED","no_ignore":true`:          "deny",
		`"pattern":"IGNORED","dir_path":"local"`:        "deny",
		`"pattern":"IGNORED"`:                           "",
		`"pattern":"ONLY_EXAMPLE"`:                      "",
		`"pattern":"API_KEY","names_only":true`:         "",
		`"pattern":"API_KEY","include_pattern":"*.js"`:  "",
		`"pattern":"API_KEY","dir_path":"src"`:          "",
	} {
		payload := `{"hook_event_name":"BeforeTool","cwd":"@ROOT@/ws","tool_name":"grep_search","tool_input":{` + input + `}}`
		if r := p.hook(t, payload, "gemini"); r.decision != want || r.input != nil {
			t.Errorf("%s: %+v, want %q", input, r, want)
		}
	}
}

func TestASearchIsNarrowedOnlyIfMaskingCannotFollow(t *testing.T) {
	p := newSecretProject(t)
	filterFor := func(more string) string {
		input := `{"pattern":"API_KEY=.","output_mode":"content"` + more + `}`
		return string(p.hook(t, `{"hook_event_name":"PreToolUse","cwd":"@ROOT@/ws","tool_name":"Grep","tool_input":`+input+`}`, "claude").input["glob"])
	}
	const narrowed = `"!{**/.env.local}"`
	if got := filterFor(""); got != narrowed {
		t.Errorf("with no after-tool event: %s", got)
	}
	p.run(t, fixture.Bin+"/shellguard", "install", "claude")
	if got := filterFor(""); got != "" {
		t.Errorf("with one: %s", got)
	}
	if got := filterFor(`,"-o":true`); got != narrowed {
		t.Errorf("for parts of lines: %s", got)
	}
}

func TestASearchStaysOutOfWhatTheUserDenies(t *testing.T) {
	p := newProject(t, "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\ndenied_paths = ['{{project.root}}/customers', '**/*.ledger']\n")
	fixture.Write(t, p.root+"/ws/customers/eu/all.csv", "name,iban\n")
	fixture.Write(t, p.root+"/ws/books/2026.ledger", "salary 100\n")
	p.run(t, fixture.Bin+"/shellguard", "install", "claude")
	for input, want := range map[string]struct{ decision, filter string }{
		`"pattern":"iban"`:                  {"", `"!{**/customers}"`},
		`"pattern":"salary"`:                {"", `"!{**/books/2026.ledger}"`},
		`"pattern":"iban","glob":"*.csv"`:   {"deny", ""},
		`"pattern":"iban","glob":"*.go"`:    {"", ""},
		`"pattern":"in none of the files"`:  {"", ""},
		`"pattern":"salary","path":"books"`: {"", `"!{**/2026.ledger}"`},
	} {
		got := p.hook(t, `{"hook_event_name":"PreToolUse","cwd":"@ROOT@/ws","tool_name":"Grep","tool_input":{"output_mode":"content",`+input+`}}`, "claude")
		if got.decision != want.decision || string(got.input["glob"]) != want.filter {
			t.Errorf("%s: %+v", input, got)
		}
	}
}

func TestAResultIsMaskedInItsOwnShape(t *testing.T) {
	p := newSecretProject(t)
	result := func(content string) string {
		return `{"file":{"content":"` + content + `","filePath":"a","numLines":1},"type":"text"}`
	}
	answerTo := func(content string) string {
		h := Hook{Harness: &harness.Claude, Policy: policy.Options{Env: p.env}}
		payload := `{"hook_event_name":"PostToolUse","cwd":"` + p.root + `/ws","tool_name":"Read","tool_response":` + result(content) + `}`
		answer, err := h.Answer(strings.NewReader(payload))
		fixture.Must(t, err)
		return string(answer)
	}
	t.Setenv("CLAUDE_PROJECT_DIR", p.root+"/ws")
	if got := answerTo("k=" + dummySecret); !strings.Contains(got, `"updatedToolOutput":`+result("k=[hidden: API_KEY]")) {
		t.Errorf("with a secret: %s", got)
	}
	if got := answerTo("k=1"); got != "" {
		t.Errorf("with none: %s", got)
	}

	expired := make(chan time.Time)
	close(expired)
	late := Hook{Harness: &harness.Claude, Policy: policy.Options{Env: p.env, Preset: "absent"}, Expired: expired}
	got, isWithheld := late.maskedResult(harness.Call{Tool: "Read", Root: p.root + "/ws", Result: []byte(result(dummySecret))})
	if !isWithheld || strings.Contains(string(got), dummySecret) || !strings.HasSuffix(string(got), `"numLines":1},"type":"text"}`) {
		t.Errorf("when masking fails: %s", got)
	}
}
