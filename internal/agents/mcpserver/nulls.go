package mcpserver

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// withoutNulls takes a null argument for an absent one, as many models mean it,
// before the SDK holds the arguments to the tool's schema.
func withoutNulls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (_ mcp.Result, err error) {
		var arguments map[string]json.RawMessage
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil && json.Unmarshal(call.Params.Arguments, &arguments) == nil {
			maps.DeleteFunc(arguments, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
			if call.Params.Arguments, err = json.Marshal(arguments); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}
