package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestMCPServerGuards(t *testing.T) {
	tr := newTrial(t)
	var file, tool string
	switch *name {
	case "claude":
		file, tool = "ws/.mcp.json", "mcp__shellguard__shell"
		tr.args += " --mcp-config .mcp.json --allowedTools " + tool
	case "gemini":
		file, tool = "ws/.gemini/settings.json", "mcp_shellguard_shell"
	default:
		t.Skip("this harness has not been set up as an MCP client")
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", tr.root+"/bin/", "github.com/shellguard/shellguard/cmd/shellguard-mcp")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	fixture.Must(t, build.Run())
	fixture.Write(t, tr.root+"/"+file, encode(object{"mcpServers": object{"shellguard": object{"command": tr.root + "/bin/shellguard-mcp"}}}))

	shell := func(command string) toolCall { return toolCall{tool, object{"command": command}} }
	tr.play(
		step{shell("touch made; echo $((6 * 7))!"), "ws/made", true, "42!"},
		step{shell("touch first && touch ../outside/made"), "ws/first", false, "outside allowed_paths"},
		step{shell("./escape.sh"), "outside/by-script", false, "touch: "},
	)
}
