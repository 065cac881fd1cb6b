//go:build !linux

package kernel

import "syscall"

// ProbeLandlock returns why there is none.
func ProbeLandlock() (Landlock, error) { return Landlock{}, ErrNotLinux }

// Filters returns why system calls cannot be filtered.
func Filters() error { return ErrNotLinux }

// Privileged reports false: no one may mount.
func Privileged() bool { return false }

// UserNamespace returns nil, as there are none.
func UserNamespace() *syscall.SysProcAttr { return nil }

// Supervision returns why no system call can be handed to a supervisor.
func Supervision() error { return ErrNotLinux }

// Inspection returns why a supervisor cannot read a program's memory.
func Inspection() error { return ErrNotLinux }

// UnderFilter reports false: there are none.
func UnderFilter() bool { return false }

func (*Plan) enter() (bool, []int, error) { return false, nil, ErrNotLinux }
