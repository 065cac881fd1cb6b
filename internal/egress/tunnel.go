package egress

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/shellguard/shellguard/internal/hosts"
)

const maxReason = 4 << 10

// Tunnel connects in and out to t through the proxy at proxyAddress, as ssh's ProxyCommand must.
// It returns when the server has finished sending, even if a read of in is still waiting.
// If the proxy refuses, the error gives its reason.
func Tunnel(proxyAddress string, t hosts.Target, in io.Reader, out io.Writer) error {
	// A line break in the host would add headers.
	t, err := hosts.Parse(t.String(), 0)
	if err != nil {
		return err
	}
	conn, err := net.DialTimeout("tcp", proxyAddress, dialTimeout)
	if err != nil {
		return fmt.Errorf("reaching the proxy: %w", err)
	}
	defer conn.Close()
	proxy := newPeer(conn)
	answer, isOpen, err := askForTunnel(proxy, connectHead(t))
	if err != nil {
		return fmt.Errorf("asking the proxy for %s: %w", t, err)
	}
	if !isOpen {
		return fmt.Errorf("no tunnel to %s: %s", t, cmp.Or(readReason(proxy), answer.start))
	}
	go func() {
		_, _ = io.Copy(conn, in)
		proxy.closeWrite()
	}()
	_, err = io.Copy(out, proxy.in)
	return err
}

func connectHead(t hosts.Target) *head {
	h := &head{start: "CONNECT " + t.String() + " HTTP/1.1"}
	h.add("Host", t.String())
	return h
}

func askForTunnel(proxy peer, connect *head) (answer head, isOpen bool, err error) {
	if _, err := io.WriteString(proxy.conn, connect.String()); err != nil {
		return head{}, false, err
	}
	answer, code, err := readResponse(proxy.in)
	return answer, firstFinalStatus <= code && code < firstFailedStatus, err
}

// readReason returns the body of a refusal.
func readReason(proxy peer) string {
	proxy.expireSoon()
	body, _ := io.ReadAll(io.LimitReader(proxy.in, maxReason))
	return strings.TrimPrefix(strings.TrimSpace(string(body)), "shellguard: ")
}
