package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/config"
)

// wrappedFlags are those of run that "hook --wrap" writes, and people do not.
func wrappedFlags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "runtime-dir", Value: new(joinedValue), Hidden: true}, // load the policy as if started there
		&cli.GenericFlag{Name: "sources", Value: new(joinedValue), Hidden: true},     // the fingerprint that the policy must have
		&cli.GenericFlag{Name: "pwd-fd", Value: new(joinedValue), Hidden: true},      // where to write the shell's last directory
		&cli.GenericFlag{Name: "stored", Value: new(joinedValue), Hidden: true},      // the digest of a long command, whose start is the operand
		&cli.GenericFlag{Name: "call", Value: new(joinedValue), Hidden: true},        // the id that the hook has logged
		&cli.GenericFlag{Name: "harness", Value: new(joinedValue), Hidden: true},     // whose extra directories count
		&cli.GenericFlag{Name: "session", Value: new(joinedValue), Hidden: true},     // the harness's, whose approvals count
		&cli.GenericFlag{Name: "approval", Value: new(joinedValue), Hidden: true},    // the token of the person's yes to this call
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

// loadPinned is load, held to what a hook has loaded if one did.
func loadPinned(c *cli.Context) (call.Setup, error) {
	options, err := policyOptions(c)
	if err != nil {
		return call.Setup{}, err
	}
	// A check of this call knows where the command starts from --cwd alone.
	options.Dir = c.String("runtime-dir")
	if options.Dir != "" && !filepath.IsAbs(c.String("cwd")) {
		return call.Setup{}, errors.New("--runtime-dir needs an absolute --cwd")
	}
	setup, err := call.Load(options, overrides(c, "confine", config.ConfineMode)...)
	if err == nil && c.IsSet("sources") && c.String("sources") != setup.Config.Fingerprint() {
		return call.Setup{}, errors.New("this shell finds another policy than the hook did; " +
			"the user must give it the same HOME, XDG_CONFIG_HOME and SHELLGUARD_POLICY as the harness")
	}
	return setup, err
}

// wholeCommand returns the operand, or the long command that it is the start of.
func wholeCommand(c *cli.Context, place dirs.Place) (string, error) {
	operand, err := commandText(c)
	if err != nil || !c.IsSet("stored") {
		return operand, err
	}
	return approvals.ClaimCommand(place, c.String("stored"))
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
