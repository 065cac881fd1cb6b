package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MaxLineBytes is the longest message that the server reads.
const MaxLineBytes = 16 << 20

// newTransport is the SDK's stdio transport behind a filter. The SDK ends the
// session, and so every running command, at the first line that it cannot read.
func newTransport(from io.Reader, to io.Writer) mcp.Transport {
	client := &sharedWriter{to: to}
	messages, server := io.Pipe()
	go func() {
		f := filter{client: client, server: server}
		server.CloseWithError(f.run(bufio.NewReader(from)))
	}()
	return &mcp.IOTransport{Reader: messages, Writer: client, MaxLineLength: -1} // the filter has the limit
}

// A sharedWriter keeps the filter's replies and the SDK's apart. Each is one write.
type sharedWriter struct {
	mutex sync.Mutex
	to    io.Writer
}

func (w *sharedWriter) Write(line []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.to.Write(line)
}

func (*sharedWriter) Close() error { return nil }

// A filter passes each message on to the server, and answers any other line with an error.
type filter struct {
	client, server io.Writer
	// version is the protocol's, from the client's first initialize request.
	version string
}

// run returns io.EOF when the client has finished.
func (f *filter) run(from *bufio.Reader) error {
	for {
		line, readErr := readLine(from)
		if err := f.take(line); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

// readLine reads a whole line, but keeps only enough of a long one to show that it is too long.
func readLine(from *bufio.Reader) (line []byte, err error) {
	for {
		part, err := from.ReadSlice('\n')
		if len(line) <= MaxLineBytes {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (f *filter) take(line []byte) error {
	if len(line) > MaxLineBytes {
		return f.refuse(nil, jsonrpc.CodeInvalidRequest, "the line is longer than the limit of 16 MiB")
	}
	line = bytes.TrimSpace(line)
	switch {
	case len(line) == 0:
		return nil
	case !json.Valid(line):
		return f.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
	case line[0] == '[':
		return f.takeBatch(line)
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return f.refuse(idOf(line), jsonrpc.CodeInvalidRequest, "this is not a JSON-RPC 2.0 message")
	}
	f.noteVersion(message)
	return f.pass(line)
}

func (f *filter) noteVersion(message jsonrpc.Message) {
	request, ok := message.(*jsonrpc.Request)
	if !ok || request.Method != "initialize" || f.version != "" {
		return
	}
	var params mcp.InitializeParams
	if json.Unmarshal(request.Params, &params) == nil {
		f.version = params.ProtocolVersion
	}
}

// takeBatch passes on a list of messages, which only the first versions of the protocol have.
func (f *filter) takeBatch(line []byte) error {
	if f.version != "2024-11-05" && f.version != "2025-03-26" {
		return f.refuse(nil, jsonrpc.CodeInvalidRequest, "this version of the protocol has no batches; send one message a line")
	}
	calls, others, ok := splitBatch(line)
	if !ok {
		return f.refuse(nil, jsonrpc.CodeInvalidRequest, "a batch is a list of JSON-RPC 2.0 messages, with no id twice")
	}
	for _, other := range others { // in a batch, the SDK would wait for a reply to each
		if err := f.pass(other); err != nil {
			return err
		}
	}
	if len(calls) == 0 {
		return nil
	}
	return f.pass(fmt.Appendf(nil, "[%s]", bytes.Join(calls, []byte(","))))
}

// splitBatch parts the messages that need a reply from those that do not.
func splitBatch(line []byte) (calls, others [][]byte, ok bool) {
	var members []json.RawMessage
	if json.Unmarshal(line, &members) != nil {
		return nil, nil, false
	}
	seen := map[jsonrpc.ID]bool{}
	for _, member := range members {
		message, err := jsonrpc.DecodeMessage(member)
		request, isRequest := message.(*jsonrpc.Request)
		switch {
		case err != nil, isRequest && seen[request.ID]:
			return nil, nil, false
		case isRequest && request.IsCall():
			seen[request.ID] = true
			calls = append(calls, member)
		default:
			others = append(others, member)
		}
	}
	return calls, others, len(members) > 0
}

func (f *filter) pass(message []byte) error {
	_, err := f.server.Write(append(message, '\n'))
	return err
}

// idOf returns the id of a faulty message, or nil if it has none that can be used.
func idOf(line []byte) any {
	var message struct{ ID any }
	_ = json.Unmarshal(line, &message) // a failure leaves it nil
	if _, err := jsonrpc.MakeID(message.ID); err != nil {
		return nil
	}
	return message.ID
}

// refuse writes the reply itself, as the SDK would leave out an id that is null.
func (f *filter) refuse(id any, code int64, reason string) error {
	reply := map[string]any{"jsonrpc": "2.0", "id": id, "error": jsonrpc.Error{Code: code, Message: reason}}
	return json.NewEncoder(f.client).Encode(reply)
}
