// Package runner starts a command that has been allowed, and stays out of its way.
//
// [Run] supervises a child. It adopts and reaps every descendant, so a process
// may have only one Run in progress, and meanwhile no children but those of [Await].
package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// IsZsh is true only of a harness's own shell.
func (s Shell) IsZsh() bool { return strings.Contains(filepath.Base(s.Path), "zsh") }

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

// Process returns the shell running command, byte for byte.
func (s Shell) Process(command, dir string, env []string) (Process, error) {
	p := Process{Path: s.Path, Args: []string{"bash", "--noprofile", "--norc", "-c"}, Dir: dir, Env: env}
	if s.Dialect == parser.POSIX {
		p.Args = []string{"sh", "-c"}
	} else if s.IsZsh() {
		p.Args = []string{"zsh", "--no-rcs", "-c"}
	}
	if len(command) >= maxArgument {
		file, err := ScriptFile(command)
		if err != nil {
			return p, fmt.Errorf("cannot pass a long command to the shell: %w", err)
		}
		p.Inherit = []*os.File{file}
		// Bash keeps its -c text in this variable, so the command can tell no difference.
		command = fmt.Sprintf(`IFS= read -r -d '' -u %d BASH_EXECUTION_STRING; exec %[1]d<&-; eval -- "$BASH_EXECUTION_STRING"`, file.Fd())
		if s.Dialect == parser.POSIX || s.IsZsh() {
			command = fmt.Sprintf(". /dev/fd/%d", file.Fd())
		}
	}
	p.Args = append(p.Args, "--", command)
	return p, nil
}

// ScriptFile returns a file with no name, from which a shell can read a command.
func ScriptFile(command string) (*os.File, error) {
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

// Inherited returns the descriptors beyond the standard three that any child of this process gets.
func Inherited() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 && isInherited(fd) {
			fds = append(fds, fd)
		}
	}
	return fds
}

func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// descriptors returns what p is to have open, by number. Marking p.Inherit as
// inherited would do the same, but for every child that starts meanwhile too.
func (p Process) descriptors(streams []uintptr) []uintptr {
	const closed = ^uintptr(0)
	table := slices.Clone(streams)
	for _, file := range p.Inherit {
		for fd := len(table); fd <= int(file.Fd()); fd++ {
			table = append(table, closed)
			if isInherited(fd) {
				table[fd] = uintptr(fd)
			}
		}
		table[file.Fd()] = file.Fd()
	}
	return table
}
