package proxy

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// openTunnel asks the proxy, which server is connected to, for a tunnel to t.
func (u *upstream) openTunnel(server *peer, t hosts.Target) error {
	_ = server.SetDeadline(time.Now().Add(headTimeout))
	defer func() { _ = server.SetDeadline(time.Time{}) }()
	if u.kind == httpProxy {
		return u.httpHandshake(server, t)
	}
	return u.socksHandshake(server, t)
}

func (u *upstream) httpHandshake(server *peer, t hosts.Target) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Host: t.String()},
		Header: http.Header{"User-Agent": nil},
	}
	if user := u.url.User; user != nil {
		password, _ := user.Password()
		login := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := request.Write(server); err != nil {
		return err
	}
	in := bufio.NewReader(server.in)
	server.in = in // it may read the tunnel's first bytes along with the answer
	answer, err := http.ReadResponse(in, request)
	if err != nil {
		return err
	}
	if isSuccess := answer.StatusCode/100 == 2; !isSuccess {
		return fmt.Errorf("it answered %q", answer.Status)
	}
	return nil
}

func (u *upstream) socksHandshake(server *peer, t hosts.Target) error {
	var login *socks.Auth
	if user := u.url.User; user != nil {
		password, _ := user.Password()
		login = &socks.Auth{User: user.Username(), Password: password}
	}
	dialer, err := socks.SOCKS5("tcp", u.url.Host, login, dialled{server})
	if err != nil {
		return err
	}
	_, err = dialer.Dial("tcp", t.String())
	return err
}

// dialled is a dialer whose connection is already open.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
