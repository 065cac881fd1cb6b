// Package proxy is the proxy through which a confined command reaches the network.
// It speaks CONNECT and plain HTTP, and asks a Judge about every host and address.
//
// It never looks inside a tunnel. So it controls which server is reached, but not
// which of that server's virtual hosts a tunnel asks for.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

const (
	headTimeout = 30 * time.Second // for a request's head, and for a handshake
	maxHead     = 64 << 10
)

var defaultPorts = map[string]int{"http": 80, "https": 443}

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
	// Failed is told why a request that was not refused was not served, as clients seldom print that.
	// The target is zero if the request names none.
	Failed func(hosts.Target, error)

	// Tests replace these.
	resolve   func(ctx context.Context, name string) ([]netip.Addr, error)
	dial      func(ctx context.Context, address string) (net.Conn, error)
	tlsConfig *tls.Config
}

// A refusal is the Judge's no, as opposed to a failure.
type refusal struct{ error }

// clientKey finds the client's connection in a request's context.
type clientKey struct{}

// Serve serves one request on each connection of l, and returns nil once l is closed.
// Connections that are open then carry on.
//
// It silences the standard logger, through which net/http would write to the command's stderr.
func (p *Proxy) Serve(l net.Listener) error {
	log.SetOutput(io.Discard) // an http.Transport cannot be given a logger of its own
	server := &http.Server{
		Handler:                      http.HandlerFunc(p.handle),
		ReadHeaderTimeout:            headTimeout,
		MaxHeaderBytes:               maxHead,
		DisableGeneralOptionsHandler: true,
		ConnContext: func(ctx context.Context, client net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, client)
		},
	}
	server.SetKeepAlivesEnabled(false)
	if err := server.Serve(l); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	t, err := targetOf(r)
	if err != nil {
		p.reject(w, hosts.Target{}, http.StatusBadRequest, err)
		return
	}
	server, via, err := p.connect(t, r.URL.Scheme)
	if err != nil {
		p.reject(w, t, http.StatusBadGateway, err)
		return
	}
	defer server.Close()
	if r.Method == http.MethodConnect {
		tunnel(w, server)
		return
	}
	p.forward(w, r, t, server, via)
}

// targetOf returns the host in the request's first line. The Host header has no say.
func targetOf(r *http.Request) (hosts.Target, error) {
	if r.Method == http.MethodConnect {
		t, err := hosts.Parse(r.RequestURI, 0)
		if err == nil && t.Port == 0 {
			return t, errors.New("CONNECT needs a port")
		}
		return t, err
	}
	port, isKnown := defaultPorts[r.URL.Scheme]
	if !isKnown {
		return hosts.Target{}, errors.New("this is a proxy: ask it for a whole http:// or https:// URL, or use CONNECT")
	}
	return hosts.Parse(r.URL.Host, port)
}

// reject tells the client why it is not served. A refusal is always a 403.
func (p *Proxy) reject(w http.ResponseWriter, t hosts.Target, status int, why error) {
	if _, isRefusal := errors.AsType[*refusal](why); isRefusal {
		status = http.StatusForbidden
	} else if p.Failed != nil {
		p.Failed(t, why)
	}
	http.Error(w, "shellguard: "+why.Error(), status)
}
