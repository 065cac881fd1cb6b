package proxy

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
)

// A peer is a connection that never mistakes a reset for the end of the data.
//
// It also keeps io.Copy from splicing. Each splice holds a pipe of 1 MiB, and
// beyond 64 MiB Linux shrinks the new pipes of all the user's programs.
type peer struct {
	net.Conn
	in       io.Reader // Conn, or a buffer that has read ahead from it
	writing  sync.Mutex
	isBroken atomic.Bool
}

func newPeer(conn net.Conn) *peer { return &peer{Conn: conn, in: conn} }

func (p *peer) Read(data []byte) (int, error) {
	n, err := p.in.Read(data)
	if errors.Is(err, io.EOF) {
		// The kernel reports a reset only once. If a write was told, a read sees an ordinary end.
		p.writing.Lock()
		defer p.writing.Unlock()
		if p.isBroken.Load() {
			return n, syscall.ECONNRESET
		}
	} else if err != nil {
		p.isBroken.Store(true)
	}
	return n, err
}

func (p *peer) Write(data []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	n, err := p.Conn.Write(data)
	if errors.Is(err, syscall.ECONNRESET) {
		p.isBroken.Store(true)
	}
	return n, err
}

// CloseWrite tells the other end that nothing more will come.
func (p *peer) CloseWrite() error {
	if tcp, ok := p.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return p.Close()
}

// reset closes a connection so that the other end gets an error.
func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	conn.Close()
}
