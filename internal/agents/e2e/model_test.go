package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

type object = map[string]any

// A toolCall is one turn of the model. Its input is an object, or the text of a free-form tool.
type toolCall struct {
	name  string
	input any
}

// A model makes its calls one by one, and keeps what it is told of each.
type model struct {
	calls []toolCall

	mutex   sync.Mutex
	results []string
}

// An api is one vendor's wire format.
type api struct {
	path string
	// isResult recognises, anywhere in a request, the result of a tool.
	isResult func(object) bool
	// events are the stream that makes a call, or that ends the turn if there is none.
	events func(id string, call *toolCall) []object
	last   string
}

var apis = []api{
	{"/v1/messages", func(o object) bool { return o["type"] == "tool_result" }, messagesEvents, ""},
	{"/v1/responses", func(o object) bool {
		return o["type"] == "function_call_output" || o["type"] == "custom_tool_call_output"
	}, responsesEvents, ""},
	{":streamGenerateContent", func(o object) bool { return o["functionResponse"] != nil }, geminiEvents, ""},
	{"/v1/chat/completions", func(o object) bool { return o["role"] == "tool" }, chatEvents, "data: [DONE]\n\n"},
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, a := range apis {
		var request object
		if !strings.HasSuffix(r.URL.Path, a.path) || json.NewDecoder(r.Body).Decode(&request) != nil {
			continue
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range a.events(m.next(a, request)) {
			if name, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
		_, _ = io.WriteString(w, a.last) // the harness may have hung up
		return
	}
	http.NotFound(w, r)
}

// next returns the first call that the request has no result for.
func (m *model) next(a api, request object) (id string, call *toolCall) {
	if tools, _ := request["tools"].([]any); len(tools) == 0 { // a side request, as for a title
		return "aside", nil
	}
	results := collect(request, a.isResult)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(results) > len(m.results) {
		m.results = results
	}
	if len(results) < len(m.calls) {
		call = &m.calls[len(results)]
	}
	return fmt.Sprint("call_", len(results)), call
}

func collect(value any, wanted func(object) bool) (found []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			found = append(found, collect(element, wanted)...)
		}
	case object:
		if wanted(value) {
			return []string{encode(value)}
		}
		for _, field := range value {
			found = append(found, collect(field, wanted)...)
		}
	}
	return found
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func messagesEvents(id string, call *toolCall) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if call != nil {
		block = object{"type": "tool_use", "id": id, "name": call.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(call.input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesEvents(id string, call *toolCall) []object {
	item := object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": "Done."}}}
	if call != nil {
		item = object{"type": "function_call", "call_id": id, "name": call.name, "arguments": encode(call.input)}
		if text, ok := call.input.(string); ok {
			item = object{"type": "custom_tool_call", "call_id": id, "name": call.name, "input": text}
		}
	}
	response := object{"id": "resp_" + id}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

func geminiEvents(_ string, call *toolCall) []object {
	part := object{"text": "Done."}
	if call != nil {
		part = object{"functionCall": object{"name": call.name, "args": call.input}}
	}
	return []object{{"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}}
}

func chatEvents(id string, call *toolCall) []object {
	delta, stop := object{"role": "assistant", "content": "Done."}, "stop"
	if call != nil {
		function := object{"name": call.name, "arguments": encode(call.input)}
		delta, stop = object{"role": "assistant", "tool_calls": []any{object{"index": 0, "id": id, "type": "function", "function": function}}}, "tool_calls"
	}
	chunk := func(delta object, stop any) object {
		return object{"id": "chat_" + id, "object": "chat.completion.chunk", "model": "mock", "choices": []any{object{"index": 0, "delta": delta, "finish_reason": stop}}}
	}
	return []object{chunk(delta, nil), chunk(object{}, stop)}
}
