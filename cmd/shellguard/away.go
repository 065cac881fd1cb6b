package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/report"
)

func awayCommand() *cli.Command {
	return &cli.Command{
		Name:      "away",
		Usage:     "have questions refused at once, and kept until you are back",
		ArgsUsage: "[off]",
		Description: "The agent is told to go on with other work. It holds in every project.\n\n" +
			"Examples:\n" +
			"  shellguard away --for 8h\n" +
			"  shellguard away off",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "for", Usage: "let it end after `DURATION`, such as 8h or 3d"}},
		Action: away,
	}
}

func away(c *cli.Context) error {
	place, err := dirs.NewPlace("", nil)
	if err == nil {
		err = refuseInSandbox(place, "the record of your absence")
	}
	if err != nil {
		return err
	}
	if c.NArg() == 1 && c.Args().First() == "off" {
		return comeBack(c, place)
	}
	length, err := lifetimeFlag(c)
	if err = errors.Join(err, noOperands(c)); err != nil {
		return err
	}
	until, end := time.Time{}, "you run `shellguard away off`"
	if length > 0 {
		until = time.Now().Add(length)
		end = until.Format("Mon 2 Jan 15:04")
	}
	if err := approvals.SetAwayUntil(place, until); err != nil {
		return err
	}
	fmt.Printf("You are away until %s. Questions are refused at once, and kept for `shellguard status`.\n", end)
	warnOfPrompts(place)
	return nil
}

func comeBack(c *cli.Context, place dirs.Place) error {
	if c.IsSet("for") {
		return usageError(c, errors.New("away off takes no flags"))
	}
	if !approvals.IsAway(place) {
		fmt.Println("You were not away, or that has ended by itself. To see what happened: shellguard status")
		return nil
	}
	if err := approvals.SetAwayUntil(place, time.Now()); err != nil {
		return err
	}
	fmt.Println("You are back, and will be asked again. To see what happened: shellguard status")
	return nil
}

// warnOfPrompts names each guarded harness that may still wait at a prompt of its own.
func warnOfPrompts(place dirs.Place) {
	binary, _ := os.Executable() // without it, a hook is still known by its name
	for _, h := range harness.All {
		for _, hook := range install.Examine(h, place, binary).Installed {
			switch {
			case hook.LacksPromptEvent:
				report.Warn(h.Title + "'s own prompts will still wait for you, until you run this and restart it: " + hook.Reinstall(h))
			case h.PromptEvent != "":
			case h.Layout.Unattended != "":
				report.Warn(h.Title + " lets no hook answer its own prompts. To switch them off, " + h.Layout.Unattended)
			default:
				report.Warn(h.Title + "'s own prompts, if you have left any on, will still wait for you")
			}
		}
	}
}
