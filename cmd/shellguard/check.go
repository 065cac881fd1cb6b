package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/policy"
)

func init() { register(subcommand{"check", 10, statusUsage, checkCommand}) }

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "say whether a command may run, and run nothing",
		ArgsUsage: "'command' | -",
		Description: "Exits 0 to allow, 1 to deny, 3 to ask, and 2 for bad usage or a bad policy.\n\n" +
			"Examples:\n" +
			"  shellguard check --preset coding 'cd src && cat ../../secret'\n" +
			`  echo '{"id":"1","command":"ls"}' | shellguard check --batch --preset coding`,
		Flags: requestFlags(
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
	p, err := loadPolicy(c)
	if err != nil {
		return err
	}
	// Judge it as run would. With no shell at all, that is as bash.
	shell, _ := runner.FindShell(os.Getenv("PATH"))
	r.Dialect, r.Explain = shell.Dialect, c.Bool("verbose")
	if c.Bool("batch") {
		return batch(p, r, os.Stdin, os.Stdout)
	}
	verdict := p.Check(r)
	if c.Bool("json") {
		err = printJSON(os.Stdout, verdict)
	} else {
		err = printer(os.Stdout).Verdict(os.Stdout, r.Command, verdict)
	}
	if err != nil {
		return err
	}
	return [...]exit{policy.Deny: 1, policy.Ask: 3, policy.Allow: 0}[verdict.Decision]
}
