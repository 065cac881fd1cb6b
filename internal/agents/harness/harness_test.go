package harness

import (
	"slices"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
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
