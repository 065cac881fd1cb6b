package kernel

import (
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// A Helper is this binary started again, to confine itself and become the
// program. It is how a program is confined while its parent is not, and the only
// way into a user namespace, which a process with threads cannot enter.
//
// It must be started with an empty environment, so that nothing meant for the
// program, such as LD_PRELOAD, acts before the plan does.
type Helper struct {
	Path string
	Args []string
	// Order must be inherited under its own number.
	Order *os.File
}

const (
	helperName = "shellguard: confine"
	// failureMark begins what a helper that failed leaves in place of its order.
	failureMark = "!"
)

// init takes over a helper, so that any binary that can start one can be one.
func init() {
	if len(os.Args) != 2 || os.Args[0] != helperName {
		return
	}
	if fd, err := strconv.Atoi(os.Args[1]); err == nil {
		syscall.CloseOnExec(fd)
		file := os.NewFile(uintptr(fd), "order")
		if err = obey(file); err == nil {
			os.Exit(0)
		}
		if file.Truncate(0) == nil {
			_, _ = file.WriteAt([]byte(failureMark+err.Error()), 0) // the status says as much
		}
	}
	os.Exit(125)
}

func obey(file *os.File) error {
	text, err := contents(file)
	if err != nil {
		return err
	}
	o, err := decode(text)
	switch {
	case err != nil:
		return err
	case o.Path == "":
		return o.enter()
	}
	return Exec(o.Plan, o.Program)
}

// NewHelper writes a helper's order to an empty file. With no program, the
// helper only finds out whether the plan can be put into force.
func NewHelper(file *os.File, plan Plan, program Program) (Helper, error) {
	text, err := (&order{plan, program}).encode()
	if err == nil {
		_, err = file.WriteAt([]byte(text), 0)
	}
	return Helper{"/proc/self/exe", []string{helperName, strconv.Itoa(int(file.Fd()))}, file}, err
}

// Failure returns, once the helper has ended, why it did not start the program, if it did not.
func (h Helper) Failure() error {
	text, err := contents(h.Order)
	if message, failed := strings.CutPrefix(text, failureMark); failed {
		return errors.New(message)
	}
	return err
}

func contents(file *os.File) (string, error) {
	text, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return string(text), err
}
