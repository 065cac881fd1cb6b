package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/grants"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/call/report"
)

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name:  "review",
		Usage: "go through what was stopped here, and allow it once or for good",
		Description: "At a terminal, one key accepts a grant, or allows a waiting call once.\n\n" +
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
		if !asks {
			continue
		}
		if goesOn, err := askAbout(setup, cause); err != nil || !goesOn {
			return err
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
	for _, q := range cause.Questions {
		fmt.Printf("  waiting: %s\n    to allow it once: %s\n", report.Escape(q.Command), report.Escape(q.Once))
	}
}

// askAbout takes the person's answer to a cause, and reports whether they want to see the next.
func askAbout(setup call.Setup, cause *grants.Cause) (goesOn bool, err error) {
	waiting := slices.DeleteFunc(slices.Clone(cause.Questions), func(q *grants.Question) bool { return q.IsAnswered(setup.Config.Place) })
	var choices string
	if cause.Line != "" {
		choices += "[r] in this repository  [u] everywhere  "
	}
	if len(waiting) > 0 {
		choices += "[o] once  [d] no, and drop the question  "
	}
	if choices == "" {
		return true, nil
	}
	key := readKey("  Allow it? " + choices + "[n] no  [q] quit ")
	switch {
	case (key == 'r' || key == 'u') && cause.Line != "":
		err = grant(setup, cause.Grant, grants.Terms{ForUser: key == 'u'})
	case key == 'o':
		for _, q := range waiting {
			if len(waiting) == 1 || readKey("  $ "+firstLine(q.Command)+"  [y] once  [n] no ") == 'y' {
				err = errors.Join(err, allowOnce(setup.Config.Place, q.ID))
			}
		}
	case key == 'd':
		for _, q := range waiting {
			q.Drop(setup.Config.Place)
		}
	}
	return key != 'q', err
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
