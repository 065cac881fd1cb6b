package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// A stage is a proxy whose every connection ends at one server that the test started.
// It refuses denied.test and 203.0.113.66, and nothing answers at 203.0.113.9.
type stage struct {
	proxy   *Proxy
	address string
	server  string

	mu     sync.Mutex
	events []string
}

func newStage(t testing.TB, serve func(wire), env ...string) *stage {
	s := &stage{server: startServer(t, serve)}
	s.proxy = &Proxy{
		Judge:   s,
		Getenv:  func(name string) string { return lookup(env, name) },
		Failed:  func(t hosts.Target, _ error) { s.note("failed", t) },
		resolve: s.resolve,
		dial:    s.dial,
	}
	l := listen(t)
	s.address = l.Addr().String()
	go func() { _ = s.proxy.Serve(l) }()
	return s
}

func (s *stage) Host(t hosts.Target) error {
	if t.Host == "denied.test" {
		s.note("refused", t)
		return errors.New("denied.test is not listed")
	}
	return nil
}

func (s *stage) Address(_ hosts.Target, addr netip.Addr, isOwn bool) error {
	if isOwn {
		s.note("own", addr)
	}
	if addr.String() == "203.0.113.66" {
		s.note("refused", addr)
		return errors.New("that address is closed")
	}
	return nil
}

func (s *stage) resolve(_ context.Context, name string) ([]netip.Addr, error) {
	s.note("resolve", name)
	known := map[string]string{
		"site.test":   "203.0.113.1",
		"example.com": "203.0.113.1",
		"closed.test": "::ffff:203.0.113.66",
		"mixed.test":  "203.0.113.66 203.0.113.9 203.0.113.1 203.0.113.2",
		"down.test":   "203.0.113.9",
	}
	var addrs []netip.Addr
	for text := range strings.FieldsSeq(known[name]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (s *stage) dial(ctx context.Context, address string) (net.Conn, error) {
	s.note("dial", address)
	if strings.HasPrefix(address, "203.0.113.9:") {
		return nil, errors.New("no route")
	}
	return dialTCP(ctx, s.server)
}

func (s *stage) note(verb string, subject any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, strings.TrimSpace(fmt.Sprint(verb, " ", subject)))
}

func (s *stage) history() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.events, ", ")
}

// ask sends text to the proxy, closes its half, and returns all that comes back.
func (s *stage) ask(t testing.TB, text string) string {
	client := connectTo(t, s.address)
	send(client, text)
	_ = client.conn.CloseWrite()
	return readAll(client)
}

// fetch sends a request to the proxy, and returns the response with its body.
func (s *stage) fetch(t testing.TB, request string) (*http.Response, string) {
	t.Helper()
	response := readResponse(t, bufio.NewReader(strings.NewReader(s.ask(t, crlf(request)))))
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Errorf("%q: %v", request, err)
	}
	return response, string(body)
}

func readResponse(t testing.TB, in *bufio.Reader) *http.Response {
	t.Helper()
	response, err := http.ReadResponse(in, nil)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// A wire is the test's end of a connection.
type wire struct {
	conn *net.TCPConn
	in   *bufio.Reader
}

func newWire(conn net.Conn) wire { return wire{conn.(*net.TCPConn), bufio.NewReader(conn)} }

func readHead(from wire) (head string) {
	for !strings.HasSuffix(head, "\r\n\r\n") {
		line, err := from.in.ReadString('\n')
		if err != nil {
			break
		}
		head += line
	}
	return head
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func startServer(t testing.TB, serve func(wire)) string {
	l := listen(t)
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(newWire(conn))
			}()
		}
	}()
	return l.Addr().String()
}

func connectTo(t testing.TB, address string) wire {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return newWire(conn)
}

func send(to wire, text string) { _, _ = io.WriteString(to.conn, text) }

func readAll(from wire) string {
	text, _ := io.ReadAll(from.in)
	return string(text)
}

func expect(t testing.TB, from wire, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(from.in, got); string(got) != want {
		t.Errorf("read %q, %v; want %q", got[:n], err, want)
	}
}

func echo(c wire) { _, _ = io.Copy(c.conn, c.in) }

// mirror answers a request with the bytes that it was sent.
func mirror(c wire) {
	var sent strings.Builder
	if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(c.in, &sent))); err == nil {
		_, _ = io.Copy(io.Discard, request.Body)
		send(c, crlf("HTTP/1.1 200 OK||")+sent.String())
	}
}

// answering returns a server that answers every request with text.
func answering(text string) func(wire) {
	return func(c wire) {
		readHead(c)
		send(c, crlf(text))
	}
}

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

func get(url string) string { return crlf("GET " + url + " HTTP/1.1|Host: other.test||") }

func connect(hostport string) string { return "CONNECT " + hostport + " HTTP/1.1\r\n\r\n" }

// crlf turns each | into a line's end.
func crlf(text string) string { return strings.ReplaceAll(text, "|", "\r\n") }

func lookup(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
