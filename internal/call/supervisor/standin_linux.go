package supervisor

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/shell/credentials"
)

// A request is what a stand-in asks for. Its three streams go before it.
type request struct {
	Program, Dir string
	Args, Env    []string
}

// A reply ends a request.
type reply struct {
	Status, Signal int
	Message        string
	// RunHere has the stand-in run the real program itself, with no credentials.
	RunHere bool
}

// standIn runs inside the sandbox. It has the supervisor start a program, and ends as that does.
func standIn(name, program string, args []string) int {
	answer := reply{RunHere: true}
	if fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, kernel.ChannelProtocol); err == nil {
		answer = ask(child.NewConn(fd), name, args)
	} else if credentials.KindOf(name) != credentials.Inspector {
		answer.Message = "shellguard: " + name + ` runs without your login, as this call cannot be supervised; "shellguard doctor" says why`
	}
	if answer.Message != "" {
		fmt.Fprintln(os.Stderr, answer.Message)
	}
	if answer.RunHere {
		err := syscall.Exec(program, append([]string{name}, args...), os.Environ())
		fmt.Fprintln(os.Stderr, "shellguard: cannot run "+program+":", err)
		return StatusRefused
	}
	runner.ExitAs(runner.Result{Status: answer.Status, Signal: answer.Signal})
	return StatusFailed
}

// ask needs no signals passed on: when a stand-in dies, the supervisor ends its program.
func ask(supervisor *child.Conn, name string, args []string) (answer reply) {
	dir, err := syscall.Getwd()
	if err == nil {
		err = supervisor.SendFiles(0, 1, 2)
	}
	if err == nil {
		err = supervisor.Send(request{Program: name, Dir: dir, Args: args, Env: os.Environ()})
	}
	if err == nil {
		err = supervisor.Receive(&answer)
	}
	if err != nil {
		return reply{Status: StatusFailed, Message: "shellguard: the call's supervisor did not start " + name + ": " + err.Error()}
	}
	return answer
}
