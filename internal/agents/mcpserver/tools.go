package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

type checkInput struct {
	Command string            `json:"command" jsonschema:"the command, as for bash -c"`
	Dir     string            `json:"cwd,omitempty" jsonschema:"the directory to start in, absolute or relative to the project"`
	Env     map[string]string `json:"env,omitempty" jsonschema:"variables to add to the environment"`
}

type shellInput struct {
	checkInput
	Timeout float64 `json:"timeout,omitempty" jsonschema:"seconds after which the command and its children are ended"`
}

// maxTimeoutSeconds is a day, which also keeps a timeout from overflowing.
const maxTimeoutSeconds = 24 * 60 * 60

// newCall loads the policy afresh, so that a call is judged as "shellguard run" would judge it now.
func (conf Options) newCall(in shellInput, session string) (call.Call, error) {
	setup, err := call.Load(conf.Policy, conf.Flags...)
	request := policy.Request{Command: in.Command, Dir: in.Dir, Env: in.Env}
	return call.Call{Setup: setup, Request: request, Caller: audit.Caller{Via: "mcp", Session: session}}, err
}

func (conf Options) newOrder(in shellInput, session string) call.Order {
	order := call.Order{
		Policy: conf.Policy, Flags: conf.Flags, Command: in.Command, Dir: in.Dir, Env: in.Env,
		Caller: audit.Caller{Via: "mcp", Session: session}, Timeout: conf.Timeout, MaxOutput: conf.MaxOutput,
	}
	if in.Timeout > 0 { // rounded up, as zero would mean no timeout
		order.Timeout = time.Duration(math.Ceil(in.Timeout * float64(time.Second)))
	}
	return order
}

type tools struct {
	Options
	// session is what approvals are remembered by. A server has one client.
	session   string
	questions *sync.Map
}

const truncatedHint = "The output was longer than %d bytes, so its middle was left out. " +
	"To see more, filter it, or send it to a file and read that in parts."

// shell reports a refusal or a timeout as a tool error. A command that ran and failed is an ordinary result.
func (t tools) shell(ctx context.Context, request *mcp.CallToolRequest, in shellInput) (*mcp.CallToolResult, call.Result, error) {
	asked, isYes := t.takeAnswer(request)
	result, err := t.runAnswered(ctx, in, asked, isYes)
	if err != nil {
		return nil, result, err
	}
	if result.Refused && result.Decision == policy.Ask && asked == nil && !result.Away && canAsk(request) {
		prompt, err := t.ask(in, result)
		result.Verdict = abridged(result.Verdict)
		return prompt, result, err
	}
	var text strings.Builder
	whole := result.Verdict
	result = abridgedResult(result)
	if result.Refused {
		err = t.explain(&text, in.Command, whole)
		text.WriteString("Nothing was run.\n")
	} else {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // a model reads this
		err = encoder.Encode(result)
	}
	reply := &mcp.CallToolResult{IsError: result.Refused || result.TimedOut, Content: []mcp.Content{&mcp.TextContent{Text: text.String()}}}
	if result.TimedOut {
		reply.Content = append(reply.Content, &mcp.TextContent{Text: "The command timed out and was ended. If it needs longer, pass a larger timeout."})
	}
	if result.Truncated {
		reply.Content = append(reply.Content, &mcp.TextContent{Text: fmt.Sprintf(truncatedHint, t.MaxOutput)})
	}
	return reply, result, err
}

// runAnswered runs a call, unless the person has just been asked about it and has not said yes.
func (t tools) runAnswered(ctx context.Context, in shellInput, asked *question, isYes bool) (_ call.Result, err error) {
	o := t.newOrder(in, t.session)
	switch {
	case asked == nil:
	case !isYes:
		return asked.refusal, nil
	default:
		o.ID = asked.refusal.CallID
		if o.Approval, err = asked.call.LeaveApproval(asked.refusal.Verdict); err != nil {
			return call.Result{}, err
		}
	}
	result, err := o.RunDetached(ctx)
	if err != nil {
		return call.Result{}, errors.New(strings.TrimSpace("shellguard failed: " + err.Error() + "\n" + result.Stderr + report.Notices(result.Verdict)))
	}
	return result, nil
}

// check never reports a denial as a tool error: that is the answer it was asked for.
func (t tools) check(_ context.Context, _ *mcp.CallToolRequest, in checkInput) (*mcp.CallToolResult, policy.Verdict, error) {
	one, err := t.newCall(shellInput{checkInput: in}, t.session)
	if err != nil {
		return nil, policy.Verdict{}, err
	}
	verdict, err := one.Decide()
	if err != nil {
		return nil, verdict, err
	}
	var text strings.Builder
	err = t.explain(&text, in.Command, verdict)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text.String()}}}, abridged(verdict), err
}

func (conf Options) explain(text *strings.Builder, command string, v policy.Verdict) error {
	var findings strings.Builder
	err := report.Printer{}.Verdict(&findings, command, v)
	text.WriteString(runner.Abridge(findings.String(), conf.MaxOutput))
	if notices := report.Notices(v); notices != "" {
		text.WriteString(notices + "\n")
	}
	if v.Decision == policy.Ask && !v.Proceeds() {
		text.WriteString("The user has not approved this. Find a permitted way, or ask the user to allow it.\n")
	}
	return err
}
