package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/policy"
)

// wrappedFlags are those of run that "hook --wrap" writes, and people do not.
func wrappedFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "runtime-dir", Hidden: true}, // load the policy as if started there
		&cli.StringFlag{Name: "sources", Hidden: true},     // the fingerprint that the policy must have
		&cli.BoolFlag{Name: "approved", Hidden: true},      // the user has agreed to an ask
		&cli.IntFlag{Name: "pwd-fd", Hidden: true},         // where to write the shell's last directory
	}
}

// loadPinnedPolicy is loadPolicy, held to what a hook has loaded if one did.
func loadPinnedPolicy(c *cli.Context) (*policy.Policy, error) {
	options, err := policyOptions(c)
	if err != nil {
		return nil, err
	}
	options.Dir = c.String("runtime-dir")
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
	given := c.Int("pwd-fd")
	moved, err := unix.FcntlInt(uintptr(given), unix.F_DUPFD_CLOEXEC, 120)
	if err == nil && given > 2 {
		err = unix.Close(given)
	}
	if err != nil {
		return nil, fmt.Errorf("--pwd-fd %d: %w", given, err)
	}
	return os.NewFile(uintptr(moved), "pwd-fd"), nil
}
