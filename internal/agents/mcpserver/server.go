// Package mcpserver offers shellguard's check and run as tools of the Model Context Protocol.
package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// Options are the terms of every call that the server gets.
type Options struct {
	Policy policy.Options
	Flags  []config.Flag
	// Timeout ends a call that sets none of its own.
	Timeout time.Duration
	// MaxOutput is how many bytes are kept of a call's stdout, and of its stderr.
	MaxOutput int
}

// Serve answers one client on the standard streams, until it leaves.
func Serve(ctx context.Context, o Options, version string) error {
	server, err := newServer(o, version)
	if err != nil {
		return err
	}
	return server.Run(ctx, newTransport(os.Stdin, os.Stdout))
}

func newServer(conf Options, version string) (*mcp.Server, error) {
	setup, err := call.Load(conf.Policy, conf.Flags...)
	if err != nil {
		return nil, err
	}
	// Without this, a decision would be described as the integer that it is in Go.
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[policy.Decision](): {Type: "string", Enum: []any{"allow", "deny", "ask"}},
	}}
	input, inputErr := jsonschema.For[shellInput](nil)
	result, resultErr := jsonschema.For[call.Result](options)
	verdict, verdictErr := jsonschema.For[policy.Verdict](options)
	if err := errors.Join(inputErr, resultErr, verdictErr); err != nil {
		return nil, err
	}
	input.Properties["timeout"].Minimum, input.Properties["timeout"].Maximum = new(0.0), new(float64(maxTimeoutSeconds))

	t := tools{conf, "mcp-" + strings.ToLower(rand.Text()), &sync.Map{}}
	server := mcp.NewServer(&mcp.Implementation{Name: "shellguard", Version: version}, nil)
	server.AddReceivingMiddleware(withoutNulls)
	mcp.AddTool(server, &mcp.Tool{
		Name: "shell", Title: "Run a shell command", Description: describe(setup.Config, conf.Timeout),
		InputSchema: input, OutputSchema: result,
	}, t.shell)
	mcp.AddTool(server, &mcp.Tool{
		Name: "check", Title: "Check a shell command",
		Description:  "Says whether the shell tool would run a command, and if not, why and what to do instead. It runs nothing.",
		OutputSchema: verdict, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}, t.check)
	return server, nil
}
