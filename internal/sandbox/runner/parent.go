package runner

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// commandStopped is how a process with a terminal of its own tells its parent to stop.
const commandStopped = unix.SIGTTIN

// PassStops keeps job control working if a child moves to a terminal of its own. Ctrl-Z is
// passed on, this process stops when the command has, and the command goes on when this process does.
func PassStops(pid int) {
	if _, found := firstTerminal(); !found || ignoresStops() {
		return
	}
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGTSTP, commandStopped)
	go func() {
		for received := range stops {
			sig := received.(syscall.Signal)
			switch {
			case !hasLeftOurGroup(pid):
				stopBy(sig)
			case sig == unix.SIGTSTP:
				_ = unix.Kill(pid, sig) // it may have just exited
				continue
			default:
				stopOurGroup(stops)
				_ = unix.Kill(pid, unix.SIGCONT)
			}
			select {
			case <-stops: // it came before the stop
			default:
			}
		}
	}()
}

// stopOurGroup does what the command would have done by stopping its own. It returns when the group is continued.
func stopOurGroup(stops chan<- os.Signal) {
	signal.Ignore(unix.SIGTSTP)
	defer signal.Notify(stops, unix.SIGTSTP)
	_ = unix.Kill(0, unix.SIGTSTP) // it fails only for another user's processes
	stopBy(unix.SIGTSTP)
}

// SaveTerminal returns a function that restores the terminal's settings, for when a child is killed before it can.
func SaveTerminal() (restore func()) {
	fd, found := firstTerminal()
	isOurs := func() bool { return found && (foregroundOf(fd) == 0 || foregroundOf(fd) == unix.Getpgrp()) }
	if !isOurs() {
		return func() {}
	}
	saved, err := term.GetState(fd)
	return func() {
		if err == nil && isOurs() {
			_ = term.Restore(fd, saved) // the terminal may have hung up
		}
	}
}
