// Package hosts knows how network hosts are spelled: in a request, in a URL
// and in a policy's list. It states facts and decides nothing.
//
// It does not import net, so a check that uses it starts no slower.
package hosts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits of DNS.
const (
	maxName  = 253
	maxLabel = 63
)

// A Target is a host and a port that something wants to reach.
type Target struct {
	Host string // a name in lower case, or an address without brackets
	Port int    // 0 if it is not known
}

// Parse reads "host", "host:port" or "[ipv6]:port", and gives each host one spelling.
// It refuses whatever a resolver might read differently from a list of names.
func Parse(hostport string, defaultPort int) (Target, error) {
	t, err := parse(hostport, defaultPort)
	if err != nil {
		return Target{}, fmt.Errorf("%+q is not a host: %w", hostport, err)
	}
	return t, nil
}

// At returns the target for an address, spelled as Parse would spell it.
func At(addr netip.Addr, port int) Target {
	return Target{Host: addr.WithZone("").Unmap().String(), Port: port}
}

// Addr returns the address of a host that is one, and false for a name.
func (t Target) Addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(t.Host)
	return addr.Unmap(), err == nil
}

// String returns the target as Parse reads it, without a port that is not known.
func (t Target) String() string {
	host := t.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if t.Port == 0 {
		return host
	}
	return host + ":" + strconv.Itoa(t.Port)
}

// IsLoopback reports whether the host is localhost, a name under it, or a loopback address.
// 0.0.0.0 and :: count too, as the kernel connects them to loopback.
func (t Target) IsLoopback() bool {
	if addr, ok := t.Addr(); ok {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return t.Host == "localhost" || strings.HasSuffix(t.Host, ".localhost")
}

// IsOwnName reports whether the host is what hostname(1) prints, or a name that /etc/hosts leads to
// loopback, such as myapp.local. It is false of what [Target.IsLoopback] knows.
func (t Target) IsOwnName() bool {
	if _, isAddress := t.Addr(); isAddress || t.IsLoopback() {
		return false
	}
	if own, err := os.Hostname(); err == nil && strings.EqualFold(t.Host, own) {
		return true
	}
	addresses, _ := File.LookupNetIP(context.Background(), "ip", t.Host) // it fails if there are none
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !a.IsLoopback() })
}

// File reads /etc/hosts, and can reach no name server.
var File = &net.Resolver{
	PreferGo: true,
	Dial:     func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported },
}

// IsThisMachine reports whether the host is a loopback one, or this machine's own name.
func (t Target) IsThisMachine() bool { return t.IsLoopback() || t.IsOwnName() }

func parse(hostport string, defaultPort int) (Target, error) {
	host, port, err := cutPort(hostport, defaultPort)
	if err != nil {
		return Target{}, err
	}
	if strings.HasPrefix(host, "[") {
		return parseIPv6(host, port)
	}
	name, err := parseName(host)
	return Target{Host: name, Port: port}, err
}

func cutPort(hostport string, defaultPort int) (host string, port int, err error) {
	colon := strings.LastIndexByte(hostport, ':')
	if colon < 0 || strings.HasSuffix(hostport, "]") {
		return hostport, defaultPort, nil
	}
	host = hostport[:colon]
	if strings.Contains(host, ":") && !strings.HasPrefix(host, "[") {
		return "", 0, errors.New("an IPv6 address goes in brackets, as in [2001:db8::1]:443")
	}
	number, err := strconv.ParseUint(hostport[colon+1:], 10, 16)
	if err != nil || number == 0 {
		return "", 0, errors.New("a port is a number from 1 to 65535")
	}
	return host, int(number), nil
}

func parseIPv6(bracketed string, port int) (Target, error) {
	text, isClosed := strings.CutSuffix(bracketed[1:], "]")
	addr, err := netip.ParseAddr(text)
	switch {
	case !isClosed, err != nil, !addr.Is6():
		return Target{}, errors.New("brackets hold an IPv6 address, as in [2001:db8::1]:443")
	case addr.Zone() != "":
		return Target{}, errors.New("an address may not name a zone with %")
	}
	return At(addr, port), nil
}

// parseName reads a name or an IPv4 address.
func parseName(text string) (string, error) {
	// The alphabet comes first, as ToLower turns the Kelvin sign into a plain k.
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			return "", errors.New("write a name that is not ASCII in Punycode (xn--...)")
		case !isNameByte(c):
			return "", fmt.Errorf("a name cannot hold %q", c)
		}
	}
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	if len(name) > maxName {
		return "", fmt.Errorf("a name has at most %d characters", maxName)
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel {
			return "", fmt.Errorf("each part of a name has 1 to %d characters", maxLabel)
		}
	}
	if endsInNumber(name) {
		if _, err := netip.ParseAddr(name); err != nil {
			return "", errors.New("write an address as four decimal numbers, as in 192.0.2.1")
		}
	}
	return name, nil
}

// endsInNumber reports whether a resolver may take a name for an address: 127.1, 2130706433, 0x7f000001.
func endsInNumber(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if digits, isHex := strings.CutPrefix(last, "0x"); isHex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}

// isNameByte admits the underscore, which DNS carries and containers' names use.
func isNameByte(c byte) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	isDigit := '0' <= c && c <= '9'
	return isLetter || isDigit || strings.IndexByte("-._", c) >= 0
}
