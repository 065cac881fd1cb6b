package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/setup"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Usage:     "answer one tool call of an agent harness",
		ArgsUsage: harness.Names(),
		Description: "Reads the harness's JSON from stdin, and prints its form of denial, or nothing for a pass.\n" +
			"`shellguard install` has the harness call it.\n\n" +
			"Example:\n" +
			`  echo '{"tool_name":"Bash","tool_input":{"command":"sudo ls"}}' | shellguard hook claude --preset sandboxed`,
		Flags:  hookFlags(),
		Action: answerHook,
	}
}

func hookFlags(more ...cli.Flag) []cli.Flag {
	approving := harness.NamesWhere(func(h *harness.Harness) bool { return h.Approves })
	notRewriting := harness.NamesWhere(func(h *harness.Harness) bool { return !h.Rewrites })
	return append(policyFlags(
		boolFlag("approve", "skip the harness's own prompt for a call that passes ("+strings.Join(approving, ", ")+")"),
		boolFlag("approve-contained", "skip it only if the kernel holds the call, or the check saw its every effect"),
		shellFlag("$SHELL"),
		boolFlag("wrap", "send each command through shellguard run, so that it is confined (all but "+strings.Join(notRewriting, ", ")+")"),
		sandboxFlag(),
		&cli.StringFlag{Name: "trust-hook", Usage: "take it that another hook never changes a command, if it has one of the comma-separated `WORDS`"},
	), more...)
}

func sandboxFlag() cli.Flag {
	return &cli.StringFlag{Name: "sandbox", Usage: "`WHOSE` sandbox holds a wrapped command: own, or harness (" + harnessesWithSandbox() + ")"}
}

// inHarnessSandbox reads --sandbox.
func inHarnessSandbox(c *cli.Context, h *harness.Harness) (bool, error) {
	switch whose := c.String("sandbox"); {
	case whose == "", whose == setup.OwnSandbox:
		return false, nil
	case whose != install.HarnessSandbox:
		return false, usageError(c, fmt.Errorf("--sandbox %q is not one of own, harness", whose))
	case h.Sandbox == nil:
		return false, usageError(c, errors.New("--sandbox harness is only for "+harnessesWithSandbox()))
	}
	return true, nil
}

// harnessOperand returns the harness that the one operand names.
func harnessOperand(c *cli.Context) (*harness.Harness, error) {
	if c.NArg() != 1 {
		return nil, usageError(c, fmt.Errorf("expected one of %s", harness.Names()))
	}
	return harness.Named(c.Args().First())
}

func approvalFlags(c *cli.Context) (all, contained bool, err error) {
	all, contained = c.Bool("approve"), c.Bool("approve-contained")
	if all && contained {
		err = usageError(c, errors.New("expected one of --approve and --approve-contained"))
	}
	return all, contained, err
}

// prefixCommand is what a harness's prefix calls, and people do not.
func prefixCommand() *cli.Command {
	inside := &cli.StringFlag{Name: "inside"} // the user's own prefix, as the start of a command line
	return &cli.Command{Name: "prefix", Hidden: true, Flags: policyFlags(inside, sandboxFlag()), Action: runPrefixed}
}

func runPrefixed(c *cli.Context) error {
	h, err := harness.Named(c.Args().First())
	if err != nil || h.Prefix == nil || c.NArg() != 2 {
		return usageError(c, errors.New("expected a harness that has a prefix, and its script"))
	}
	options, err := policyOptions(c)
	if err != nil {
		return err
	}
	prefixed, err := hook.Prefixed(h, options, c.String("sandbox") == install.HarnessSandbox, c.Args().Get(1))
	if err != nil {
		return err
	}
	if own := c.String("inside"); own != "" {
		return execInside(own, prefixed)
	}
	args, err := prefixed.Redirect()
	if err != nil {
		return err
	}
	return exit(run(args))
}

// execInside hands a run to the user's own prefix.
func execInside(own string, prefixed hook.Run) error {
	line, err := prefixed.Line()
	if err != nil {
		return err
	}
	return syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", "exec " + own + ` "$1"`, "sh", line}, os.Environ())
}

func answerHook(c *cli.Context) (err error) {
	h := hook.Hook{Wrap: c.Bool("wrap"), TrustedHooks: strings.Split(c.String("trust-hook"), ","), Expired: time.After(hook.Deadline)}
	if h.Approve, h.ApproveContained, err = approvalFlags(c); err != nil {
		return err
	}
	if h.Harness, err = harnessOperand(c); err != nil {
		return err
	}
	if h.InHarnessSandbox, err = inHarnessSandbox(c, h.Harness); err != nil {
		return err
	}
	if h.Policy, err = policyOptions(c); err != nil {
		return err
	}
	if h.MayBeZsh, err = mayBeZsh(c, cmp.Or(os.Getenv(h.Harness.ShellVariable), os.Getenv("SHELL"))); err != nil {
		return err
	}
	binary, _ := os.Executable() // without it, a hook is still known by its name
	h.SeesResults = func(place dirs.Place) bool { return install.SeesResults(h.Harness, place, binary) }
	answer, err := h.Answer(os.Stdin)
	if len(answer) > 0 {
		_, err = os.Stdout.Write(answer)
	}
	return err
}
