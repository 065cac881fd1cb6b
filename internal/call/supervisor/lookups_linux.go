package supervisor

import (
	"net"
	"net/netip"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/resolver"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// This file leads a program's look-ups to the call's resolver, and explains why no other UDP passes.

// names returns the call's resolver.
func (s *Supervisor) names() *resolver.Resolver {
	s.resolverOnce.Do(func() {
		s.resolver = &resolver.Resolver{
			Admits:  func(name string) bool { return s.Policy.Enforce(s.Policy.CheckLookup(name)).Proceeds() },
			Refused: func(name string) { _ = s.admit(s.Policy.CheckLookup(name)) },
		}
	})
	return s.resolver
}

// beginsLookup reports whether a connect begins a look-up over UDP. Resolvers never block on their
// socket. A program that does is more likely to want its own address, which only a real socket tells.
func (s *Supervisor) beginsLookup(call kernel.Syscall, address netip.AddrPort) bool {
	return resolver.IsNameServer(address) && !s.opensNetwork() && isUDP(call) && descriptorFlags(call)&unix.O_NONBLOCK != 0
}

func isUDP(call kernel.Syscall) bool {
	protocol, _, _ := describeSocket(call) // what is no socket has none
	return strings.HasPrefix(protocol, "UDP")
}

// tcpOptions has the programs that crash on a reply without a sender, and what makes each use TCP.
var tcpOptions = map[string]string{"dig": "+tcp", "host": "-T", "nslookup": "-vc"}

func (s *Supervisor) connectToNameServer(call kernel.Syscall) error {
	program := path.Base(call.Link("exe"))
	if option, needsTCP := tcpOptions[program]; needsTCP {
		s.say("the sandbox answers " + program + " only over TCP; run " + program + " " + option)
		return unix.EACCES
	}
	return s.lendNameServer(call)
}

// lendNameServer puts a line to the resolver in the place of a caller's UDP socket.
// It keeps messages apart as UDP does, and ignores the address that one is sent to.
func (s *Supervisor) lendNameServer(call kernel.Syscall) error {
	flags := descriptorFlags(call)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags&unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	theirs, ours := pair[0], os.NewFile(uintptr(pair[1]), "resolver")
	defer unix.Close(theirs)
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	go s.names().ServePackets(conn)
	return call.ReplaceDescriptor(call.Int(0), theirs, flags&unix.O_CLOEXEC != 0)
}

// sendTo answers sendto(2). The call always continues, since a UDP socket that is left in place cannot send.
func (s *Supervisor) sendTo(call kernel.Syscall) {
	defer call.Continue()
	raw, err := call.Read(call.Args[4], call.Int(5))
	if err != nil || len(raw) < call.Int(5) {
		return
	}
	address, isInternet := parseAddress(raw)
	switch {
	case !isInternet || !isUDP(call):
	case !resolver.IsNameServer(address):
		s.refuse(policy.UDPRefused, address.String(), noUDP)
	case s.lendNameServer(call) == nil && call.Int(3) == unix.MSG_NOSIGNAL:
		// That is musl. It takes a reply only from the address in this very buffer, and ours has a blank one.
		const familySize = 2
		_ = call.Write(call.Args[4]+familySize, make([]byte, len(raw)-familySize)) // failing that, its look-up times out
	}
}

const noUDP = "the sandbox lets no UDP through, even on this machine, while it limits hosts. " +
	"The user can open the whole network with: shellguard allow domain '*'"

// explainNetwork says what is left to say of the network, now that the command has ended.
func (s *Supervisor) explainNetwork(ended runner.Result) {
	if !s.Sandbox.Proxied() {
		return
	}
	s.names().Settle()
	// This is how a send fails that the supervisor does not see.
	output := strings.ToLower(ended.Stdout.Text + ended.Stderr.Text)
	hasBrokenPipe := strings.Contains(output, "broken pipe") || strings.Contains(output, "epipe")
	isOfDatagram := strings.Contains(output, "udp") || strings.Contains(output, "send")
	if ended.Status != 0 && hasBrokenPipe && isOfDatagram && s.hasMuteSocket.Load() {
		s.refuse(policy.UDPRefused, "", noUDP)
	}
}
