package harness

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// An Examination collects what is wrong with a harness's settings, the user's and one project's.
type Examination struct {
	Harness *Harness
	Place   dirs.Place
	// Problems are faults of the hook's entry, and Switches are other settings that turn it off.
	Problems, Switches []Fault
	// OwnSandbox, if set, says that the harness runs commands in a sandbox of its own, and how to
	// switch that off. A wrapped command cannot write its checkpoint there.
	OwnSandbox string
}

const ownSandboxAdvice = "no checkpoint can be taken inside its own sandbox; to leave the sandbox to shellguard, "

// A Fault is something that keeps the hook from its work.
type Fault struct {
	Message, Cure string
	// LeavesUnchecked says that some calls, or all, run without the hook's answer.
	LeavesUnchecked bool
}

// AddProblem records a fault with which calls are still checked.
func (e *Examination) AddProblem(message, cure string) {
	e.Problems = addOnce(e.Problems, Fault{Message: message, Cure: cure})
}

// AddBypass records a fault with which some calls, or all, run unchecked.
func (e *Examination) AddBypass(message, cure string) {
	e.Problems = addOnce(e.Problems, Fault{Message: message, Cure: cure, LeavesUnchecked: true})
}

// AddSwitch records a setting that turns the hook off.
func (e *Examination) AddSwitch(where, setting string) {
	e.Switches = addOnce(e.Switches, Fault{
		Message:         where + " switches the hook off, with " + setting,
		Cure:            "take " + setting + " out of " + where,
		LeavesUnchecked: true,
	})
}

func addOnce(faults []Fault, fault Fault) []Fault {
	if slices.Contains(faults, fault) {
		return faults
	}
	return append(faults, fault)
}

// readJSON returns a file of settings. What cannot be read sets nothing.
func readJSON(path string) jsonedit.Node {
	text, _ := ReadSettings(path)
	root, _ := jsonedit.Parse(text, true)
	return root
}

const maxFileBytes = 8 << 20

// ReadSettings returns a settings file, or nil if there is none.
func ReadSettings(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if _, linkErr := os.Readlink(path); errors.Is(err, fs.ErrNotExist) && linkErr == nil {
		return nil, errors.New("it is a link to a file that does not exist")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, errors.New("it is larger than the limit of 8 MiB")
	}
	return content, err
}
