package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/policy"
)

func init() { register(subcommand{"doctor", 50, statusUsage, doctorCommand}) }

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "show the policy in force, and what is wrong with the set-up",
		Description: "Exits 0 if all is well, 1 if there is a problem, and 2 if the policy does not load.\n\n" +
			"Example:\n  shellguard doctor --preset coding",
		Flags:  policyFlags(),
		Action: doctor,
	}
}

// An examination is one part of doctor's report. Each is added by its own file.
type examination struct {
	order   int
	title   string
	examine func(*checkup)
}

var examinations []examination

// A checkup is the report being written.
type checkup struct {
	place    settings.Place
	policy   *policy.Policy // nil if it did not load
	problems int
}

func (*checkup) say(format string, args ...any) {
	fmt.Println("  " + report.Escape(fmt.Sprintf(format, args...)))
}

func (d *checkup) problem(format string, args ...any) {
	d.problems++
	d.say("PROBLEM: "+format, args...)
}

func doctor(c *cli.Context) error {
	if c.NArg() > 0 {
		return usageError(c, fmt.Errorf("unexpected argument %q", c.Args().First()), false)
	}
	place, err := settings.NewPlace("", nil)
	if err != nil {
		return err
	}
	d := checkup{place: place}
	d.policy, err = loadPolicy(c)
	slices.SortFunc(examinations, func(a, b examination) int { return a.order - b.order })
	for _, e := range examinations {
		fmt.Println(e.title)
		e.examine(&d)
	}
	if err != nil {
		return err
	}
	return exit(min(d.problems, 1))
}
