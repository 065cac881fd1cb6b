package supervisor

import (
	"net"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// A lazyServer is one of the supervisor's own, and starts when it is first needed.
type lazyServer struct {
	startOnce sync.Once
	port      uint16
	failure   error
	// expected has the local ports of the connections that the supervisor has
	// diverted. It serves no others, such as another user's.
	expected sync.Map
}

// divert connects a caller's socket to the server.
func (l *lazyServer) divert(fd int, isIPv6 bool, serve func(net.Listener) error) error {
	l.startOnce.Do(func() { l.start(serve) })
	if l.failure != nil {
		return l.failure
	}
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if isIPv6 { // as Java's sockets are, even for 127.0.0.1
		loopback = netip.AddrFrom16(loopback.As16())
	}
	// The port must be known before the server can meet it. A socket that has one already refuses this.
	_ = unix.Bind(fd, socketAddress(netip.AddrPortFrom(loopback, 0)))
	switch local, _ := unix.Getsockname(fd); local := local.(type) {
	case *unix.SockaddrInet4:
		l.expected.Store(local.Port, true)
	case *unix.SockaddrInet6:
		l.expected.Store(local.Port, true)
	}
	return connect(fd, socketAddress(netip.AddrPortFrom(loopback, l.port)))
}

func (l *lazyServer) start(serve func(net.Listener) error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		l.failure = err
		return
	}
	l.port = uint16(listener.Addr().(*net.TCPAddr).Port)
	go serve(ownConnections{listener, &l.expected}) //nolint:errcheck // the listener is never closed
}

// ownConnections accepts only what the supervisor has diverted.
type ownConnections struct {
	net.Listener
	expected *sync.Map
}

func (l ownConnections) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		peer := conn.RemoteAddr().(*net.TCPAddr)
		if _, ok := l.expected.LoadAndDelete(peer.Port); ok && peer.IP.Equal(net.IPv4(127, 0, 0, 1)) {
			return conn, nil
		}
		_ = conn.Close() // nothing was sent
	}
}
