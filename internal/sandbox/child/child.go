// Package child starts this binary again in a role, such as a call's supervisor,
// and connects the two processes.
package child

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// A Role is something that a child does in place of the binary's usual work.
type Role struct {
	// Name is the child's first argument, which ps shows.
	Name string
	// Serve does the work, and returns the exit status.
	Serve func(parent *Conn) int
}

// knownRoles are the names that this binary has passed to TakeOver.
var knownRoles []string

// TakeOver never returns if this process was started in one of the roles.
// A binary that starts children must call it first.
func TakeOver(roles ...Role) {
	for _, role := range roles {
		knownRoles = append(knownRoles, role.Name)
	}
	for _, role := range roles {
		if len(os.Args) < 2 || os.Args[0] != role.Name {
			continue
		}
		if fd, err := strconv.Atoi(os.Args[len(os.Args)-1]); err == nil {
			syscall.CloseOnExec(fd)
			os.Exit(role.Serve(NewConn(fd)))
		}
	}
}

// A Child is a process that is ready for package runner to start, and the connection to it.
type Child struct {
	Process runner.Process
	*Conn
	theirs *Conn
}

// New returns a child in a role. It gets the labels as arguments, for other processes to see.
func New(role Role, labels ...string) (*Child, error) {
	if !slices.Contains(knownRoles, role.Name) { // it would do the binary's usual work
		return nil, fmt.Errorf("this program cannot be started as %q", role.Name)
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := Pair()
	if err != nil {
		return nil, err
	}
	process := runner.Process{
		Path:    self,
		Args:    slices.Concat([]string{role.Name}, labels, []string{strconv.Itoa(theirs.Fd())}),
		Inherit: []*os.File{theirs.file},
	}
	return &Child{Process: process, Conn: ours, theirs: theirs}, nil
}

// Started lets go of the child's end of the connection, so that its death ends the connection.
func (c *Child) Started() { c.theirs.Close() }

// Close closes the connection, whether or not the child has started.
func (c *Child) Close() {
	c.theirs.Close()
	c.Conn.Close()
}
