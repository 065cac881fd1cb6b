package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// The policy protects the settings of harnessfiles.All alone.
func TestEveryHarnessHasItsFilesListed(t *testing.T) {
	if !slices.EqualFunc(All, harnessfiles.All, func(h *Harness, files *harnessfiles.Files) bool { return h.Files == files }) {
		t.Error("All and harnessfiles.All differ")
	}
	for _, h := range All {
		if h.Permissions.IsKnown() && h.Permissions.Files != h.Files {
			t.Errorf("%s reads the permissions of %s", h.Name, h.Permissions.Name)
		}
	}
}

func TestTrialsAndRepliesFitTheProtocol(t *testing.T) {
	rewritten := jsonobject.Object{"command": []byte(`"ls -l"`)}
	for _, h := range All {
		payload, err := jsonobject.Parse(h.Before(Trial{Command: "ls", Dir: "/project"}))
		fixture.Must(t, err)
		call, err := h.Decode(payload)
		if err != nil || call.Dir != "/project" || string(call.Input) != `{"command":"ls"}` {
			t.Errorf("%s: got %+v, %v", h.Name, call, err)
		}
		for want, answer := range map[Reply]Answer{
			{Decision: policy.Deny, Reason: "no"}:      {Reason: "no", Notice: "a notice", Judged: true},
			{Decision: policy.Allow}:                   {Decision: policy.Allow, Notice: "a notice", Judged: true},
			{Decision: policy.Allow, Command: "ls -l"}: {Decision: policy.Allow, Judged: true, Input: rewritten},
		} {
			var printed []byte
			if output := h.Encode(call, answer); output != nil {
				printed = jsonobject.Marshal(output)
			}
			if got, err := h.ReadReply(printed); err != nil || got != want {
				t.Errorf("%s: %s was read as %+v, %v", h.Name, printed, got, err)
			}
		}
	}
}

// The hashes are those that Codex 0.177.3 gives in answer to hooks/list.
func TestCodexHashes(t *testing.T) {
	for group, want := range map[string]string{
		`{"hooks":[{"type":"command","command":"/bin/shellguard hook codex || { echo 'é' >&2; exit 2; }","timeout":30,"onFailure":"block"}]}`: "d50aace6cfc5a49da8fcbb8d7ad5698c975ceca6ead82d122ac460f189830bb3",

		`{"matcher":"*","hooks":[{"type":"command","command":"a","statusMessage":"s"}]}`:   "58fa69d915222be608d2fec8793050edf9b0843d791a3b2f48cf5f9077354311",
		`{"matcher":"","hooks":[{"type":"command","command":"a","onFailure":"continue"}]}`: "78f9adf31ffa6d6498a86586029ac4e6e4ddf58028bdfa74c93ab2f17bdbf112",
	} {
		root, err := jsonedit.Parse([]byte(group), false)
		fixture.Must(t, err)
		if got := codexHashes(root, 0)[0]; got != "sha256:"+want {
			t.Errorf("%s: got %s", group, got)
		}
	}
}

func TestTheEndOfACallIsKnown(t *testing.T) {
	decode := func(h Harness, text string) Call {
		payload, err := jsonobject.Parse([]byte(text))
		fixture.Must(t, err)
		call, err := h.Decode(payload)
		fixture.Must(t, err)
		return call
	}
	if c := decode(Copilot, `{"toolName":"view","toolArgs":{},"error":"no"}`); c.Event != "postToolUseFailure" || !c.MayNotHaveRun {
		t.Errorf("a failure: %+v", c)
	}
	if c := decode(Copilot, `{"toolName":"view","toolArgs":{"error":"no"}}`); c.Event != "" {
		t.Errorf("the model's own field: %+v", c)
	}
	before := decode(Cursor, `{"hook_event_name":"beforeShellExecution","command":"ls"}`)
	after := decode(Cursor, `{"hook_event_name":"postToolUse","tool_name":"Shell","tool_use_id":"1","tool_input":{"command":"ls","timeout":1}}`)
	if before.Tool != after.Tool || before.ID != after.ID {
		t.Errorf("%+v is not paired with %+v", before, after)
	}
}

func TestCodexKeepsTheSandboxThatEnforcesAProfile(t *testing.T) {
	for config, isAdvisedOff := range map[string]bool{"[permissions.work.network]\nenabled = false\n": false, "model = 'a'\n": true} {
		home := t.TempDir()
		fixture.Write(t, home+"/.codex/config.toml", config)
		place, err := dirs.NewPlace(home, []string{"HOME=" + home})
		fixture.Must(t, err)
		e := Examination{Harness: &Codex, Place: place}
		examineCodexConfig(&e)
		if strings.Contains(e.OwnSandbox, "danger-full-access") != isAdvisedOff {
			t.Errorf("%q: %s", config, e.OwnSandbox)
		}
	}
}
