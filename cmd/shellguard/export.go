package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/report"
)

func harnessesWithSandbox() string {
	return strings.Join(harness.NamesWhere(func(h *harness.Harness) bool { return h.Sandbox != nil }), "|")
}

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "print the settings with which a harness's own sandbox holds commands to the policy",
		ArgsUsage: harnessesWithSandbox(),
		Description: "What does not carry over goes to stderr. Nothing is written: `shellguard setup --sandbox harness` does that.\n\n" +
			"Example:\n  shellguard export claude",
		Flags:  policyFlags(),
		Action: exportAction,
	}
}

func exportAction(c *cli.Context) error {
	h, err := harness.Named(c.Args().First())
	if err != nil || h.Sandbox == nil || c.NArg() != 1 {
		return usageError(c, errors.New("expected one of "+harnessesWithSandbox()))
	}
	setup, err := load(c)
	if err != nil {
		return err
	}
	if len(setup.Config.Sources) == 0 {
		return errors.New("there is no policy here; pass --preset sandboxed, or run `shellguard setup`")
	}
	text, gaps, err := h.Sandbox.Print(setup)
	if err != nil {
		return err
	}
	fmt.Println(strings.TrimSpace(string(text)))
	fmt.Fprintln(os.Stderr, "What does not carry over:")
	for _, gap := range gaps {
		fmt.Fprintln(os.Stderr, "  "+report.Escape(gap))
	}
	return nil
}

// refreshSandboxes follows a command that can change the policy. If it fails, the hook tries again before each call.
func refreshSandboxes(c *cli.Context) error {
	if c.Bool("list") {
		return nil
	}
	place, noPlace := dirs.NewPlace("", nil)
	binary, _ := os.Executable() // without it, a hook of an unusual name is not found
	for _, h := range harness.All {
		if h.Sandbox == nil || noPlace != nil {
			continue
		}
		switch hasChanged, err := (install.Target{Harness: h, Place: place, Binary: binary}).RefreshSandbox(); {
		case err != nil:
			report.Warn(h.Title + "'s sandbox does not have the change: " + err.Error())
		case hasChanged && h.Sandbox.Reload == 0:
			report.Warn(h.Title + "'s sandbox has the change from its next start")
		}
	}
	return nil
}
