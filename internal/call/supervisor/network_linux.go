package supervisor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/proxy"
	"github.com/shellguard/shellguard/internal/sandbox/resolver"
	"github.com/shellguard/shellguard/policy"
)

// proxyPort is where a command finds the proxy on 127.0.0.1. Nothing listens
// there: the supervisor diverts the connection. So the port is the same in every
// call, as a build daemon that outlives one needs.
const proxyPort = 1023

// network has the call's servers. Programs with credentials have a proxy of their own, which is stricter.
type network struct {
	plainProxy, credentialsProxy, nameServer lazyServer

	resolverOnce sync.Once
	resolver     *resolver.Resolver
	// hasMuteSocket says that a program has been given a UDP socket that cannot send.
	hasMuteSocket atomic.Bool
	// socketServers has the answers of hasServerAmong.
	socketServers sync.Map
	// replaced has the inodes of the TCP sockets that were put in the place of a caller's own.
	replaced sync.Map
}

// connect answers connect(2). The supervisor makes the connection itself, to the address
// that it has judged: a caller could swap its socket or address, were the call to continue.
func (s *Supervisor) connect(call kernel.Syscall, of requester) {
	size := call.Int(2)
	if size < 2 || size > unix.SizeofSockaddrAny+16 {
		call.Return(unix.EINVAL)
		return
	}
	raw, err := call.Read(call.Args[1], size)
	if err != nil || len(raw) < size {
		call.Return(unix.EACCES)
		return
	}
	address, isInternet := parseAddress(raw)
	switch family := binary.NativeEndian.Uint16(raw); {
	case isInternet && s.beginsLookup(call, address):
		call.Return(s.connectToNameServer(call))
	case isInternet:
		call.Return(s.withSocket(call, func(fd int) error { return judge{s, of.hasCredentials}.connectTo(fd, address) }))
	case family == unix.AF_UNIX:
		s.connectLocally(call, raw[2:], of)
	case mayContinue(call):
		call.Continue()
	case family == unix.AF_UNSPEC:
		call.Return(disconnect(call))
	case family == unix.AF_NETLINK && len(bytes.Trim(raw[2:], "\x00")) == 0: // to the kernel, as it is from the start
		call.Return(nil)
	default:
		call.Return(unix.EAFNOSUPPORT)
	}
}

// mayContinue reports whether Landlock would refuse a TCP or abstract address that the caller swapped in.
func mayContinue(call kernel.Syscall) bool {
	return call.Landlock().Has(kernel.TCP | kernel.AbstractSockets)
}

func parseAddress(raw []byte) (netip.AddrPort, bool) {
	const sizeWithoutScope = 24
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= unix.SizeofSockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:8])), binary.BigEndian.Uint16(raw[2:])), true
	case family == unix.AF_INET6 && len(raw) >= sizeWithoutScope:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:24])), binary.BigEndian.Uint16(raw[2:])), true
	}
	return netip.AddrPort{}, false
}

func (j judge) connectTo(fd int, address netip.AddrPort) error {
	// Programs connect a UDP socket to learn their own address. It still cannot send.
	if kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_STREAM {
		return connect(fd, socketAddress(address))
	}
	target := hosts.At(address.Addr(), int(address.Port()))
	switch {
	case target.IsLoopback() && target.Port == proxyPort:
		return j.proxy().divert(fd, address.Addr().Is6(), j.serveProxy)
	case resolver.IsNameServer(address) && j.opensNetwork():
	case resolver.IsNameServer(address):
		return j.nameServer.divert(fd, address.Addr().Is6(), j.names().Serve)
	case j.admitDirect(target) != nil:
		return unix.EACCES
	}
	return connect(fd, socketAddress(address))
}

// admitDirect asks of an address what the proxy would ask of the name that stands for it.
func (j judge) admitDirect(target hosts.Target) error {
	address, _ := target.Addr()
	isOwn := target.IsLoopback()
	if !isOwn {
		own, err := proxy.OwnAddresses()
		if err != nil {
			return err
		}
		isOwn = slices.Contains(own, address)
		target.Host = j.nameFor(address, target.Port, isOwn)
	}
	if err := j.Host(target); err != nil {
		return err
	}
	return j.Address(target, address, isOwn)
}

// nameFor returns the name, or else the address itself, under which a connection may be made.
// If there is none, it returns the one that the program has most likely used.
func (j judge) nameFor(address netip.Addr, port int, isOwn bool) string {
	names := append(j.names().NamesOf(address.Unmap()), address.String())
	for _, name := range names {
		verdict := min(j.Policy.CheckHost(name, port).Decision, j.Policy.CheckAddress(name, address, port, isOwn).Decision)
		if verdict == policy.Allow {
			return name
		}
	}
	return names[0]
}

func socketAddress(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

// connect blocks, or does not, as the caller's socket is set to.
func connect(fd int, address unix.Sockaddr) error {
	for {
		if err := unix.Connect(fd, address); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (j judge) proxy() *lazyServer {
	if j.hasCredentials {
		return &j.credentialsProxy
	}
	return &j.plainProxy
}

func (j judge) serveProxy(l net.Listener) error {
	failed := func(t hosts.Target, err error) { j.say("the proxy could not reach " + t.String() + ": " + err.Error()) }
	return (&proxy.Proxy{Judge: j, Getenv: j.Config.Getenv, Failed: failed}).Serve(l)
}

// A judge puts the proxy's questions to the policy.
type judge struct {
	*Supervisor
	hasCredentials bool
}

func (j judge) Host(t hosts.Target) error { return j.admit(j.Policy.CheckHost(t.Host, t.Port)) }

func (j judge) Address(t hosts.Target, address netip.Addr, isOwn bool) error {
	if err := j.admit(j.Policy.CheckAddress(t.Host, address, t.Port, isOwn)); err != nil {
		return err
	}
	if isLocal := isOwn || hosts.At(address, t.Port).IsLoopback(); j.hasCredentials && isLocal {
		return j.admit(j.Policy.CheckLocalServer(t.Port, j.isServedFromOutside(t.Port)))
	}
	return nil
}

func (s *Supervisor) cureFor(f policy.Finding) string {
	if grants := s.Policy.GrantsFor([]policy.Finding{f}); f.Decision == policy.Ask && grants != nil {
		return "The user can allow it with: " + grants[0].Line()
	}
	return f.Hint
}

// admit names and logs a host that is not allowed, since no client prints a proxy's refusal.
func (s *Supervisor) admit(verdict policy.Verdict) error {
	if verdict.Decision == policy.Allow {
		return nil
	}
	refusal := verdict.Findings[0]
	if verdict = s.Policy.Enforce(verdict); verdict.Proceeds() {
		if s.say("report_only lets a connection through: " + refusal.Message) {
			s.logOrSay(audit.ViaProxy, verdict)
		}
		return nil
	}
	verdict.Decision = policy.Deny // there is no one to ask
	if s.say("the sandbox refused a connection: " + refusal.Message + ". " + s.cureFor(refusal)) {
		s.logOrSay(audit.ViaProxy, verdict)
	}
	return errors.New(refusal.Message)
}
