package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/policy"
)

// wrappedFlags are those of run that "hook --wrap" writes, and people do not.
func wrappedFlags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "runtime-dir", Value: new(joinedValue), Hidden: true}, // load the policy as if started there
		&cli.GenericFlag{Name: "sources", Value: new(joinedValue), Hidden: true},     // the fingerprint that the policy must have
		&cli.GenericFlag{Name: "pwd-fd", Value: new(joinedValue), Hidden: true},      // where to write the shell's last directory
		&cli.BoolFlag{Name: "approved", Hidden: true},                                // the user has agreed to an ask
	}
}

// A joinedValue is given only as --flag=value. As a word of its own it would be
// taken for the command by a check of this call, which would miss the real one.
type joinedValue string

func (v *joinedValue) String() string { return string(*v) }
func (*joinedValue) IsBoolFlag() bool { return true }

func (v *joinedValue) Set(text string) error {
	*v = joinedValue(text)
	return nil
}

// loadPinnedPolicy is loadPolicy, held to what a hook has loaded if one did.
func loadPinnedPolicy(c *cli.Context) (*policy.Policy, error) {
	options, err := policyOptions(c)
	if err != nil {
		return nil, err
	}
	// A check of this call knows where the command starts from --cwd alone.
	if options.Dir = c.String("runtime-dir"); options.Dir != "" && !filepath.IsAbs(c.String("cwd")) {
		return nil, errors.New("--runtime-dir needs an absolute --cwd")
	}
	p, err := policy.Load(options)
	if err == nil && c.IsSet("sources") && c.String("sources") != p.Settings().Fingerprint() {
		return nil, errors.New("this shell finds another policy than the hook did; " +
			"the user must give it the same HOME, XDG_CONFIG_HOME and SHELLGUARD_POLICY as the harness")
	}
	return p, err
}

// pwdFile moves --pwd-fd to a number that no ordinary redirection uses.
func pwdFile(c *cli.Context) (*os.File, error) {
	if !c.IsSet("pwd-fd") {
		return nil, nil
	}
	given, err := strconv.Atoi(c.String("pwd-fd"))
	if err != nil {
		return nil, errors.New("expected --pwd-fd=NUMBER")
	}
	moved, err := unix.FcntlInt(uintptr(given), unix.F_DUPFD_CLOEXEC, 120)
	if err == nil && given > 2 {
		err = unix.Close(given)
	}
	if err != nil {
		return nil, fmt.Errorf("--pwd-fd %d: %w", given, err)
	}
	return os.NewFile(uintptr(moved), "pwd-fd"), nil
}
