package main

import (
	"errors"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/policy"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "say whether a command may run, and run nothing",
		ArgsUsage: commandOperand,
		Description: "Exits 0 to allow, 1 to deny, 3 to ask, and 2 for bad usage or a bad policy.\n" +
			"Without --confine, it takes it that nothing will confine the command.\n\n" +
			"Examples:\n" +
			"  shellguard check --preset sandboxed 'cd src && cat ../../secret'\n" +
			`  echo '{"id":"1","command":"ls"}' | shellguard check --batch --preset sandboxed`,
		Flags: requestFlags(
			&cli.StringFlag{Name: "confine", Usage: "give the verdict that run would reach under `MODE`: off, auto or required"},
			shellFlag("bash"),
			boolFlag("batch", "answer JSON lines {id, command, cwd, env} from stdin, one verdict a line"),
			boolFlag("verbose", "list each segment, its executable and its paths", "v"),
		),
		Action: check,
	}
}

func check(c *cli.Context) error {
	r := request(c)
	var err error
	if !c.Bool("batch") {
		r.Command, err = commandText(c)
	} else if c.NArg() > 0 {
		err = errors.New("--batch reads its commands from stdin, and takes none as an argument")
	}
	if err != nil {
		return err
	}
	setup, err := load(c)
	if err != nil {
		return err
	}
	if r.MayBeZsh, err = mayBeZsh(c, ""); err != nil {
		return err
	}
	r.Explain = c.Bool("verbose")
	one := call.Call{Setup: setup, Request: r, Unconfined: !c.IsSet("confine")}
	if c.Bool("batch") {
		return batch(one, os.Stdin, os.Stdout)
	}
	verdict, err := one.Decide()
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(os.Stdout, verdict)
	} else {
		report.Warn(strings.Join(verdict.Notices, "\n"))
		err = report.PrinterFor(os.Stdout).Verdict(os.Stdout, r.Command, verdict)
	}
	if err != nil {
		return err
	}
	if verdict.Proceeds() {
		return nil
	}
	return [...]exit{policy.Deny: 1, policy.Ask: 3}[verdict.Decision]
}
