package proxy

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// An upstream is the user's own proxy.
type upstream struct {
	kind     upstreamKind
	variable string   // that names it
	url      *url.URL // with a port
}

type upstreamKind int

const (
	httpProxy      upstreamKind = iota
	socksByName                 // socks5h: the proxy resolves names
	socksByAddress              // socks5: we do
)

// String leaves the credentials out, as errors are shown to the command.
func (u *upstream) String() string { return "the proxy in " + u.variable + " (" + u.url.Host + ")" }

// upstreamFor returns the proxy that the user's environment names for a request, or nil.
func (p *Proxy) upstreamFor(t hosts.Target, scheme string) (*upstream, error) {
	if p.Getenv == nil || t.IsThisMachine() {
		return nil, nil
	}
	if isExempt(t, cmp.Or(p.Getenv("no_proxy"), p.Getenv("NO_PROXY"))) {
		return nil, nil
	}
	variables := []string{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}
	isTunnelForHTTP := scheme == "" && t.Port == defaultPorts["http"] // as Node makes
	if scheme == "http" || isTunnelForHTTP {
		variables = []string{"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}
	}
	for _, variable := range variables {
		if value := p.Getenv(variable); value != "" {
			return parseUpstream(variable, value)
		}
	}
	return nil, nil
}

func parseUpstream(variable, value string) (*upstream, error) {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	parsed, err := url.Parse(value)
	// A slash in a password moves the @ out of the authority, and the password into the port.
	if err != nil || parsed.Hostname() == "" || parsed.User == nil && strings.Contains(value, "@") {
		// The parser's error would quote the password.
		return nil, fmt.Errorf("%s is not a proxy's URL, such as http://proxy.example.com:3128", variable)
	}
	u := &upstream{variable: variable, url: parsed}
	port := "1080"
	switch parsed.Scheme {
	case "http":
		u.kind, port = httpProxy, "80"
	case "socks5h":
		u.kind = socksByName
	case "socks5":
		u.kind = socksByAddress
	default:
		const supported = "http://, socks5:// and socks5h://"
		return nil, fmt.Errorf("%s names a %s:// proxy; only %s are supported", variable, parsed.Scheme, supported)
	}
	u.url.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), port))
	return u, nil
}

// isExempt reports whether a NO_PROXY list covers t.
func isExempt(t hosts.Target, list string) bool {
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if exempts(entry, t) {
			return true
		}
	}
	return false
}

// exempts reads an entry as curl does: a name, with or without a dot in front, also covers the names under it.
func exempts(entry string, t hosts.Target) bool {
	if entry == "*" {
		return true
	}
	addr, _ := t.Addr()
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return prefix.Contains(addr)
	}
	if listed, err := netip.ParseAddr(entry); err == nil {
		return listed.Unmap() == addr
	}
	listed, err := hosts.Parse(strings.TrimLeft(entry, "*."), t.Port)
	if err != nil || listed.Port != t.Port {
		return false
	}
	return t.Host == listed.Host || strings.HasSuffix(t.Host, "."+listed.Host)
}
