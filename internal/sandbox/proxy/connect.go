package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/sandbox/resolver"
)

const (
	dialTimeout = 30 * time.Second
	// hurriedDialTimeout applies while there are other addresses to try.
	hurriedDialTimeout = 4 * time.Second
)

// connect judges a request's target and opens a way to it. The scheme is "" for a tunnel.
// If via is not nil, the connection is to that HTTP proxy, which awaits the plain request.
func (p *Proxy) connect(t hosts.Target, scheme string) (server *peer, via *upstream, err error) {
	if p.Judge == nil {
		return nil, nil, &refusal{errors.New("the proxy has no policy")}
	}
	if err := p.Judge.Host(t); err != nil {
		return nil, nil, &refusal{err}
	}
	u, err := p.upstreamFor(t, scheme)
	if err != nil {
		return nil, nil, err
	}
	// Behind a company's proxy, this machine often cannot resolve outside names at all.
	destinations := []hosts.Target{t}
	_, isAddress := t.Addr()
	if u == nil || u.kind == socksByAddress || isAddress {
		destinations, err = p.permittedAddresses(t)
		if err != nil {
			return nil, nil, err
		}
	}
	if u != nil && u.kind == httpProxy && scheme == "http" {
		server, err = p.dialUpstream(u)
		return server, u, err
	}
	server, err = p.dialFirst(destinations, u)
	return server, nil, err
}

// permittedAddresses resolves t once, and returns the addresses that the Judge lets pass.
// Only these are dialled, as a second lookup might give others.
func (p *Proxy) permittedAddresses(t hosts.Target) ([]hosts.Target, error) {
	addrs, err := p.addressesOf(t)
	if err != nil {
		return nil, err
	}
	own, err := OwnAddresses()
	if err != nil {
		return nil, err
	}
	var permitted []hosts.Target
	var firstRefusal error
	for _, addr := range addrs {
		addr = addr.WithZone("").Unmap()
		isOwn := addr.IsLoopback() || slices.Contains(own, addr)
		if err := p.Judge.Address(t, addr, isOwn); err != nil {
			firstRefusal = cmp.Or[error](firstRefusal, &refusal{err})
			continue
		}
		permitted = append(permitted, hosts.At(addr, t.Port))
	}
	if len(permitted) == 0 {
		return nil, cmp.Or(firstRefusal, fmt.Errorf("%s has no address", t.Host))
	}
	return permitted, nil
}

func (p *Proxy) addressesOf(t hosts.Target) ([]netip.Addr, error) {
	if addr, ok := t.Addr(); ok {
		return []netip.Addr{addr}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	if p.resolve != nil && !t.IsThisMachine() {
		return p.resolve(ctx, t.Host)
	}
	return resolver.Addresses(ctx, t.Host)
}

// OwnAddresses returns the addresses of this machine's interfaces.
func OwnAddresses() ([]netip.Addr, error) {
	networks, err := net.InterfaceAddrs()
	if err != nil {
		return nil, fmt.Errorf("listing this machine's addresses: %w", err)
	}
	var own []netip.Addr
	for _, network := range networks {
		if n, ok := network.(*net.IPNet); ok {
			addr, _ := netip.AddrFromSlice(n.IP)
			own = append(own, addr.Unmap())
		}
	}
	return own, nil
}

// dialFirst connects to the first destination that answers, through u if that is not nil.
func (p *Proxy) dialFirst(destinations []hosts.Target, u *upstream) (server *peer, err error) {
	for i, to := range destinations {
		switch {
		case u != nil:
			server, err = p.dialThrough(u, to)
		case i < len(destinations)-1:
			server, err = p.dialDirect(to.String(), hurriedDialTimeout)
		default:
			server, err = p.dialDirect(to.String(), dialTimeout)
		}
		if err == nil {
			break
		}
	}
	return server, err
}

func (p *Proxy) dialThrough(u *upstream, to hosts.Target) (*peer, error) {
	server, err := p.dialUpstream(u)
	if err != nil {
		return nil, err
	}
	if err := u.openTunnel(server, to); err != nil {
		server.Close()
		return nil, fmt.Errorf("%s did not connect to %s: %w", u, to, err)
	}
	return server, nil
}

// dialUpstream does not ask the Judge: the user chose this address, not the command.
func (p *Proxy) dialUpstream(u *upstream) (*peer, error) {
	server, err := p.dialDirect(u.url.Host, dialTimeout)
	if err != nil {
		return nil, fmt.Errorf("reaching %s: %w", u, err)
	}
	return server, nil
}

func (p *Proxy) dialDirect(address string, timeout time.Duration) (*peer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	dial := p.dial
	if dial == nil {
		dial = dialTCP
	}
	conn, err := dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return newPeer(conn), nil
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
