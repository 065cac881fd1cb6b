package main

import (
	"errors"
	"path/filepath"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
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
		&cli.GenericFlag{Name: "approval", Value: new(joinedValue), Hidden: true},    // the token of the person's yes to this call
		&cli.GenericFlag{Name: "replaces", Value: new(joinedValue), Hidden: true},    // the checkpoint that the hook has taken
		&cli.GenericFlag{Name: "user-shell", Value: new(joinedValue), Hidden: true},  // the harness's shell
		&cli.GenericFlag{Name: "startup", Value: new(joinedValue), Hidden: true},     // the file with its functions
		&cli.GenericFlag{Name: "outer", Value: new(joinedValue), Hidden: true},       // what the hook has found of the harness's own sandbox
		&cli.BoolFlag{Name: "rewritten", Hidden: true},                               // another hook has changed the command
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

// withWrappedFlags adds to an order what a hook has said of it.
func withWrappedFlags(c *cli.Context, order call.Order) (_ call.Order, err error) {
	// A check of this call knows where the command starts from --cwd alone.
	order.Policy.Dir = c.String("runtime-dir")
	if order.Policy.Dir != "" && !filepath.IsAbs(order.Dir) {
		return order, errors.New("--runtime-dir needs an absolute --cwd")
	}
	if c.IsSet("pwd-fd") {
		if order.DirFD, err = strconv.Atoi(c.String("pwd-fd")); err != nil {
			return order, errors.New("expected --pwd-fd=NUMBER")
		}
	}
	if c.IsSet("stored") {
		place, err := dirs.NewPlace(order.Policy.Dir, nil)
		if err != nil {
			return order, err
		}
		if order.Command, err = approvals.ClaimCommand(place, c.String("stored")); err != nil {
			return order, err
		}
	}
	order.Sources, order.ID, order.Approval = c.String("sources"), c.String("call"), c.String("approval")
	order.Caller.Harness = c.String("harness")
	order.Replaces, order.IsRewritten = c.String("replaces"), c.Bool("rewritten")
	order.Outer = call.Outer(c.String("outer"))
	order.UserShell, order.Startup = c.String("user-shell"), c.String("startup")
	return order, nil
}
