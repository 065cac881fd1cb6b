package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "check a command, and hand it to bash if it passes",
		ArgsUsage: commandOperand,
		Description: "Exits with the command's own status, or 126 if it was refused, 124 if it timed out,\n" +
			"and 125 if shellguard failed.\n\n" +
			"Examples:\n" +
			"  shellguard run --preset sandboxed 'git status --short | head'\n" +
			"  shellguard run --preset sandboxed --json --session chat-42 --timeout 30s 'make test'",
		Flags: requestFlags(append([]cli.Flag{
			timeoutFlag(), confineFlag(), boolFlag("ask", "put an ask to the person at the terminal, instead of refusing it"),
			&cli.StringFlag{Name: "session", Usage: "count the call to the session `ID`: in the log, and for remembered approvals"},
		}, wrappedFlags()...)...),
		Action: runAction,
	}
}

func runAction(c *cli.Context) error {
	order, err := orderOf(c)
	if err != nil {
		return err
	}
	result, err := order.Run()
	// After 2>&1, the JSON must still be all that there is.
	if result.Refused && (!order.Capture || !areStreamsJoined()) {
		err = report.PrinterFor(os.Stderr).Verdict(os.Stderr, order.Command, result.Verdict)
	}
	if err != nil { // so no JSON will carry them
		result.Notes = slices.Concat(result.Notices, result.Notes)
	}
	for _, note := range result.Notes {
		report.Warn(note)
	}
	if err == nil && order.Capture {
		err = printJSON(os.Stdout, result)
	}
	if err != nil {
		return err
	}
	if result.Signal != 0 {
		runner.ExitAs(runner.Result{Status: result.ExitCode, Signal: result.Signal})
	}
	return exit(result.ExitCode)
}

// areStreamsJoined reports whether stdout and stderr lead to one place.
func areStreamsJoined() bool {
	stdout, _ := os.Stdout.Stat() // a closed one is the same as no other
	stderr, _ := os.Stderr.Stat()
	return os.SameFile(stdout, stderr)
}

func orderOf(c *cli.Context) (order call.Order, err error) {
	start := request(c)
	order = call.Order{
		Flags: overrides(c, "confine", config.ConfineMode), Dir: start.Dir, Env: start.Env,
		Caller: audit.Caller{Via: "run", Session: c.String("session")}, Capture: c.Bool("json"), AsksAtTerminal: c.Bool("ask"),
	}
	if c.IsSet("session") && order.Caller.Session == "" && !c.IsSet("harness") { // not every harness names one
		return order, errors.New("--session is empty")
	}
	if order.Timeout, err = timeout(c); err != nil {
		return order, err
	}
	if order.Policy, err = policyOptions(c); err != nil {
		return order, err
	}
	if order.Command, err = commandText(c); err != nil {
		return order, err
	}
	return withWrappedFlags(c, order)
}
