//go:build !linux

package kernel

import "syscall"

// Landlock returns why there is none.
func Landlock() (abi int, err error) { return 0, ErrNotLinux }

// Filters returns why system calls cannot be filtered.
func Filters() error { return ErrNotLinux }

// Privileged reports false: no one may mount.
func Privileged() bool { return false }

// UserNamespace returns nil, as there are none.
func UserNamespace() *syscall.SysProcAttr { return nil }

// Exec fails.
func Exec(plan Plan, _ Program) error { return plan.enter() }

func (*Plan) enter() error { return ErrNotLinux }
