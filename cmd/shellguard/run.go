package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "check a command, and hand it to bash if it passes",
		ArgsUsage: commandOperand,
		Description: "Exits with the command's own status, or 126 if it was refused, 124 if it timed out,\n" +
			"and 125 if shellguard failed.\n\n" +
			"Examples:\n" +
			"  shellguard run --preset coding 'git status --short | head'\n" +
			"  shellguard run --preset coding --json --timeout 30s 'make test'",
		Flags: requestFlags(append([]cli.Flag{
			timeoutFlag(), confineFlag(), boolFlag("ask", "put an ask to the person at the terminal, instead of refusing it"),
		}, wrappedFlags()...)...),
		Action: runAction,
	}
}

func runAction(c *cli.Context) error {
	one := call.Call{Request: request(c), Caller: audit.Caller{Via: "run"}, Capture: c.Bool("json"), Warn: warn}
	one.ID, one.Caller.Harness, one.Caller.Session = c.String("call"), c.String("harness"), c.String("session")
	var err error
	if one.Timeout, err = timeout(c); err != nil {
		return err
	}
	if one.Setup, err = loadPinned(c); err != nil {
		return err
	}
	if one.Request.Command, err = wholeCommand(c, one.Config.Place); err != nil {
		return err
	}
	one.MaskFiles = c.IsSet("sources") // a hook has wrapped it
	if one.DirTo, err = pwdFile(c); err != nil {
		return err
	}
	if c.IsSet("approval") {
		one.Approve = one.ApproveBy(c.String("approval"))
	} else if c.Bool("ask") {
		one.Approve = func(v policy.Verdict) (bool, error) { return askAtTerminal(one.Request.Command, v) }
	}
	result, err := one.Run()
	if result.Refused {
		err = printer(os.Stderr).Verdict(os.Stderr, one.Request.Command, result.Verdict)
	}
	for _, note := range result.Notes {
		warn(note)
	}
	if err == nil && one.Capture {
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

// askAtTerminal never reads stdin, which belongs to the command and may be the agent's.
func askAtTerminal(command string, v policy.Verdict) (bool, error) {
	if v.Decision != policy.Ask {
		return false, nil
	}
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return false, errors.New("there is no terminal to ask at")
	}
	defer tty.Close()
	if err := printer(tty).Verdict(tty, command, v); err != nil {
		return false, err
	}
	var question strings.Builder
	for line := range strings.SplitSeq(command, "\n") {
		question.WriteString("  $ " + report.Escape(line) + "\n")
	}
	if _, err := fmt.Fprintf(tty, "%sRun it? [y/N] ", question.String()); err != nil {
		return false, err
	}
	reply, _ := bufio.NewReader(tty).ReadString('\n') // the end of input is a no
	reply = strings.ToLower(strings.TrimSpace(reply))
	return reply == "y" || reply == "yes", nil
}
