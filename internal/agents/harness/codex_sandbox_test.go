package harness

import (
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestCodexSettingsKeepTheUsersText(t *testing.T) {
	const instructions = "developer_instructions = \"\"\"\nsandbox_mode = \"x\"\n[a]\n\"\"\"\n"
	const own = byteOrderMark + instructions + "sandbox_mode = \"workspace-write\"\n"
	added, _, err := addToCodex([]byte(own), export.Grants{Writable: []string{"/tmp"}}, false)
	fixture.Must(t, err)
	if !strings.Contains(string(added), instructions+replacedMark+"sandbox_mode") {
		t.Errorf("got:\n%s", added)
	}
	if back, err := removeFromCodex(added, nil); err != nil || string(back) != own {
		t.Errorf("got %q back: %v", back, err)
	}
}
