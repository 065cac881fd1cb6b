package proxy

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestTunnelPassesEarlyBytesAndHalfCloses(t *testing.T) {
	s := newStage(t, func(c wire) { send(c, readAll(c)) })
	for _, text := range []string{"hello", strings.Repeat("0123456789", 1<<18)} {
		if got := s.ask(t, connect("site.test:443")+text); got != established+text {
			t.Errorf("sent %d bytes, and got %d: %.60q", len(text), len(got), got)
		}
	}
}

func TestManyTunnelsAtOnce(t *testing.T) {
	s := newStage(t, echo)
	var clients []wire
	for i := range 200 {
		clients = append(clients, connectTo(t, s.address))
		send(clients[i], connect("site.test:443")+fmt.Sprint(i))
	}
	for i, client := range clients {
		expect(t, client, established+fmt.Sprint(i))
	}
}

func TestADownloadEndsAsTheServerEndedIt(t *testing.T) {
	for name, request := range map[string]string{
		"HTTP/1.1": get("http://site.test/"),
		"HTTP/1.0": crlf("GET http://site.test/ HTTP/1.0||"),
		"tunnel":   connect("site.test:80") + get("/"),
	} {
		for _, isReset := range []bool{true, false} {
			arrived := make(chan struct{})
			s := newStage(t, func(c wire) {
				answering("HTTP/1.1 200 OK||half")(c)
				<-arrived
				if isReset {
					_ = c.conn.SetLinger(0)
				}
			})
			client := connectTo(t, s.address)
			send(client, request)
			if name == "tunnel" {
				expect(t, client, established)
			}
			body := readResponse(t, client.in).Body
			expect(t, wire{in: bufio.NewReader(body)}, "half")
			close(arrived)
			if _, err := io.ReadAll(body); (err != nil) != isReset {
				t.Errorf("%s, reset %v: ended with %v", name, isReset, err)
			}
		}
	}
}

func TestAResetThatAWriteMetIsNoOrdinaryEnd(t *testing.T) {
	server := newPeer(connectTo(t, startServer(t, func(c wire) {
		_, _ = c.in.Peek(1)
		_ = c.conn.SetLinger(0)
	})).conn)
	for err := error(nil); err == nil; {
		_, err = io.WriteString(server, "upload")
	}
	if _, err := io.ReadAll(server); err == nil {
		t.Error("the read ended in order")
	}
}
