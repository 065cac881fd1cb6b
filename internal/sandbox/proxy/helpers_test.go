package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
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

func newStage(t testing.TB, serve func(peer), env ...string) *stage {
	s := &stage{server: startServer(t, serve)}
	s.proxy = &Proxy{
		Judge:   s,
		Getenv:  func(name string) string { return lookup(env, name) },
		Refused: func(t hosts.Target, _ error) { s.note("refused", t) },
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
		return errors.New("denied.test is not listed")
	}
	return nil
}

func (s *stage) Address(_ hosts.Target, addr netip.Addr, isOwn bool) error {
	if isOwn {
		s.note("own", addr)
	}
	if addr.String() == "203.0.113.66" {
		return errors.New("that address is closed")
	}
	return nil
}

func (s *stage) resolve(_ context.Context, name string) ([]netip.Addr, error) {
	s.note("resolve", name)
	known := map[string]string{
		"site.test":   "203.0.113.1",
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
	client.closeWrite()
	return readAll(client)
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func startServer(t testing.TB, serve func(peer)) string {
	l := listen(t)
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(newPeer(conn))
			}()
		}
	}()
	return l.Addr().String()
}

func connectTo(t testing.TB, address string) peer {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return newPeer(conn)
}

func send(to peer, text string) { _, _ = io.WriteString(to.conn, text) }

func readAll(from peer) string {
	text, _ := io.ReadAll(from.in)
	return string(text)
}

func expect(t testing.TB, from peer, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(from.in, got); string(got) != want {
		t.Errorf("read %q, %v; want %q", got[:n], err, want)
	}
}

func echo(c peer) { _, _ = io.Copy(c.conn, c.in) }

// mirror answers with all that it was sent, once the sender has finished.
func mirror(c peer) { send(c, "HTTP/1.1 200 OK\r\n\r\n"+readAll(c)) }

const (
	mirrored    = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
	established = "HTTP/1.1 200 Connection established\r\n\r\n"
)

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
