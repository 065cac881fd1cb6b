package kernel

import (
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A convention is one numbering of the system calls. A 64-bit kernel takes two.
type convention struct {
	arch                        uint32
	ioctl, kill                 uint32
	socket, connect, setsockopt uint32
	sendto, sendmsg, sendmmsg   uint32
	socketcall                  uint32 // 0 if there is none
}

func conventions() []convention {
	generic := func(arch uint32) convention { return convention{arch, 29, 129, 198, 203, 208, 206, 211, 269, 0} }
	switch runtime.GOARCH {
	case "amd64", "386":
		return []convention{
			{unix.AUDIT_ARCH_X86_64, 16, 62, 41, 42, 54, 44, 46, 307, 0},
			{unix.AUDIT_ARCH_I386, 54, 37, 359, 362, 366, 369, 370, 345, 102},
		}
	case "arm64", "arm":
		return []convention{generic(unix.AUDIT_ARCH_AARCH64), {unix.AUDIT_ARCH_ARM, 54, 37, 281, 283, 294, 290, 296, 374, 0}}
	case "riscv64":
		return []convention{generic(unix.AUDIT_ARCH_RISCV64)}
	}
	return nil
}

// Filters returns why system calls cannot be filtered here, or nil if they can.
func Filters() error {
	if conventions() == nil {
		return errors.New("there is no system call filter for " + runtime.GOARCH)
	}
	// A kernel that has filters gets as far as reading this one.
	if err := unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0); !errors.Is(err, unix.EFAULT) {
		return errors.New("the kernel has no seccomp filters")
	}
	return nil
}

// UnderFilter reports whether this process has a filter already. If that has a
// listener, as inside another sandbox, there can be no second one.
func UnderFilter() bool {
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err != nil || mode != 0
}

// filterCalls closes what neither Landlock nor a namespace does. It returns the
// listener's descriptor, if there is one.
func (p *Plan) filterCalls(ownNetwork bool) ([]int, error) {
	closesNetwork := p.Offline || p.SupervisedNetwork
	if !closesNetwork && (!p.Supervised && !hasTerminal() || Filters() != nil) {
		return nil, nil
	}
	// Without SPEC_ALLOW, older kernels would slow the program with mitigations that it did not ask for.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if !p.Supervised {
		_, err := p.install(flags, ownNetwork)
		return nil, err
	}
	listener, err := p.install(flags|unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, ownNetwork)
	if err != nil && !p.SupervisedNetwork { // which only closes more
		p.Supervised = false
		return p.filterCalls(ownNetwork)
	}
	return []int{listener}, err
}

func (p *Plan) install(flags uintptr, ownNetwork bool) (listener int, err error) {
	var code []unix.SockFilter
	for _, c := range conventions() {
		code = slices.Concat(code, load(archOffset), when(c.arch, p.filter(c, ownNetwork)))
	}
	code = append(code, refuse(unix.ENOSYS)...)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
}

func hasTerminal() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err == nil {
		release(tty)
	}
	return !errors.Is(err, unix.ENXIO)
}

// Where a filter finds things in struct seccomp_data, on a little-endian machine.
const (
	callOffset = 0
	archOffset = 4
)

func argument(index uint32) []unix.SockFilter { return load(16 + 8*index) }

func allow() []unix.SockFilter     { return answer(unix.SECCOMP_RET_ALLOW) }
func deny() []unix.SockFilter      { return refuse(unix.EACCES) }
func supervise() []unix.SockFilter { return answer(unix.SECCOMP_RET_USER_NOTIF) }

func (p *Plan) filter(c convention, ownNetwork bool) []unix.SockFilter {
	const x32Bit = 0x40000000 // marks a third convention, which hides within amd64's
	code := slices.Concat(
		load(callOffset),
		whenBit(x32Bit, refuse(unix.ENOSYS)),
		// No typing into the terminal, whose shell is not confined.
		when(c.ioctl, argument(1), when(unix.TIOCSTI, deny()), when(unix.TIOCLINUX, deny()), allow()),
		when(c.socket, p.socketFilter(ownNetwork)),
	)
	if p.Supervised {
		code = append(code, when(c.kill, supervise())...)
	}
	if p.Offline || p.SupervisedNetwork {
		// io_uring and socketcall make sockets from arguments that a filter cannot see.
		code = append(code, when(unix.SYS_IO_URING_SETUP, refuse(unix.ENOSYS))...)
		if c.socketcall != 0 {
			code = append(code, when(c.socketcall, deny())...)
		}
	}
	if p.SupervisedNetwork {
		// TCP Fast Open connects without connect, and a routing header sends a packet for ::1 elsewhere first.
		noFastOpen := slices.Concat(whenBit(unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP)), allow())
		noRouting := slices.Concat(argument(2), when(unix.IPV6_RTHDR, deny()), when(unix.IPV6_2292PKTOPTIONS, deny()), allow())
		code = slices.Concat(code,
			when(c.connect, supervise()),
			when(c.sendto, argument(3), noFastOpen),
			when(c.sendmsg, argument(2), noFastOpen),
			when(c.sendmmsg, argument(3), noFastOpen),
			when(c.setsockopt, argument(1), when(unix.IPPROTO_IPV6, noRouting), allow()),
		)
	}
	return append(code, allow()...)
}

// socketFilter judges socket(family, type, protocol).
func (p *Plan) socketFilter(ownNetwork bool) []unix.SockFilter {
	local := allow()
	if p.Supervised {
		local = slices.Concat(argument(2), when(ChannelProtocol, supervise()), allow())
	}
	internet, other := allow(), allow()
	switch {
	case p.SupervisedNetwork:
		internet, other = onlyPlainTCP(), deny()
	case p.Offline && ownNetwork:
		other = deny()
	case p.Offline:
		internet, other = deny(), deny()
	}
	return slices.Concat(argument(0),
		when(unix.AF_UNIX, local), when(unix.AF_NETLINK, allow()),
		when(unix.AF_INET, internet), when(unix.AF_INET6, internet),
		other)
}

// onlyPlainTCP admits what Landlock governs, which Multipath TCP and SCTP are
// not. For UDP, the supervisor hands out a socket that cannot send.
func onlyPlainTCP() []unix.SockFilter {
	const typeMask = 0xf // the rest are flags
	// Programs that try another protocol first fall back on this error.
	unsupported := refuse(unix.EPROTONOSUPPORT)
	return slices.Concat(argument(1),
		[]unix.SockFilter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: typeMask}},
		when(unix.SOCK_STREAM, argument(2), when(0, allow()), when(unix.IPPROTO_TCP, allow()), unsupported),
		when(unix.SOCK_DGRAM, argument(2), when(0, supervise()), when(unix.IPPROTO_UDP, supervise()), unsupported),
		deny())
}

func load(offset uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// when runs body, which must end in an answer, if value is what was last loaded.
func when(value uint32, body ...[]unix.SockFilter) []unix.SockFilter {
	return jump(unix.BPF_JEQ, value, slices.Concat(body...))
}

// whenBit is like when, for one bit of what was last loaded.
func whenBit(bit uint32, body []unix.SockFilter) []unix.SockFilter {
	return jump(unix.BPF_JSET, bit, body)
}

func jump(test uint16, value uint32, body []unix.SockFilter) []unix.SockFilter {
	if len(body) > math.MaxUint8 {
		panic("a branch of the system call filter is too long to jump over")
	}
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

func answer(action uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_RET | unix.BPF_K, K: action}}
}

func refuse(errno unix.Errno) []unix.SockFilter {
	return answer(unix.SECCOMP_RET_ERRNO | uint32(errno))
}
