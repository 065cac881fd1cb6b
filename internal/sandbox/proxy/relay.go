package proxy

import (
	"errors"
	"io"
)

// Each splice holds a pipe of 1 MiB. Linux gives a user 64 MiB of pipes, and beyond that
// shrinks the new pipes of all their programs. So only a few long streams are spliced.
const (
	spliceAfter = 256 << 10
	maxSplices  = 16
	copySize    = 32 << 10
)

// join relays both ways until both have ended.
func (p *Proxy) join(client, server peer) {
	uploaded := make(chan struct{})
	go func() {
		defer close(uploaded)
		p.relay(server, client)
	}()
	p.relay(client, server)
	<-uploaded
}

// relay copies one direction, and passes its end on. The other direction stays open.
func (p *Proxy) relay(to, from peer) {
	err := p.stream(to, from)
	to.closeWrite()
	if err != nil {
		// One side is gone. What it had already sent may still be on its way through.
		to.expireSoon()
		from.expireSoon()
	}
}

func (p *Proxy) stream(to, from peer) error {
	if _, err := io.CopyN(to.conn, from.in, int64(from.in.Buffered())); err != nil {
		return err
	}
	buffer := make([]byte, copySize)
	for copied := 0; ; {
		if copied >= spliceAfter && p.reserveSplice() {
			break
		}
		n, readErr := from.conn.Read(buffer)
		if n > 0 {
			if _, err := to.conn.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
		copied += n
	}
	defer p.splices.Add(-1)
	// Between two TCP connections on Linux, this is splice(2).
	_, err := io.Copy(to.conn, from.conn)
	return err
}

func (p *Proxy) reserveSplice() bool {
	n := p.splices.Load()
	return n < maxSplices && p.splices.CompareAndSwap(n, n+1)
}
