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

// UnderFilter reports whether this process has a filter already, as in a container.
func UnderFilter() bool {
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err != nil || mode != 0
}

// filterCalls closes what neither Landlock nor a namespace does. It returns the
// listener's descriptor, if there is one.
func (p *Plan) filterCalls(in surroundings) ([]int, error) {
	if !p.Offline && !p.Supervised && Filters() != nil {
		return nil, nil
	}
	var code []unix.SockFilter
	for _, c := range conventions() {
		code = slices.Concat(code, load(archOffset), when(c.arch, p.filter(c, in)))
	}
	code = append(code, refuse(unix.ENOSYS)...)
	if !p.Supervised {
		_, err := install(code, 0)
		return nil, err
	}
	listener, err := install(code, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) { // before Linux 5.19, a signal can interrupt a call that is being answered
		listener, err = install(code, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if err == nil {
		// From Linux 6.6 the supervisor then wakes on the caller's processor, which leaves a signal less time to interrupt.
		_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	}
	return []int{listener}, err
}

func install(code []unix.SockFilter, flags uintptr) (listener int, err error) {
	// Without SPEC_ALLOW, older kernels would slow the program with mitigations that it did not ask for.
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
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

func (p *Plan) filter(c convention, in surroundings) []unix.SockFilter {
	const x32Bit = 0x40000000 // marks a third convention, which hides within amd64's
	// No typing into the terminal, whose shell is not confined.
	requests := slices.Concat(when(unix.TIOCSTI, deny()), when(unix.TIOCLINUX, deny()))
	code := slices.Concat(load(callOffset), whenBit(x32Bit, refuse(unix.ENOSYS)))
	if in.lentTerminals {
		requests = append(requests, when(unix.TIOCGPTPEER, supervise())...)
		code = append(code, terminalFilter(c)...)
	}
	code = slices.Concat(code, c.on(ioctl, argument(1), requests, allow()), c.on(Socket, p.socketFilter(in.ownNetwork)))
	code = append(code, p.limitFilter(c)...)
	if in.guardedAttributes {
		code = append(code, attributeFilter(c)...)
	}
	if p.Supervised {
		attaches := slices.Concat(when(unix.PTRACE_ATTACH, supervise()), when(unix.PTRACE_SEIZE, supervise()))
		code = slices.Concat(code, p.signalFilter(c), c.on(Ptrace, argument(0), attaches, allow()))
	}
	if p.Offline || p.SupervisedNetwork {
		// io_uring and socketcall make sockets from arguments that a filter cannot see.
		code = slices.Concat(code, c.on(ioUringSetup, refuse(unix.ENOSYS)), c.on(socketcall, deny()))
	}
	if p.SupervisedNetwork {
		// TCP Fast Open connects without connect, and a routing header sends a packet for ::1 elsewhere first.
		noFastOpen := whenBit(unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP))
		noRouting := slices.Concat(argument(2), when(unix.IPV6_RTHDR, deny()), when(unix.IPV6_2292PKTOPTIONS, deny()), allow())
		code = slices.Concat(code,
			c.on(Connect, supervise()),
			c.on(Sendto, argument(3), noFastOpen, p.datagramFilter(), allow()),
			c.on(sendmsg, argument(2), noFastOpen, allow()),
			c.on(sendmmsg, argument(3), noFastOpen, allow()),
			c.on(setsockopt, argument(1), when(unix.IPPROTO_IPV6, noRouting), allow()),
		)
	}
	return append(code, allow()...)
}

// datagramFilter hands over a sendto whose address has the size of an internet one. The kernel would
// refuse it anyway, but the supervisor can answer a look-up, or say why.
func (p *Plan) datagramFilter() []unix.SockFilter {
	if p.Datagrams {
		return nil
	}
	return slices.Concat(argument(5), when(unix.SizeofSockaddrInet4, supervise()), when(unix.SizeofSockaddrInet6, supervise()))
}

// limitFilter is for the setting of another process's limits, which can end it as a signal would.
func (p *Plan) limitFilter(c convention) []unix.SockFilter {
	judged := refuse(unix.EPERM)
	if p.Supervised {
		judged = supervise()
	}
	const newLimitHigh = 16 + 8*2 + 4
	setsNone := when(0, load(newLimitHigh), when(0, allow()), judged)
	return c.on(Prlimit, argument(0), when(0, allow()), argument(2), setsNone, judged)
}

// signalFilter hands over kill, and the other ways to signal if Landlock does not keep them inside.
func (p *Plan) signalFilter(c convention) []unix.SockFilter {
	code := c.on(Kill, supervise())
	if p.Landlock.Has(Signals) && p.Alone {
		// A signal can interrupt what is handed over, and programs expect no EINTR from kill. So that is
		// left only for an older process, to explain the refusal. A group's id is negative, and reads as large.
		code = c.on(Kill, argument(0), when(0, allow()), jump(unix.BPF_JGE, uint32(os.Getpid()), allow()), supervise())
	}
	if p.Landlock.Has(Signals) {
		return code
	}
	// Go sends SIGURG all the time, and a process ignores that unless it has asked for it.
	unlessHarmless := slices.Concat(when(0, allow()), when(uint32(unix.SIGURG), allow()), supervise())
	return slices.Concat(code,
		c.on(Tkill, argument(1), unlessHarmless),
		c.on(Tgkill, argument(2), unlessHarmless),
		c.on(Sigqueue, argument(1), unlessHarmless),
		c.on(Tgsigqueue, argument(2), unlessHarmless),
		c.on(PidfdSendSignal, argument(1), unlessHarmless),
	)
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
		internet, other = p.internetFilter(), deny()
	case p.Offline && ownNetwork:
		other = deny()
	case p.Offline:
		internet, other = deny(), deny()
	}
	return slices.Concat(argument(0),
		when(unix.AF_UNIX, local), when(unix.AF_NETLINK, allow()),
		when(unix.AF_INET, internet), when(unix.AF_INET6, internet),
		when(unix.AF_VSOCK, deny()), // which leads to a virtual machine's host, such as Windows under WSL2
		other)
}

// internetFilter admits what can leave only by connect, unlike Multipath TCP and
// SCTP. For UDP, the supervisor hands out a socket that cannot send.
func (p *Plan) internetFilter() []unix.SockFilter {
	const typeMask = 0xf // the rest are flags
	// Programs that try another protocol first fall back on this error.
	unsupported := refuse(unix.EPROTONOSUPPORT)
	datagrams := slices.Concat(argument(2), when(0, supervise()), when(unix.IPPROTO_UDP, supervise()), unsupported)
	if p.Datagrams {
		datagrams = allow()
	}
	return slices.Concat(argument(1), mask(typeMask),
		when(unix.SOCK_STREAM, argument(2), when(0, allow()), when(unix.IPPROTO_TCP, allow()), unsupported),
		when(unix.SOCK_DGRAM, datagrams),
		deny())
}

func load(offset uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// mask keeps only some bits of what was last loaded.
func mask(bits uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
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
