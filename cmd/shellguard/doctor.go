package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/doctor"
	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/internal/state"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "show the policy in force, and what is wrong with the set-up",
		Description: "Exits 0 if all is well, 1 if there is a problem, and 2 if the policy does not load.\n\n" +
			"Example:\n  shellguard doctor --preset coding",
		Flags:  policyFlags(),
		Action: doctorAction,
	}
}

func doctorAction(c *cli.Context) error {
	if err := noOperands(c); err != nil {
		return err
	}
	place, err := state.NewPlace("", nil)
	if err != nil {
		return err
	}
	setup, notLoaded := load(c)
	checkup := doctor.Examine(place, setup)
	for _, line := range checkup.Lines {
		fmt.Println(report.Escape(line))
	}
	if notLoaded != nil {
		return notLoaded
	}
	return exit(min(checkup.Problems, 1))
}
