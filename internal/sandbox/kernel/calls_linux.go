package kernel

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// A convention is one numbering of the system calls. A 64-bit kernel takes two.
type convention struct {
	arch   uint32
	column int // in callNumbers
}

func conventions() []convention {
	const amd64, i386, generic, arm = 0, 1, 2, 3
	switch runtime.GOARCH {
	case "amd64", "386":
		return []convention{{unix.AUDIT_ARCH_X86_64, amd64}, {unix.AUDIT_ARCH_I386, i386}}
	case "arm64", "arm":
		return []convention{{unix.AUDIT_ARCH_AARCH64, generic}, {unix.AUDIT_ARCH_ARM, arm}}
	case "riscv64":
		return []convention{{unix.AUDIT_ARCH_RISCV64, generic}}
	}
	return nil
}

// A CallKind is a system call that the filter knows.
type CallKind int

// The kinds. The exported ones are left to the caller of [Listener.Next].
const (
	Kill CallKind = iota + 1
	Tkill
	Tgkill
	Sigqueue
	Tgsigqueue
	PidfdSendSignal
	Prlimit
	Ptrace
	Socket
	Connect
	Sendto
	socketcall
	setsockopt
	sendmsg
	sendmmsg
	ioUringSetup
	ioctl
	open
	openat
	chmod
	fchmodat
	fchmodat2
	chown
	lchown
	fchownat
	utimensat
	setxattr
	lsetxattr
	removexattr
	lremovexattr
)

// callNumbers has 0 where a convention lacks the call.
var callNumbers = [...][4]uint32{
	Kill:            {62, 37, 129, 37},
	Tkill:           {200, 238, 130, 238},
	Tgkill:          {234, 270, 131, 268},
	Sigqueue:        {129, 178, 138, 178},
	Tgsigqueue:      {297, 335, 240, 363},
	PidfdSendSignal: {424, 424, 424, 424},
	Prlimit:         {302, 340, 261, 369},
	Ptrace:          {101, 26, 117, 26},
	Socket:          {41, 359, 198, 281},
	Connect:         {42, 362, 203, 283},
	Sendto:          {44, 369, 206, 290},
	socketcall:      {0, 102, 0, 0},
	setsockopt:      {54, 366, 208, 294},
	sendmsg:         {46, 370, 211, 296},
	sendmmsg:        {307, 345, 269, 374},
	ioUringSetup:    {425, 425, 425, 425},
	ioctl:           {16, 54, 29, 54},
	open:            {2, 5, 0, 5},
	openat:          {257, 295, 56, 322},
	chmod:           {90, 15, 0, 15},
	fchmodat:        {268, 306, 53, 333},
	fchmodat2:       {452, 452, 452, 452},
	chown:           {92, 212, 0, 212},
	lchown:          {94, 198, 0, 198},
	fchownat:        {260, 298, 54, 325},
	utimensat:       {280, 320, 88, 348},
	setxattr:        {188, 226, 5, 226},
	lsetxattr:       {189, 227, 6, 227},
	removexattr:     {197, 235, 14, 235},
	lremovexattr:    {198, 236, 15, 236},
}

// on is [when] for a system call, whose number was last loaded.
func (c convention) on(kind CallKind, body ...[]unix.SockFilter) []unix.SockFilter {
	if number := callNumbers[kind][c.column]; number != 0 {
		return when(number, body...)
	}
	return nil
}

func kindOf(n notification) CallKind {
	for _, c := range conventions() {
		for kind, numbers := range callNumbers {
			if c.arch == n.arch && n.number == numbers[c.column] {
				return CallKind(kind)
			}
		}
	}
	return 0
}
