package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/shellguard/shellguard/internal/call/grants"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/call/report"
)

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name:  "review",
		Usage: "group what was stopped in this project by cause, with the grant for each",
		Description: "At a terminal, one key accepts a grant.\n\n" +
			"Examples:\n" +
			"  shellguard review\n" +
			"  shellguard review --since 24h --json",
		Flags: policyFlags(
			&cli.StringFlag{Name: "since", Value: "7d", Usage: "look at calls since `TIME`: a date, or an age such as 2h or 7d"},
			boolFlag("json", "print JSON"),
		),
		Action: review,
		After:  refreshSandboxes,
	}
}

func review(c *cli.Context) error {
	since, err := logsearch.ParseTime(c.String("since"), time.Now())
	if err = errors.Join(err, noOperands(c)); err != nil {
		return err
	}
	setup, err := load(c)
	if err != nil {
		return err
	}
	causes, warnings, err := grants.Review(setup, since)
	report.Warn(strings.Join(warnings, "\n"))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(os.Stdout, causes)
	case len(causes) == 0:
		report.Warn("nothing was stopped here in that time")
	}
	asks := isTerminal(os.Stdin) && isTerminal(os.Stdout)
	for _, cause := range causes {
		printCause(cause)
		if !asks || cause.Line == "" {
			continue
		}
		switch key := readKey("  Allow it? [r] in this repository  [u] everywhere  [n] no  [q] quit "); key {
		case 'r', 'u':
			if err := grant(setup, cause.Grant, grants.Terms{ForUser: key == 'u'}); err != nil {
				return err
			}
		case 'q':
			return nil
		}
	}
	return nil
}

func printCause(cause *grants.Cause) {
	fmt.Printf("%d × %s [%s]\n", cause.Count, report.Escape(cause.Message), report.Escape(string(cause.Code)))
	for _, example := range cause.Examples {
		fmt.Println("  $ " + firstLine(example))
	}
	if cause.Line != "" {
		fmt.Println("  to allow it: " + report.Escape(cause.Line))
	}
}

// readKey takes an interrupt, the end of input and any failure for "q".
func readKey(prompt string) byte {
	const interrupt, endOfInput = 3, 4
	defer fmt.Println()
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return 'q'
	}
	defer term.Restore(int(os.Stdin.Fd()), before) //nolint:errcheck // the terminal has gone
	fmt.Print(prompt)
	var key [1]byte
	if _, err := os.Stdin.Read(key[:]); err != nil || key[0] == interrupt || key[0] == endOfInput {
		return 'q'
	}
	return key[0]
}
