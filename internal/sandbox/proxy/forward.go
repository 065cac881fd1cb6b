package proxy

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// forward passes a request for a URL on to server, and its response back.
// If via is not nil, server is that HTTP proxy.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, t hosts.Target, server *peer, via *upstream) {
	forwarder := &httputil.ReverseProxy{
		Transport:     p.transportOver(server, via),
		FlushInterval: -1, // after every write
		Rewrite:       func(request *httputil.ProxyRequest) { rewrite(request, t) },
		ModifyResponse: func(response *http.Response) error {
			if via != nil && response.StatusCode == http.StatusProxyAuthRequired {
				return fmt.Errorf("%s answered %q", via, response.Status)
			}
			// Without these entries, net/http would make up the headers that the server left out.
			w.Header()["Content-Type"] = nil
			w.Header()["Date"] = nil
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			p.reject(w, t, http.StatusBadGateway, err)
		},
	}
	// The response may begin before the upload ends.
	_ = http.NewResponseController(w).EnableFullDuplex()
	// A client that closes its half still awaits the response, though net/http cancels its context.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	// ReverseProxy panics when a body breaks off. To an HTTP/1.0 client, a plain close would mean success.
	defer func() {
		if aborted := recover(); aborted != nil {
			reset(ctx.Value(clientKey{}).(net.Conn))
		}
	}()
	forwarder.ServeHTTP(w, r.WithContext(ctx))
}

// transportOver returns a transport for one request. It can reach nothing but server, which has been judged.
func (p *Proxy) transportOver(server *peer, via *upstream) *http.Transport {
	transport := &http.Transport{
		DialContext:           func(context.Context, string, string) (net.Conn, error) { return uploader{server}, nil },
		DisableKeepAlives:     true,
		DisableCompression:    true,
		TLSClientConfig:       p.tlsConfig,
		TLSHandshakeTimeout:   headTimeout,
		ExpectContinueTimeout: time.Second,
	}
	if via != nil {
		transport.Proxy = http.ProxyURL(via.url)
	}
	return transport
}

// An uploader hides a failed write, so that the transport goes on to read why
// the server has stopped listening: it may have answered "too large".
type uploader struct{ *peer }

func (u uploader) Write(data []byte) (int, error) {
	_, _ = u.peer.Write(data) // the read fails too, if there is no answer
	return len(data), nil
}

// rewrite makes a request name no host but t, and otherwise leaves it as the client wrote it.
func rewrite(r *httputil.ProxyRequest, t hosts.Target) {
	if t.Port == defaultPorts[r.In.URL.Scheme] {
		t.Port = 0
	}
	r.Out.Host = t.String()
	r.Out.URL.Host = t.String()
	r.Out.Trailer = nil // a server might take a trailer for a header
	limitUpgrade(r.Out)

	// ReverseProxy has cleaned these away, as suits a proxy in front of one's own servers.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.Out.URL.RawPath = escapeLoosely(r.In.URL.RawPath)
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		r.Out.Header[name] = r.In.Header[name]
	}
}

// escapeLoosely escapes what a path should not hold, and leaves the client's own escapes.
// Given a path with a bare "|" in it, net/url would turn its "%2F" into a slash.
func escapeLoosely(rawPath string) string {
	parts := strings.Split(rawPath, "%")
	for i, part := range parts {
		parts[i] = (&url.URL{Path: part}).EscapedPath()
	}
	return strings.Join(parts, "%")
}

// limitUpgrade leaves a request the first protocol that it may switch to, if any.
func limitUpgrade(r *http.Request) {
	offered := strings.Fields(strings.ReplaceAll(r.Header.Get("Upgrade"), ",", " "))
	allowed := slices.DeleteFunc(offered, carriesRequests)
	if hasBody := r.ContentLength != 0; hasBody || len(allowed) == 0 {
		r.Header.Del("Upgrade")
		r.Header.Del("Connection")
		return
	}
	r.Header.Set("Upgrade", allowed[0])
}

// carriesRequests reports whether a protocol could go on to ask for other virtual hosts.
func carriesRequests(protocol string) bool {
	name, _, _ := strings.Cut(strings.ToLower(protocol), "/")
	return slices.Contains([]string{"h2", "h2c", "http", "tls"}, name)
}
