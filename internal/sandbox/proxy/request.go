package proxy

import (
	"bufio"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

const httpPort = 80

// A request is what a client asks of the proxy.
type request struct {
	head
	method, version string
	target          hosts.Target

	// These are for plain HTTP only.
	path      string
	length    int64 // of the body
	hasLength bool
	isChunked bool
}

func (r *request) isTunnel() bool { return r.method == "CONNECT" }

func readRequest(in *bufio.Reader) (*request, error) {
	h, err := readHead(in)
	if err != nil {
		return nil, err
	}
	words := strings.Split(h.start, " ")
	if len(words) != 3 || !isToken(words[0]) || strings.Contains(h.start, "\t") {
		return nil, errors.New("the first line is not an HTTP request")
	}
	r := &request{head: h, method: words[0], version: words[2]}
	if r.version != "HTTP/1.1" && r.version != "HTTP/1.0" {
		return nil, errors.New("the proxy speaks HTTP/1.0 and HTTP/1.1 only")
	}
	if r.isTunnel() {
		return r, r.readAuthority(words[1])
	}
	if err := r.readURL(words[1]); err != nil {
		return nil, err
	}
	return r, r.readFraming()
}

func (r *request) readAuthority(hostport string) (err error) {
	r.target, err = hosts.Parse(hostport, 0)
	if err == nil && r.target.Port == 0 {
		return errors.New("CONNECT needs a port")
	}
	return err
}

func (r *request) readURL(url string) (err error) {
	scheme, rest, _ := strings.Cut(url, "://")
	if !strings.EqualFold(scheme, "http") {
		return errors.New("this is a proxy: ask it for a whole http:// URL, and use CONNECT for any other scheme")
	}
	authority, _, _ := strings.Cut(rest, "#")
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority, r.path = authority[:end], authority[end:]
	}
	if !strings.HasPrefix(r.path, "/") {
		r.path = "/" + r.path
	}
	// wget leaves the user's name in the URL.
	hostport := authority[strings.LastIndexByte(authority, '@')+1:]
	r.target, err = hosts.Parse(hostport, httpPort)
	return err
}

// readFraming finds where the body ends. If that is in doubt, a server
// could take a part of the body for a second request, which nobody judged.
func (r *request) readFraming() error {
	lengths, codings := r.list("Content-Length"), r.list("Transfer-Encoding")
	switch {
	case len(lengths)+len(codings) > 1:
		return errors.New("a request may have one Content-Length or one Transfer-Encoding")
	case len(codings) == 1:
		if codings[0] != "chunked" || r.version != "HTTP/1.1" {
			return errors.New("the only Transfer-Encoding is chunked, in HTTP/1.1")
		}
		r.isChunked = true
	case len(lengths) == 1:
		length, err := strconv.ParseUint(lengths[0], 10, 63)
		if err != nil {
			return errors.New("the Content-Length is not a number")
		}
		r.length, r.hasLength = int64(length), true
	}
	return nil
}

// upgrade returns the protocols that the client may switch to, or "".
func (r *request) upgrade() string {
	hasBody := r.isChunked || r.length > 0
	if hasBody || !slices.Contains(r.list("Connection"), "upgrade") {
		return ""
	}
	return strings.Join(slices.DeleteFunc(r.list("Upgrade"), carriesRequests), ", ")
}

// carriesRequests reports whether a protocol could go on to ask for other virtual hosts.
func carriesRequests(protocol string) bool {
	name, _, _ := strings.Cut(protocol, "/")
	return slices.Contains([]string{"h2", "h2c", "http", "tls"}, name)
}

// outgoing returns the head to send on: to the server itself, or else to the HTTP proxy via.
// The host and the framing are written anew, from what was judged.
func (r *request) outgoing(via *upstream) *head {
	host := r.target
	if host.Port == httpPort {
		host.Port = 0
	}
	resource := r.path
	if via != nil {
		resource = "http://" + host.String() + r.path
	}
	h := &head{start: r.method + " " + resource + " " + r.version}
	h.add("Host", host.String())
	h.fields = append(h.fields, r.without("host", "content-length", "transfer-encoding", "trailer")...)
	if via != nil {
		via.authorize(h)
	}
	switch {
	case r.isChunked:
		h.add("Transfer-Encoding", "chunked")
	case r.hasLength:
		h.add("Content-Length", strconv.FormatInt(r.length, 10))
	}
	if protocols := r.upgrade(); protocols != "" {
		h.add("Upgrade", protocols)
		h.add("Connection", "Upgrade")
	} else {
		h.add("Connection", "close")
	}
	return h
}
