package proxy

import (
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
)

func TestOnlyWhatPassedIsResolvedAndDialled(t *testing.T) {
	for _, c := range []struct{ host, status, says, history string }{
		{"Site.test.:81", "200", "", "resolve site.test, dial 203.0.113.1:81"},
		{"denied.test:81", "403", "is not listed", "refused denied.test:81"},
		{"closed.test:81", "403", "is closed", "resolve closed.test, refused 203.0.113.66"},
		{"mixed.test:81", "200", "", "resolve mixed.test, refused 203.0.113.66, dial 203.0.113.9:81, dial 203.0.113.1:81"},
		{"203.0.113.1:81", "200", "", "dial 203.0.113.1:81"},
		{"203.0.113.66:81", "403", "is closed", "refused 203.0.113.66"},
		{"a.localhost:81", "200", "", "own 127.0.0.1, own ::1, dial 127.0.0.1:81"},
		{"down.test:81", "502", "no route", "resolve down.test, dial 203.0.113.9:81, failed down.test:81"},
		{"none.test:81", "502", "no address", "resolve none.test, failed none.test:81"},
		{"192.1:81", "400", "four decimal", "failed"},
		{"denied.test!.site.test:81", "400", "cannot hold", "failed"},
	} {
		for _, request := range []string{connect(c.host), get("http://" + c.host + "/")} {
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
	l := listen(t)
	go func() { _ = new(Proxy).Serve(l) }()
	client := connectTo(t, l.Addr().String())
	send(client, connect("127.0.0.1:1"))
	expect(t, client, "HTTP/1.1 403")
}

func TestServeEndsWithItsListener(t *testing.T) {
	l := listen(t)
	l.Close()
	if err := new(Proxy).Serve(l); err != nil {
		t.Error(err)
	}
}

func TestEveryRequestIsJudgedAndDialledAnew(t *testing.T) {
	s := newStage(t, func(c wire) {
		for readHead(c) != "" {
			send(c, crlf("HTTP/1.1 204 No Content|Connection: keep-alive||"))
		}
	})
	s.ask(t, get("http://site.test/"))
	s.ask(t, get("http://site.test/"))
	const once = "resolve site.test, dial 203.0.113.1:80"
	if s.history() != once+", "+once {
		t.Errorf("did %q", s.history())
	}
}

func TestDoubtfulRequestsAreRejected(t *testing.T) {
	const put = "PUT http://site.test/ HTTP/1.1|Host: site.test|"
	for request, status := range map[string]int{
		get("/"):                                       400,
		get("ftp://site.test/"):                        400,
		get("http:site.test"):                          400,
		"OPTIONS * HTTP/1.1|Host: site.test||":         400,
		"PRI * HTTP/2.0||SM||":                         400,
		"GET http://site.test/ HTTP/2.0||":             505,
		connect("site.test"):                           400,
		connect("http://site.test:80"):                 400,
		connect("a\x00.site.test:1"):                   400,
		put + "Content-Length: 1|Content-Length: 2||":  400,
		put + "Content-Length: +1||":                   400,
		put + "Transfer-Encoding: gzip||":              501,
		put + "Host : denied.test||":                   400,
		put + "A: b\rHost: denied.test||":              400,
		put + strings.Repeat("A: b|", maxHead/5) + "|": 431,

		put + "A: " + strings.Repeat("b", maxHead/2) + "||": 200,
	} {
		s := newStage(t, mirror)
		response, _ := s.fetch(t, request)
		if wasDialled := strings.Contains(s.history(), "dial"); response.StatusCode != status || wasDialled != (status == 200) {
			t.Errorf("%.80q got %q, and did %q", request, response.Status, s.history())
		}
	}
}

func TestNothingIsLogged(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	newStage(t, answering("HTTP/1.1 200 OK|Content-Length: 9||half")).ask(t, get("http://site.test/"))
	newStage(t, func(c wire) { send(c, "SSH-2.0-first\r\n") }).ask(t, get("http://site.test/"))
	log.SetOutput(os.Stderr)
	if logged.Len() > 0 {
		t.Errorf("logged %q", logged.String())
	}
}

func BenchmarkDownload(b *testing.B) {
	const size = 1 << 30
	head := crlf(fmt.Sprintf("HTTP/1.1 200 OK|Content-Length: %d|Connection: close||", size))
	s := newStage(b, func(c wire) {
		readHead(c)
		send(c, head)
		block := make([]byte, 1<<20)
		for range size / len(block) {
			_, _ = c.conn.Write(block)
		}
	})
	request := get("http://site.test/")
	for _, way := range []struct{ name, address, request, answer string }{
		{"direct", s.server, request, head},
		{"tunnel", s.address, connect("site.test:80") + request, established + head},
		{"plain", s.address, request, head},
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
