package supervisor

import (
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// supervise returns what answers the system calls of one sandbox.
func (s *Supervisor) supervise(of requester) func(*kernel.Listener) {
	return func(listener *kernel.Listener) {
		s.listeners.Go(func() {
			for {
				call, err := listener.Next()
				if err != nil {
					return
				}
				go s.answer(call, of) // a connection may take long
			}
		})
	}
}

func (s *Supervisor) answer(call kernel.Syscall, of requester) {
	switch call.Kind {
	case kernel.Kill:
		s.kill(call)
	case kernel.Tkill, kernel.Tgkill, kernel.Sigqueue, kernel.Tgsigqueue, kernel.Prlimit:
		s.signalByID(call)
	case kernel.PidfdSendSignal:
		s.signalByDescriptor(call)
	case kernel.Ptrace:
		s.attach(call)
	case kernel.Connect:
		s.connect(call, of)
	case kernel.Sendto:
		s.sendTo(call)
	case kernel.Socket:
		if call.Int(0) == unix.AF_UNIX {
			s.openChannel(call, of)
		} else {
			s.returnMuteSocket(call)
		}
	default:
		call.Return(unix.ENOSYS)
	}
}
