package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/setup"
	"github.com/shellguard/shellguard/internal/setup/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "show what protects each harness here, and how to cure what does not",
		Description: "Exits 0 if there is no problem, 1 if there is one, and 2 if the policy does not load.\n\n" +
			"Examples:\n  shellguard doctor\n  shellguard doctor --verbose --preset sandboxed",
		Flags: policyFlags(
			boolFlag("verbose", "also show the whole policy, with where each entry comes from", "v"),
			boolFlag("json", "print all of that as JSON"),
		),
		Action: doctorAction,
	}
}

func doctorAction(c *cli.Context) error {
	if err := noOperands(c); err != nil {
		return err
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return err
	}
	if err := refuseInSandbox(place, "the set-up"); err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	loaded, notLoaded := load(c)
	checkup := doctor.Examine(place, loaded, notLoaded)
	// So that an interruption still removes the scratch project.
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	setup.TryHooks(ctx, checkup, place, binary)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch {
	case c.Bool("json"):
		err = printJSON(os.Stdout, checkup)
	case c.Bool("verbose"):
		printLines(slices.Concat(checkup.Details(), []string{""}, checkup.Summary()))
	default:
		printLines(checkup.Summary())
	}
	if err := cmp.Or(notLoaded, err); err != nil {
		return err
	}
	return exit(min(len(checkup.Problems), 1))
}

func printLines(lines []string) {
	for _, line := range lines {
		fmt.Println(report.Escape(line))
	}
}

// refuseInSandbox knows a confined call by the state directory, which the sandbox closes.
func refuseInSandbox(place dirs.Place, what string) error {
	if call.IsConfined(place) {
		return fmt.Errorf("a confined call cannot reach %s; ask the user to run this (or %s is closed to you)", what, place.StateDir())
	}
	return nil
}
