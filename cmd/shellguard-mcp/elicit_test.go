package main

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestAnAskIsPutToThePerson(t *testing.T) {
	for _, version := range []string{"2025-06-18", ""} {
		root := fixture.Tree(t)
		fixture.Write(t, root+"/conf/policy.toml", "[tools.shell]\npreset = 'coding'\nremember_approvals = true\n")
		var questions []string
		var reply mcp.ElicitResult
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				questions = append(questions, r.Params.Message)
				return new(reply), nil
			},
		})
		server := exec.Command(fixture.Bin+"/shellguard-mcp", "--policy", root+"/conf/policy.toml")
		server.Dir, server.Env = root+"/ws", []string{"PATH=/usr/bin:/bin", "HOME=" + root + "/home"}
		session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		fixture.Must(t, err)
		defer session.Close()

		yes := map[string]any{"approve": true}
		for i, c := range []struct {
			reply     mcp.ElicitResult
			runs      bool
			questions int
		}{
			{mcp.ElicitResult{Action: "decline"}, false, 1},
			{mcp.ElicitResult{Action: "accept", Content: map[string]any{}}, false, 2},
			{mcp.ElicitResult{Action: "accept", Content: yes}, true, 3},
			{mcp.ElicitResult{Action: "decline"}, true, 3}, // the yes is remembered
		} {
			reply = c.reply
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shell", Arguments: map[string]string{"command": "factor 6"}})
			fixture.Must(t, err)
			text := result.Content[0].(*mcp.TextContent).Text
			if strings.Contains(text, "6: 2 3") != c.runs || result.IsError == c.runs || len(questions) != c.questions {
				t.Fatalf("version %q, call %d: %d questions, and %s", version, i, len(questions), text)
			}
		}
		if !strings.Contains(questions[0], "$ factor 6") || !strings.Contains(questions[0], "rest of this session: the program factor") {
			t.Errorf("the question is %s", questions[0])
		}

		away := exec.Command(fixture.Bin+"/shellguard", "away")
		away.Env = server.Env
		fixture.Must(t, away.Run())
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shell", Arguments: map[string]string{"command": "git push"}})
		fixture.Must(t, err)
		if text := result.Content[0].(*mcp.TextContent).Text; len(questions) != 3 || !strings.Contains(text, "Go on with other work") {
			t.Errorf("version %q, while away: %d questions, and %s", version, len(questions), text)
		}
	}
}
