// Package proxy is the proxy through which a confined command reaches the network.
// It speaks CONNECT and plain HTTP, and asks a Judge about every host and address.
//
// It never looks inside a tunnel. So it controls which server is reached, but not
// which of that server's virtual hosts a tunnel asks for.
//
// It imports neither net/http nor crypto/tls, which would slow the start of every check.
package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

const (
	headTimeout = 30 * time.Second // for a request's head, and for a handshake with another proxy
	lingerTime  = time.Second
	acceptPause = 50 * time.Millisecond
)

// A Judge decides what may be reached. Any error refuses, and its text tells the client why.
// Its methods are called from many goroutines at once.
type Judge interface {
	// Host is asked first, before any lookup, as a lookup alone can carry data out.
	Host(t hosts.Target) error
	// Address is asked about each address of t, also when t is itself an address.
	// It is not asked about a name that the user's upstream proxy resolves.
	// isOwn says that addr belongs to one of this machine's interfaces.
	Address(t hosts.Target, addr netip.Addr, isOwn bool) error
}

// A Proxy serves the connections of confined commands. Without a Judge it refuses them all.
// Its functions may be nil, and are called from many goroutines at once.
type Proxy struct {
	Judge Judge
	// Getenv reads the user's own environment, which may name an upstream proxy.
	Getenv func(name string) string
	// Refused is told of each refusal, with the Judge's own error, before the client is.
	Refused func(hosts.Target, error)
	// Failed is told why any other request was not served, as clients seldom print that.
	// The target is zero if the request could not be read.
	Failed func(hosts.Target, error)

	// Tests replace these.
	resolve   func(ctx context.Context, name string) ([]netip.Addr, error)
	dial      func(ctx context.Context, address string) (net.Conn, error)
	headLimit time.Duration

	splices atomic.Int32 // how many are under way
}

// A refusal is the Judge's no, as opposed to a failure.
type refusal struct{ error }

// Serve serves each connection of l, and returns nil once l is closed.
// Connections that are open then carry on.
func (p *Proxy) Serve(l net.Listener) error {
	for {
		client, err := l.Accept()
		switch {
		case err == nil:
			go p.ServeConn(client)
		case errors.Is(err, net.ErrClosed):
			return nil
		case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
			time.Sleep(acceptPause) // until another connection ends
		default:
			return err
		}
	}
}

// ServeConn serves one request, and closes the connection.
func (p *Proxy) ServeConn(conn net.Conn) {
	defer conn.Close()
	client := newPeer(conn)
	r, err := p.awaitRequest(client)
	if errors.Is(err, io.EOF) {
		return // a connection that was opened ahead and never used
	}
	if err != nil {
		p.reject(client, hosts.Target{}, "400 Bad Request", err)
		return
	}
	server, via, err := p.connect(r)
	if err != nil {
		p.reject(client, r.target, "502 Bad Gateway", err)
		return
	}
	defer server.conn.Close()
	if !r.isTunnel() {
		p.forward(r, client, server, via)
		return
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		p.join(client, server)
	}
}

func (p *Proxy) awaitRequest(client peer) (*request, error) {
	limit := headTimeout
	if p.headLimit != 0 {
		limit = p.headLimit
	}
	_ = client.conn.SetReadDeadline(time.Now().Add(limit))
	defer client.clearDeadline()
	if _, err := client.in.Peek(1); err != nil {
		return nil, io.EOF
	}
	return readRequest(client.in)
}

// reject answers with an error, and lets the client read it.
func (p *Proxy) reject(client peer, t hosts.Target, status string, why error) {
	p.answer(client, t, status, why)
	// Closing with input unread resets the connection, which can destroy the answer.
	client.closeWrite()
	client.expireSoon()
	_, _ = io.Copy(io.Discard, client.in)
}

// answer reports an error and sends it to the client. A refusal is always a 403.
func (p *Proxy) answer(client peer, t hosts.Target, status string, why error) {
	tell := p.Failed
	if refused, ok := errors.AsType[*refusal](why); ok {
		tell, status, why = p.Refused, "403 Forbidden", refused.error
	}
	if tell != nil {
		tell(t, why)
	}
	body := "shellguard: " + why.Error() + "\n"
	h := head{start: "HTTP/1.1 " + status}
	h.add("Content-Type", "text/plain; charset=utf-8")
	h.add("Content-Length", fmt.Sprint(len(body)))
	h.add("Connection", "close")
	_, _ = io.WriteString(client.conn, h.String()+body)
}

// A peer is a connection, with the bytes that were read ahead from it.
type peer struct {
	conn net.Conn
	in   *bufio.Reader
}

func newPeer(conn net.Conn) peer { return peer{conn, bufio.NewReader(conn)} }

func (p peer) clearDeadline() { _ = p.conn.SetDeadline(time.Time{}) }

func (p peer) expireSoon() { _ = p.conn.SetDeadline(time.Now().Add(lingerTime)) }

// closeWrite tells the other end that nothing more will come.
func (p peer) closeWrite() {
	if half, ok := p.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
		return
	}
	p.conn.Close()
}
