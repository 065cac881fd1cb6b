package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

func TestOnlyWhatPassedIsResolvedAndDialled(t *testing.T) {
	for _, c := range []struct{ host, status, says, history string }{
		{"Site.test.:81", "200", "", "resolve site.test, dial 203.0.113.1:81"},
		{"denied.test:81", "403", "is not listed", "refused denied.test:81"},
		{"closed.test:81", "403", "is closed", "resolve closed.test, refused closed.test:81"},
		{"mixed.test:81", "200", "", "resolve mixed.test, dial 203.0.113.9:81, dial 203.0.113.1:81"},
		{"203.0.113.1:81", "200", "", "dial 203.0.113.1:81"},
		{"203.0.113.66:81", "403", "is closed", "refused 203.0.113.66:81"},
		{"a.localhost:81", "200", "", "own 127.0.0.1, own ::1, dial 127.0.0.1:81"},
		{"down.test:81", "502", "no route", "resolve down.test, dial 203.0.113.9:81, failed down.test:81"},
		{"none.test:81", "502", "no address", "resolve none.test, failed none.test:81"},
		{"192.1:81", "400", "four decimal", "failed"},
		{"denied.test%.site.test:81", "400", "cannot hold", "failed"},
	} {
		for _, request := range []string{connect(c.host), crlf("GET http://" + c.host + "/ HTTP/1.1||")} {
			s := newStage(t, mirror)
			got := s.ask(t, request)
			if !strings.HasPrefix(got, "HTTP/1.1 "+c.status) || !strings.Contains(got, c.says) {
				t.Errorf("%q got %q", request, got)
			}
			if s.history() != c.history {
				t.Errorf("%q did %q, want %q", request, s.history(), c.history)
			}
		}
	}
}

func TestWithoutAJudgeAllIsRefused(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	go new(Proxy).ServeConn(far)
	client := newPeer(near)
	send(client, connect("site.test:443"))
	expect(t, client, "HTTP/1.1 403")
}

func TestServeEndsWithItsListener(t *testing.T) {
	l := listen(t)
	l.Close()
	if err := new(Proxy).Serve(l); err != nil {
		t.Error(err)
	}
}

func TestPlainRequestsAreRewritten(t *testing.T) {
	const second = "GET http://denied.test/ HTTP/1.1|Host: denied.test||"
	for request, want := range map[string]string{
		"GET http://u:p@site.test?q HTTP/1.0|Host: denied.test|A: b||": "GET /?q HTTP/1.0|Host: site.test|A: b|Connection: close||",

		"GET http://site.test:81/a HTTP/1.1|Proxy-Authorization: x|Connection: a|A: b|TE: c||" + second: "" +
			"GET /a HTTP/1.1|Host: site.test:81|Connection: close||",

		"PUT http://site.test/ HTTP/1.1|Connection: content-length|Content-Length: 02||hi" + second: "" +
			"PUT / HTTP/1.1|Host: site.test|Content-Length: 2|Connection: close||hi",

		"PUT http://site.test/ HTTP/1.1|Transfer-Encoding: Chunked||02;x|hi|0|Host: a||" + second: "" +
			"PUT / HTTP/1.1|Host: site.test|Transfer-Encoding: chunked|Connection: close||2|hi|0||",

		"PUT http://site.test/ HTTP/1.1|Transfer-Encoding: chunked||2|hi" + second: "" +
			"PUT / HTTP/1.1|Host: site.test|Transfer-Encoding: chunked|Connection: close||2|hi",

		"GET http://site.test/ HTTP/1.1|Connection: Upgrade|Upgrade: h2c||" + second: "" +
			"GET / HTTP/1.1|Host: site.test|Connection: close||",
	} {
		if got := newStage(t, mirror).ask(t, crlf(request)); got != mirrored+crlf(want) {
			t.Errorf("%q\n got %q\nwant %q", request, got, crlf(want))
		}
	}
}

func TestDoubtfulRequestsAreRejected(t *testing.T) {
	const put = "PUT http://site.test/ HTTP/1.1|"
	for _, request := range []string{
		"GET / HTTP/1.1|Host: site.test||",
		"GET https://site.test/ HTTP/1.1||",
		"GET http://site.test/ HTTP/2.0||",
		"CONNECT site.test HTTP/1.1||",
		"CONNECT a\x00.site.test:1 HTTP/1.1||",
		"PUT http://site.test/ HTTP/1.0|Transfer-Encoding: chunked||",
		put + "Content-Length: 1|Transfer-Encoding: chunked||",
		put + "Content-Length: 1|Content-Length: 2||",
		put + "Content-Length: +1||",
		put + "Transfer-Encoding: gzip||",
		put + "Host : denied.test||",
		put + "A: b| Host: denied.test||",
		put + "A: b\rHost: denied.test||",
		put + strings.Repeat("A: b|", maxHead/5) + "|",
		put + "A: b|",
	} {
		s := newStage(t, mirror)
		if got := s.ask(t, crlf(request)); !strings.HasPrefix(got, "HTTP/1.1 400") || s.history() != "failed" {
			t.Errorf("%.80q got %q, and did %q", request, got, s.history())
		}
	}
	large := crlf(put + "A: " + strings.Repeat("b", maxHead/2) + "||")
	if got := newStage(t, mirror).ask(t, large); !strings.HasPrefix(got, mirrored) {
		t.Errorf("a large head got %.80q", got)
	}
}

func TestOnlyTheHeadHasATimeLimit(t *testing.T) {
	s := newStage(t, echo)
	hasty := &Proxy{Judge: s, resolve: s.resolve, dial: s.dial, headLimit: 500 * time.Millisecond}
	address := startServer(t, func(c peer) { hasty.ServeConn(c.conn) })
	prompt := connectTo(t, address)
	send(prompt, connect("site.test:1"))
	expect(t, prompt, established)

	slow := connectTo(t, address)
	send(slow, "CONNECT site")
	expect(t, slow, "HTTP/1.1 400")
	send(prompt, "still open")
	expect(t, prompt, "still open")
}

func TestBodiesAreStreamed(t *testing.T) {
	s := newStage(t, func(c peer) {
		_, _ = readHead(c.in)
		send(c, crlf("HTTP/1.1 100 Continue||HTTP/1.1 200 OK|Keep-Alive: 5|A: b||"))
		echo(c)
	})
	client := connectTo(t, s.address)
	send(client, crlf("PUT http://site.test/ HTTP/1.1|Expect: 100-continue|Content-Length: 6||"))
	expect(t, client, crlf("HTTP/1.1 100 Continue||HTTP/1.1 200 OK|A: b|Connection: close||"))
	for _, part := range []string{"one", "two"} {
		send(client, part)
		expect(t, client, part)
	}
}

func TestUpgrade(t *testing.T) {
	const (
		asking   = "GET http://site.test/ HTTP/1.1|Connection: Upgrade|Upgrade: websocket||more"
		agreeing = "HTTP/1.1 101 OK|Upgrade: websocket|Connection: Upgrade||"
	)
	ask := func(request, response string) string {
		return newStage(t, func(c peer) {
			_, _ = readHead(c.in)
			send(c, crlf(response))
			echo(c)
		}).ask(t, crlf(request))
	}
	if got := ask(asking, agreeing); got != crlf(agreeing)+"more" {
		t.Errorf("agreed: %q", got)
	}
	if got := ask(asking, "HTTP/1.1 200 OK||"); got != mirrored {
		t.Errorf("declined: %q", got)
	}
	if got := ask("GET http://site.test/ HTTP/1.1||more", agreeing); !strings.Contains(got, "unasked") {
		t.Errorf("unasked: %q", got)
	}
}

func TestTunnelPassesEarlyBytesAndHalfCloses(t *testing.T) {
	s := newStage(t, func(c peer) { send(c, readAll(c)) })
	for _, text := range []string{"hello", strings.Repeat("0123456789", spliceAfter)} {
		if got := s.ask(t, connect("site.test:443")+text); got != established+text {
			t.Errorf("sent %d bytes, and got %d: %.60q", len(text), len(got), got)
		}
	}
}

func TestManyTunnelsAtOnce(t *testing.T) {
	s := newStage(t, echo)
	var clients []peer
	for i := range 200 {
		clients = append(clients, connectTo(t, s.address))
		send(clients[i], connect("site.test:443")+fmt.Sprint(i))
	}
	for i, client := range clients {
		expect(t, client, established+fmt.Sprint(i))
	}
}

// FuzzRequest checks that whatever is passed on reads as one request, for the host that was judged.
func FuzzRequest(f *testing.F) {
	f.Add(connect("[2001:db8::1]:443"))
	f.Add(crlf("PUT http://u@site.test:81/a?b HTTP/1.1|Host: a|Content-Length: 2||hiGET"))
	f.Add(crlf("PUT http://site.test HTTP/1.1|Transfer-Encoding: chunked||2;a|hi|0|A: b||GET"))
	f.Add(crlf("GET http://site.test/ HTTP/1.1|Connection: upgrade, a|Upgrade: websocket, h2c||"))
	f.Fuzz(func(t *testing.T, text string) {
		in := bufio.NewReader(strings.NewReader(text))
		r, err := readRequest(in)
		if err != nil {
			return
		}
		if again, err := hosts.Parse(r.target.String(), 0); err != nil || again != r.target || again.Port == 0 {
			t.Fatalf("the target %q reads back as %q, %v", r.target, again, err)
		}
		var sent strings.Builder
		if r.isTunnel() || sendRequest(&sent, r, in, &upstream{}) != nil || sent.Len() > maxHead {
			return
		}
		in = bufio.NewReader(strings.NewReader(sent.String()))
		again, err := readRequest(in)
		if err != nil || again.target != r.target {
			t.Fatalf("%q does not read back: %v", sent.String(), err)
		}
		if !slices.Equal(again.list("Host"), []string{strings.TrimSuffix(r.target.String(), ":80")}) {
			t.Fatalf("%q names another host", sent.String())
		}
		if err := sendRequest(io.Discard, again, in, nil); err != nil || readAll(peer{in: in}) != "" {
			t.Fatalf("%q is not one request: %v", sent.String(), err)
		}
	})
}

func BenchmarkDownload(b *testing.B) {
	const size = 1 << 30
	s := newStage(b, func(c peer) {
		_, _ = readHead(c.in)
		send(c, mirrored)
		block := make([]byte, 1<<20)
		for range size / len(block) {
			_, _ = c.conn.Write(block)
		}
	})
	get := crlf("GET http://site.test/ HTTP/1.1||")
	for _, way := range []struct{ name, address, request, answer string }{
		{"direct", s.server, get, mirrored},
		{"tunnel", s.address, connect("site.test:80") + get, established + mirrored},
		{"plain", s.address, get, mirrored},
	} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(size)
			b.ReportAllocs()
			buffer := make([]byte, 64<<10)
			for b.Loop() {
				client := connectTo(b, way.address)
				send(client, way.request)
				expect(b, client, way.answer)
				for range size / len(buffer) {
					if _, err := io.ReadFull(client.in, buffer); err != nil {
						b.Fatal(err)
					}
				}
				client.conn.Close()
			}
		})
	}
}
