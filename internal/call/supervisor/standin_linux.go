package supervisor

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/wire"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// A request is what a stand-in asks for. Its three streams go before it.
type request struct {
	program, dir string
	args, env    []string
}

func (r *request) fields() []any { return []any{&r.program, &r.dir, &r.args, &r.env} }

// A reply ends a request.
type reply struct {
	status, signal int
	message        string
	// runHere has the stand-in run the real program itself, with no credentials.
	runHere bool
}

func (r *reply) fields() []any { return []any{&r.status, &r.signal, &r.message, &r.runHere} }

// standIn runs inside the sandbox. It has the supervisor start a program, and ends as that does.
func standIn(name, program string, args []string) int {
	answer := reply{runHere: true}
	if fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, kernel.ChannelProtocol); err == nil {
		answer = ask(os.NewFile(uintptr(fd), "supervisor"), name, args)
	}
	if answer.message != "" {
		fmt.Fprintln(os.Stderr, answer.message)
	}
	if answer.runHere {
		err := syscall.Exec(program, append([]string{name}, args...), os.Environ())
		fmt.Fprintln(os.Stderr, "shellguard: cannot run "+program+":", err)
		return statusRefused
	}
	runner.ExitAs(runner.Result{Status: answer.status, Signal: answer.signal})
	return statusFailed
}

// ask needs no signals passed on: when a stand-in dies, the supervisor ends its program.
func ask(supervisor *os.File, name string, args []string) (answer reply) {
	dir, err := syscall.Getwd()
	if err == nil {
		err = wire.SendFiles(supervisor, 0, 1, 2)
	}
	if err == nil {
		err = wire.Send(supervisor, (&request{name, dir, args, os.Environ()}).fields()...)
	}
	if err == nil {
		err = wire.Receive(supervisor, answer.fields()...)
	}
	if err != nil {
		return reply{status: statusFailed, message: "shellguard: the call's supervisor did not start " + name + ": " + err.Error()}
	}
	return answer
}
