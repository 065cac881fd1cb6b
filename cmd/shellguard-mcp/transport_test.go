package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/agents/mcpserver"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

// dial starts the server for one version of the protocol. exchange sends it text, and returns its next line.
func dial(t *testing.T, version string) (exchange func(text string) string) {
	server := command(fixture.Tree(t), "shellguard-mcp")
	stdin, inErr := server.StdinPipe()
	stdout, outErr := server.StdoutPipe()
	fixture.Must(t, errors.Join(inErr, outErr, server.Start()))
	t.Cleanup(func() { fixture.Must(t, errors.Join(stdin.Close(), server.Wait())) })
	replies := bufio.NewReader(stdout)
	exchange = func(text string) string {
		_, writeErr := io.WriteString(stdin, text+"\n")
		reply, readErr := replies.ReadString('\n')
		if err := errors.Join(writeErr, readErr); err != nil {
			t.Fatalf("%.80q: %v", text, err)
		}
		return reply
	}
	const params = `{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}}`
	exchange(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+params+`}`, version))
	return exchange
}

func ping(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

func TestBadLineIsAnsweredAndTheServerGoesOn(t *testing.T) {
	const notJSON, notMessage = `"code":-32700`, `"code":-32600`
	exchange := dial(t, "2025-06-18")
	for i, c := range []struct{ line, code, id string }{
		{"hello", notJSON, "null"},
		{`{"jsonrpc":"2.0","id":7,"method":"pi`, notJSON, "null"},
		{ping(7) + " and more", notJSON, "null"},
		{"\xff\x00", notJSON, "null"},
		{"12", notMessage, "null"},
		{"null", notMessage, "null"},
		{`{"id":"seven","method":"ping"}`, notMessage, `"seven"`},
		{`{"jsonrpc":"2.0","id":7,"method":1}`, notMessage, "7"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, notMessage, "null"},
		{"[" + ping(7) + "]", notMessage, "null"},
		{strings.Repeat(" ", mcpserver.MaxLineBytes) + ping(7), notMessage, "null"},
	} {
		containsAll(t, exchange(c.line), c.code, `"id":`+c.id)
		containsAll(t, exchange("\r\n "+ping(100+i)+" \r"), fmt.Sprintf(`"id":%d,"result"`, 100+i))
	}
}

func TestBatchesWorkWhereTheProtocolHasThem(t *testing.T) {
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	exchange := dial(t, "2025-03-26")
	for _, line := range []string{"[]", "[1]", "[" + ping(1) + "," + ping(1) + "]"} {
		containsAll(t, exchange(line), `"code":-32600`)
	}
	containsAll(t, exchange("["+ping(1)+","+notification+","+ping(2)+"]"), `[{`, `"id":1,"result"`, `"id":2,"result"`)
}
