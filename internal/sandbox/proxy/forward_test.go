package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPlainRequestsAreRewritten(t *testing.T) {
	const (
		put     = "PUT http://site.test/ HTTP/1.1|Host: a|"
		chunked = "PUT / HTTP/1.1|Host: site.test|Transfer-Encoding: chunked|Connection: close||2|hi|0||"
		upgrade = "GET http://site.test/ HTTP/1.1|Host: a|Connection: Upgrade|Upgrade: "
	)
	for _, c := range []struct{ request, want string }{
		{
			"GET http://u:p@Site.test.:80?q;r=%zz HTTP/1.0|Host: denied.test|A: b||",
			"GET /?q;r=%zz HTTP/1.1|Host: site.test|A: b|Connection: close||",
		},
		{
			"GET http://site.test:81//a/../b%2fc HTTP/1.1|Host: a|Proxy-Authorization: x|Connection: a|A: b|TE: c||",
			"GET //a/../b%2fc HTTP/1.1|Host: site.test:81|Connection: close||",
		},
		{"GET http://site.test/a%2Fb/c^d HTTP/1.1|Host: a||", "GET /a%2Fb/c%5Ed HTTP/1.1|Host: site.test|Connection: close||"},
		{
			"GET http://site.test/ HTTP/1.1|Host: a|X-Forwarded-For: mine||",
			"GET / HTTP/1.1|Host: site.test|X-Forwarded-For: mine|Connection: close||",
		},
		{
			put + "Connection: content-length|Content-Length: 02||hi",
			"PUT / HTTP/1.1|Host: site.test|Content-Length: 2|Connection: close||hi",
		},
		{put + "Transfer-Encoding: Chunked|Trailer: A||02;x|hi|0|A: b||", chunked},
		{put + "Content-Length: 1|Transfer-Encoding: chunked||2|hi|0||", chunked},
		{put + "Connection: Upgrade|Upgrade: websocket|Transfer-Encoding: chunked||2|hi|0||", chunked},
		{upgrade + "H2C||", "GET / HTTP/1.1|Host: site.test|Connection: close||"},
		{upgrade + "h2c, websocket||", "GET / HTTP/1.1|Host: site.test|Connection: Upgrade|Upgrade: websocket||"},
	} {
		// The second request must never arrive.
		if _, got := newStage(t, mirror).fetch(t, c.request+get("http://denied.test/")); got != crlf(c.want) {
			t.Errorf("%q\n got %q\nwant %q", c.request, got, crlf(c.want))
		}
	}
}

func TestResponsesGainNothingAndHaveOneFraming(t *testing.T) {
	for answer, want := range map[string]string{
		"Content-Length: 9|Transfer-Encoding: chunked||2|hi|0||": "Connection: close|Transfer-Encoding: chunked||2|hi|0||",
		"Content-Length: 6|Keep-Alive: 5||<html>":                "Content-Length: 6|Connection: close||<html>",
		"Content-Encoding: gzip|Content-Length: 2||hi":           "Content-Encoding: gzip|Content-Length: 2|Connection: close||hi",
	} {
		const ok = "HTTP/1.1 200 OK|"
		if got := newStage(t, answering(ok+answer)).ask(t, get("http://site.test/")); got != crlf(ok+want) {
			t.Errorf("%q came as %q", answer, got)
		}
	}
}

func TestHTTPSURLsAreJudgedAndFetched(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, r.URL)
	}))
	defer origin.Close()
	for _, c := range []struct {
		host, says, history string
		status              int
	}{
		{"example.com", "example.com/a", "resolve example.com, dial 203.0.113.1:443", 200},
		{"denied.test", "is not listed", "refused denied.test:443", 403},
		{"closed.test", "is closed", "resolve closed.test, refused 203.0.113.66", 403},
		{"site.test", "certificate", "resolve site.test, dial 203.0.113.1:443, failed site.test:443", 502},
	} {
		s := newStage(t, nil)
		s.server = origin.Listener.Addr().String()
		s.proxy.tlsConfig = origin.Client().Transport.(*http.Transport).TLSClientConfig
		response, body := s.fetch(t, get("https://"+c.host+"/a"))
		if response.StatusCode != c.status || !strings.Contains(body, c.says) || s.history() != c.history {
			t.Errorf("%s got %q, %q, and did %q", c.host, response.Status, body, s.history())
		}
	}
}

func TestBodiesAreStreamed(t *testing.T) {
	s := newStage(t, func(c wire) {
		request, _ := http.ReadRequest(c.in)
		send(c, crlf("HTTP/1.1 100 Continue||"))
		body := bufio.NewReader(request.Body)
		_, _ = body.Peek(1)
		send(c, crlf("HTTP/1.1 200 OK|Content-Length: 6||"))
		_, _ = io.Copy(c.conn, body)
	})
	client := connectTo(t, s.address)
	send(client, crlf("PUT http://site.test/ HTTP/1.1|Host: a|Expect: 100-continue|Transfer-Encoding: chunked||"))
	response := readResponse(t, client.in)
	send(client, crlf("3|one|"))
	for response.StatusCode == http.StatusContinue {
		response = readResponse(t, client.in)
	}
	expect(t, client, "one")
	send(client, crlf("3|two|"))
	expect(t, client, "two")
}

func TestAnEarlyAnswerToAnUploadArrives(t *testing.T) {
	s := newStage(t, func(c wire) {
		readHead(c)
		send(c, crlf("HTTP/1.1 413 Too Large|Content-Length: 0||"))
		c.conn.Close()
	})
	for range 10 {
		client := connectTo(t, s.address)
		go send(client, crlf("PUT http://site.test/ HTTP/1.1|Host: a|Content-Length: 8000000||")+strings.Repeat("x", 8000000))
		if response := readResponse(t, client.in); response.StatusCode != http.StatusRequestEntityTooLarge {
			t.Fatal(response.Status)
		}
	}
}

func TestUpgrade(t *testing.T) {
	for _, c := range []struct {
		asked, granted string
		status         int
	}{
		{"websocket", "websocket", 101},
		{"", "websocket", 502},
		{"", "", 502},
		{"h2c", "h2c", 502},
		{"websocket, h2c", "h2c", 502},
	} {
		s := newStage(t, func(server wire) {
			answering("HTTP/1.1 101 OK|Connection: Upgrade|Upgrade: " + c.granted + "||")(server)
			send(server, readAll(server))
		})
		client := connectTo(t, s.address)
		send(client, crlf("GET http://site.test/ HTTP/1.1|Host: a|Connection: Upgrade|Upgrade: "+c.asked+"||"))
		if response := readResponse(t, client.in); response.StatusCode != c.status {
			t.Errorf("asked for %q and granted %q: %s", c.asked, c.granted, response.Status)
		}
		if c.status == http.StatusSwitchingProtocols {
			send(client, "more")
			_ = client.conn.CloseWrite()
			expect(t, client, "more")
		}
	}
}
