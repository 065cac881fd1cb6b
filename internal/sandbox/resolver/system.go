package resolver

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// This file asks the system.

// Addresses looks a name up. One of this machine's own is sent to no name server.
func Addresses(ctx context.Context, name string) ([]netip.Addr, error) {
	target := hosts.Target{Host: name}
	if target.IsOwnName() {
		if addresses, err := hosts.File.LookupNetIP(ctx, "ip", name); err == nil {
			return addresses, nil
		}
	}
	if target.IsThisMachine() {
		return loopback(), nil
	}
	if strings.Contains(name, ".") { // as it stands first, and only then under the search domains
		if addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name+"."); !isNotFound(err) {
			return addresses, err
		}
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

func loopback() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

func isNotFound(err error) bool {
	failure, ok := errors.AsType[*net.DNSError](err)
	return ok && failure.IsNotFound
}

func namesInHostsFile(address netip.Addr) (names []string) {
	written, _ := hosts.File.LookupAddr(context.Background(), address.String()) // it fails if there are none
	for _, name := range written {
		if target, err := hosts.Parse(name, 0); err == nil {
			names = append(names, target.Host)
		}
	}
	return names
}

// settings are what resolv.conf tells every program.
type settings struct {
	servers []netip.Addr
	// search has the domains that a program adds to a name, each with a dot in front.
	search []string
}

// systemSettings reads the file each time, since a VPN may change it under a daemon.
func systemSettings() settings {
	text, _ := os.ReadFile("/etc/resolv.conf") // programs do without it too
	return parseSettings(string(text))
}

func parseSettings(text string) (s settings) {
	for line := range strings.Lines(strings.ToLower(text)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "nameserver":
			if address, err := netip.ParseAddr(words[1]); err == nil {
				s.servers = append(s.servers, address.WithZone("").Unmap())
			}
		case words[0] == "search", words[0] == "domain":
			for _, domain := range words[1:] {
				s.search = append(s.search, "."+strings.Trim(domain, "."))
			}
		}
	}
	return s
}

// IsNameServer reports whether programs turn to an address for their look-ups.
// With no other, they try this machine.
func IsNameServer(address netip.AddrPort) bool {
	const dnsPort = 53
	host := address.Addr().Unmap()
	return address.Port() == dnsPort && (host.IsLoopback() || slices.Contains(systemSettings().servers, host))
}
