package kernel

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// This file lets a program make pseudo-terminals, and keeps it from the user's.

// mountTerminals gives the namespace pseudo-terminals of its own.
func mountTerminals() error {
	err := each("mount", []string{Terminals}, func(_ string, at int) error { return mountNew(at, "devpts", "ptmxmode", "666", 0) })
	if err != nil {
		return err
	}
	return each("mount", []string{"/dev/ptmx"}, func(_ string, at int) error {
		maker, err := locate(Terminals + "/ptmx")
		if err != nil {
			return err
		}
		defer release(maker)
		return bind(maker, at, 0)
	})
}

// terminalFilter hands over the two ways in which libraries open the far end of a new terminal.
// Few other files are opened with these flags. The ioctl is in [Plan.filter].
func terminalFilter(c convention) []unix.SockFilter {
	byFlags := slices.Concat(mask(unix.O_ACCMODE|unix.O_NOCTTY|unix.O_CREAT), when(unix.O_RDWR|unix.O_NOCTTY, supervise()), allow())
	return slices.Concat(c.on(open, argument(1), byFlags), c.on(openat, argument(2), byFlags))
}

// openTerminal opens the far end of a terminal whose near end the caller has.
// Any other call continues, and Landlock refuses it the user's terminals.
func (c Syscall) openTerminal() {
	number, flags := c.wantedTerminal()
	if number == "" {
		c.Continue()
		return
	}
	var fd int
	err := c.AsCaller(func() (err error) {
		fd, err = unix.Open(Terminals+"/"+number, flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		c.Return(err)
		return
	}
	defer release(fd)
	c.ReturnDescriptor(fd, flags&unix.O_CLOEXEC != 0)
}

// wantedTerminal returns the number of the caller's own terminal that the call would open, or "".
func (c Syscall) wantedTerminal() (number string, flags int) {
	numberOf := func(fd int) string { return c.Info(fd).Field("tty-index") }
	if c.Kind == ioctl {
		return numberOf(c.Int(0)), c.Int(2)
	}
	pathIndex := 1
	if c.Kind == open {
		pathIndex = 0
	}
	name, _ := c.path(pathIndex) // unread, it is no terminal's
	number, isTerminal := strings.CutPrefix(name, Terminals+"/")
	if !isTerminal || !slices.ContainsFunc(c.Descriptors("/ptmx"), func(fd int) bool { return numberOf(fd) == number }) {
		return "", 0
	}
	return number, c.Int(pathIndex + 1)
}
