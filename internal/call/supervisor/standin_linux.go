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
	// IsForced is for a staging that takes ignored files too.
	IsForced bool
}

// A reply ends a request.
type reply struct {
	Status, Signal int
	Message        string
	// RunHere has the stand-in run the real program itself, with no credentials.
	RunHere bool
	// Private are those of a staging's files that git must leave out.
	Private []string
}

// standIn runs inside the sandbox. It has the supervisor start a program, and ends as that does.
func standIn(name, program string, args []string) int {
	answer, err := reply{RunHere: true}, error(nil)
	if name == stagingName {
		name, err = credentials.Git, stage(program, args)
	} else {
		answer, err = askToStart(name, args)
	}
	if err != nil {
		answer = reply{Status: StatusFailed, Message: "shellguard: cannot start " + name + ": " + err.Error()}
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

// askToStart needs no signals passed on: when a stand-in dies, the supervisor ends its program.
func askToStart(name string, args []string) (reply, error) {
	dir, err := syscall.Getwd()
	if err != nil {
		return reply{}, err
	}
	return ask(request{Program: name, Dir: dir, Args: args, Env: os.Environ()})
}

// unsupervised is the reply where no supervisor answers. It says what the program then lacks.
func unsupervised(name string) reply {
	const because = `, as this call cannot be supervised; "shellguard doctor" says why`
	switch {
	case name == stagingName:
		return reply{RunHere: true, Message: "shellguard: git may take private files" + because}
	case credentials.KindOf(name) == credentials.Inspector:
		return reply{RunHere: true}
	}
	return reply{RunHere: true, Message: "shellguard: " + name + " runs without your login" + because}
}

// ask sends a request to the call's supervisor.
func ask(r request) (answer reply, err error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, kernel.ChannelProtocol)
	if err != nil {
		return unsupervised(r.Program), nil
	}
	supervisor := child.NewConn(fd)
	defer supervisor.Close()
	err = supervisor.SendFiles(0, 1, 2)
	if err == nil {
		err = supervisor.Send(r)
	}
	if err == nil {
		err = supervisor.Receive(&answer)
	}
	return answer, err
}
