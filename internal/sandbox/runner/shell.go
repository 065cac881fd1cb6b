// Package runner starts a command that has been allowed, and stays out of its way.
//
// [Exec] replaces this process. [Run] supervises a child instead, for a timeout
// or to capture its output; it adopts and reaps every descendant, so a process
// may have only one Run in progress, and meanwhile no children but those of [Await].
package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/parser"
)

// A Shell is the program that gets the command.
type Shell struct {
	Path    string
	Dialect parser.Dialect
}

// FindShell returns bash, or else sh, from the absolute entries of searchPath
// and failing that from /bin. $SHELL plays no part.
func FindShell(searchPath string) (Shell, error) {
	for _, dirs := range []string{searchPath, "/bin:/usr/bin"} {
		for dialect, name := range []string{parser.Bash: "bash", parser.POSIX: "sh"} {
			for dir := range strings.SplitSeq(dirs, ":") {
				var stat syscall.Stat_t
				path := dir + "/" + name
				if filepath.IsAbs(dir) && syscall.Stat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Mode&0o111 != 0 {
					return Shell{path, parser.Dialect(dialect)}, nil
				}
			}
		}
	}
	return Shell{}, errors.New("there is neither bash nor sh on PATH or in /bin")
}

// A Process is a program ready to start.
type Process struct {
	Path string
	Args []string // with the program's name first
	Dir  string
	Env  []string
	// Inherit are open files that it gets under the same descriptor numbers.
	Inherit []*os.File
	// Attr, if set, is how it is created, as for new namespaces.
	Attr *syscall.SysProcAttr
	// Outlives says that it is not to be killed with this process.
	Outlives bool
}

// maxArgument is below the 128 KiB that Linux allows one argument.
const maxArgument = 96 << 10

// FitsArgument reports whether a command, even with a short prefix, reaches the shell with no file to hold it.
func FitsArgument(command string) bool { return len(command) < maxArgument/2 }

// Process returns the shell running command, byte for byte.
func (s Shell) Process(command, dir string, env []string) (Process, error) {
	p := Process{Path: s.Path, Args: []string{"bash", "--noprofile", "--norc", "-c"}, Dir: dir, Env: env}
	if s.Dialect == parser.POSIX {
		p.Args = []string{"sh", "-c"}
	}
	if len(command) >= maxArgument {
		file, err := scriptFile(command)
		if err != nil {
			return p, fmt.Errorf("cannot pass a long command to the shell: %w", err)
		}
		p.Inherit = []*os.File{file}
		// Bash keeps its -c text in this variable, so the command can tell no difference.
		command = fmt.Sprintf(`IFS= read -r -d '' -u %d BASH_EXECUTION_STRING; exec %[1]d<&-; eval -- "$BASH_EXECUTION_STRING"`, file.Fd())
		if s.Dialect == parser.POSIX {
			command = fmt.Sprintf(". /dev/fd/%d", file.Fd())
		}
	}
	p.Args = append(p.Args, "--", command)
	return p, nil
}

func scriptFile(command string) (*os.File, error) {
	file, err := anonymousFile()
	if err != nil {
		return nil, err
	}
	if _, err = file.WriteAt([]byte(command), 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// WithVariable returns a copy of env with one variable set, or unset for "".
func WithVariable(env []string, name, value string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if value != "" {
		env = append(env, name+"="+value)
	}
	return env
}

// Exec replaces this process with p, and returns only if that fails. It ignores p.Attr.
func Exec(p Process) error {
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	if err := p.PassInherited(); err != nil {
		return err
	}
	return &os.PathError{Op: "exec", Path: p.Path, Err: syscall.Exec(p.Path, p.Args, p.Env)}
}

// PassInherited keeps p.Inherit open across exec.
func (p Process) PassInherited() error {
	for _, file := range p.Inherit {
		if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil {
			return err
		}
	}
	return nil
}
