package kernel

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A convention is one numbering of the system calls. A 64-bit kernel takes two.
type convention struct {
	arch, ioctl, socket uint32
	socketcall          uint32 // 0 if there is none
}

func conventions() []convention {
	switch runtime.GOARCH {
	case "amd64", "386":
		return []convention{{unix.AUDIT_ARCH_X86_64, 16, 41, 0}, {unix.AUDIT_ARCH_I386, 54, 359, 102}}
	case "arm64", "arm":
		return []convention{{unix.AUDIT_ARCH_AARCH64, 29, 198, 0}, {unix.AUDIT_ARCH_ARM, 54, 281, 0}}
	case "riscv64":
		return []convention{{unix.AUDIT_ARCH_RISCV64, 29, 198, 0}}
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

// filterCalls closes what neither Landlock nor a namespace does: typing into the
// terminal, whose shell is not confined, and, offline, sockets of any family
// that could leave the machine.
func filterCalls(offline, ownNetwork bool) error {
	if !offline && (!hasTerminal() || Filters() != nil) {
		return nil
	}
	families := []uint32{unix.AF_UNIX, unix.AF_NETLINK}
	if ownNetwork {
		families = append(families, unix.AF_INET, unix.AF_INET6)
	}
	var code []unix.SockFilter
	for _, c := range conventions() {
		code = slices.Concat(code, load(archOffset), when(c.arch, c.filter(offline, families)))
	}
	code = append(code, refuse(unix.ENOSYS)...)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without SPEC_ALLOW, older kernels would slow the program with mitigations that it did not ask for.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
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
	callOffset      = 0
	archOffset      = 4
	firstArgOffset  = 16
	secondArgOffset = 24
)

func (c convention) filter(offline bool, families []uint32) []unix.SockFilter {
	const x32Bit = 0x40000000 // marks a third convention, which hides within amd64's
	allow, deny := answer(unix.SECCOMP_RET_ALLOW), refuse(unix.EACCES)
	code := slices.Concat(
		load(callOffset),
		[]unix.SockFilter{{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: x32Bit, Jf: 1}}, refuse(unix.ENOSYS),
		when(c.ioctl, slices.Concat(load(secondArgOffset), when(unix.TIOCSTI, deny), when(unix.TIOCLINUX, deny), allow)),
	)
	if offline {
		socket := load(firstArgOffset)
		for _, family := range families {
			socket = append(socket, when(family, allow)...)
		}
		// io_uring and socketcall make sockets from arguments that a filter cannot see.
		code = slices.Concat(code, when(c.socket, append(socket, deny...)), when(unix.SYS_IO_URING_SETUP, refuse(unix.ENOSYS)))
		if c.socketcall != 0 {
			code = append(code, when(c.socketcall, deny)...)
		}
	}
	return append(code, allow...)
}

func load(offset uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// when runs body, which must end in an answer, if value is what was last loaded.
func when(value uint32, body []unix.SockFilter) []unix.SockFilter {
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

func answer(action uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_RET | unix.BPF_K, K: action}}
}

func refuse(errno unix.Errno) []unix.SockFilter {
	return answer(unix.SECCOMP_RET_ERRNO | uint32(errno))
}
