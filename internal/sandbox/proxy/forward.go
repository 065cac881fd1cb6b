package proxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	statusSwitching   = 101
	statusProxyLogin  = 407
	maxChunkSizeLine  = 4 << 10
	firstFinalStatus  = 200
	firstFailedStatus = 300
)

// forward passes one plain request on, and its response back.
// What the client sends after that request reaches the server only once both have switched protocols.
func (p *Proxy) forward(r *request, client, server peer, via *upstream) {
	switched := make(chan bool, 1)
	uploaded := make(chan struct{})
	// The upload runs beside the response, which may be "100 Continue" or an early error.
	go func() {
		defer close(uploaded)
		err := sendRequest(server.conn, r, client.in, via)
		if err != nil {
			server.closeWrite()
		} else if r.upgrade() != "" && <-switched {
			p.relay(server, client)
			return
		}
		_, _ = io.Copy(io.Discard, client.in)
		server.closeWrite()
	}()

	hasSwitched, err := passResponseHead(client.conn, server.in, r, via)
	switched <- hasSwitched
	if err != nil {
		p.answer(client, r.target, "502 Bad Gateway", err)
		client.closeWrite()
	} else {
		p.relay(client, server)
	}
	if !hasSwitched {
		server.conn.Close()
		client.expireSoon()
	}
	<-uploaded
}

// sendRequest sends the head and the body, and not a byte more.
func sendRequest(out io.Writer, r *request, in *bufio.Reader, via *upstream) error {
	if _, err := io.WriteString(out, r.outgoing(via).String()); err != nil {
		return err
	}
	if r.isChunked {
		return sendChunks(out, in)
	}
	_, err := io.CopyN(out, in, r.length)
	return err
}

// sendChunks frames each chunk anew, without extensions or trailers, so no server can read it another way.
func sendChunks(out io.Writer, in *bufio.Reader) error {
	for {
		line, err := readLine(in, maxChunkSizeLine)
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseUint(strings.TrimRight(digits, " \t"), 16, 63)
		if err != nil {
			return err
		}
		if size == 0 {
			break
		}
		if err := sendChunk(out, in, int64(size)); err != nil {
			return err
		}
	}
	if _, err := readFields(in, maxHead); err != nil {
		return err
	}
	_, err := io.WriteString(out, "0\r\n\r\n")
	return err
}

func sendChunk(out io.Writer, in *bufio.Reader, size int64) error {
	if _, err := fmt.Fprintf(out, "%x\r\n", size); err != nil {
		return err
	}
	if _, err := io.CopyN(out, in, size); err != nil {
		return err
	}
	if rest, err := readLine(in, len("\r\n")); err != nil || rest != "" {
		return errors.New("a chunk is longer than it says")
	}
	_, err := io.WriteString(out, "\r\n")
	return err
}

// passResponseHead passes on any interim responses, and then the head of the final one.
func passResponseHead(out io.Writer, in *bufio.Reader, r *request, via *upstream) (hasSwitched bool, err error) {
	for {
		h, code, err := readResponse(in)
		if err != nil {
			return false, fmt.Errorf("reading the response of %s: %w", r.target, err)
		}
		passed := head{h.start, h.without()}
		switch {
		case code == statusProxyLogin && via != nil:
			return false, fmt.Errorf("%s answered %q", via, h.start)
		case code == statusSwitching && r.upgrade() == "":
			return false, fmt.Errorf("%s switched protocols unasked", r.target)
		case code == statusSwitching:
			passed.add("Upgrade", strings.Join(h.list("Upgrade"), ", "))
			passed.add("Connection", "Upgrade")
		case code >= firstFinalStatus:
			passed.add("Connection", "close")
		}
		if _, err := io.WriteString(out, passed.String()); err != nil {
			return false, err
		}
		if code == statusSwitching || code >= firstFinalStatus {
			return code == statusSwitching, nil
		}
	}
}

func readResponse(in *bufio.Reader) (h head, code int, err error) {
	h, err = readHead(in)
	if err != nil {
		return h, 0, err
	}
	code, err = h.status()
	return h, code, err
}
