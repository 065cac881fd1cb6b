package mcpserver

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/policy"
)

const approveField = "approve"

// A question is an ask that the client is putting to the person.
type question struct {
	call    call.Call
	refusal call.Result
}

func canAsk(request *mcp.CallToolRequest) bool {
	offered := request.ClientCapabilities()
	if offered == nil || offered.Elicitation == nil {
		return false
	}
	return offered.Elicitation.Form != nil || offered.Elicitation.URL == nil
}

// ask has the client put a refusal to the person, and then make the call again with their answer.
func (t tools) ask(in shellInput, refusal call.Result) (*mcp.CallToolResult, error) {
	one, err := t.newCall(in, t.session)
	if err != nil {
		return nil, err
	}
	one.SettleQuestion()
	id := rand.Text()
	t.questions.Store(id, question{one, refusal})
	// Some clients accept an empty form unseen, so the yes is a field of its own.
	form := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{approveField: {Type: "boolean", Title: "Run it"}}}
	prompt := &mcp.ElicitParams{Message: promptFor(one, refusal.Verdict), RequestedSchema: form}
	return &mcp.CallToolResult{RequestState: id, InputRequests: mcp.InputRequestMap{approveField: prompt}}, nil
}

func promptFor(one call.Call, v policy.Verdict) string {
	r := one.Request
	lines := []string{"Run this in " + report.Escape(one.Config.Abs(r.Dir)) + "?"}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		lines = append(lines, "  with "+report.Escape(name+"="+r.Env[name]))
	}
	for line := range strings.SplitSeq(r.Command, "\n") {
		lines = append(lines, "  $ "+report.Escape(line))
	}
	v.CallID = "" // the person needs no other way to say yes once
	lines = append(lines, report.Brief(v))
	if grants := one.Policy.GrantsFor(v.Findings); grants != nil {
		lines = append(lines, report.YesGrants(grants, one.Remembers()))
	}
	return strings.Join(lines, "\n")
}

// takeAnswer returns the question that a request answers, if it answers one, and whether with a yes.
func (t tools) takeAnswer(request *mcp.CallToolRequest) (asked *question, isYes bool) {
	stored, ok := t.questions.LoadAndDelete(request.Params.RequestState)
	if !ok {
		return nil, false
	}
	reply, _ := request.Params.InputResponses[approveField].(*mcp.ElicitResult)
	return new(stored.(question)), reply != nil && reply.Action == "accept" && reply.Content[approveField] == true
}
