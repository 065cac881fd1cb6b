package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/setup"
)

func setupCommand() *cli.Command {
	return &cli.Command{
		Name:      "setup",
		Usage:     "protect your agents: write your policy, install the hooks, and prove that they work",
		ArgsUsage: "[" + harness.Names() + "]...",
		Description: "Without a name it protects every harness that it finds. It shows the changes, and asks once.\n" +
			"A policy that you have stays as it is. Running it again changes nothing.\n" +
			"Exits 0 if each hook is installed and has passed its trials, and 1 if not.\n\n" +
			"Examples:\n  shellguard setup\n  shellguard setup claude --yes --import",
		Flags: []cli.Flag{
			boolFlag("yes", "go ahead without asking", "y"),
			boolFlag("import", "add the permissions that you gave each harness to your policy"),
			&cli.StringFlag{Name: "sandbox", Usage: "`WHOSE` sandbox holds commands: own, harness (" + harnessesWithSandbox() + "), or auto for the stronger"},
			boolFlag("dry-run", "print the files as they would be, and change nothing"),
		},
		Action: setupAction,
	}
}

func setupAction(c *cli.Context) error {
	plan, err := planSetup(c)
	if err != nil {
		return err
	}
	if c.Bool("import") {
		plan.Policy.AcceptImport()
	}
	for _, warning := range plan.Policy.Warnings {
		report.Warn(warning)
	}
	printLines(describePlan(plan, c.Bool("import")))
	if c.Bool("dry-run") {
		return printPlannedFiles(plan)
	}
	if plan.ChangesAnything() && !c.Bool("yes") {
		if err := confirmSetup(plan, c.Bool("import")); err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	if len(plan.Hooks) == 0 {
		report.Warn("no agent is protected yet: install one of " + harness.Names() + ", and run `shellguard setup` again")
		return exit(1)
	}
	// So that an interruption still removes the scratch project.
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return proveHooks(ctx, plan)
}

func planSetup(c *cli.Context) (*setup.Plan, error) {
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return nil, err
	}
	sandbox := c.String("sandbox")
	if !slices.Contains([]string{"", setup.AutoSandbox, setup.OwnSandbox, install.HarnessSandbox}, sandbox) {
		return nil, usageError(c, fmt.Errorf("--sandbox %q is not one of auto, own, harness", sandbox))
	}
	var harnesses []*harness.Harness
	for _, name := range c.Args().Slice() {
		h, err := harness.Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(harnesses, h) {
			harnesses = append(harnesses, h)
		}
	}
	if harnesses == nil {
		harnesses = setup.Present(place)
	}
	binary, err := ownPath(place)
	if err != nil {
		return nil, err
	}
	if install.IsFleeting(binary) {
		return nil, errors.New("`go run` deletes this binary, and the hooks would then refuse every call; `go install ./cmd/...` first")
	}
	return setup.NewPlan(c.Context, place, binary, harnesses, sandbox)
}

// confirmSetup asks the one question, which includes the offer to import.
func confirmSetup(plan *setup.Plan, isImporting bool) error {
	offersImport := plan.Policy.Imports != nil && !isImporting
	choices := "[y/N]"
	if offersImport {
		choices = "[y = yes, i = yes and import, N = no]"
	}
	fmt.Printf("\nGo ahead? %s ", choices)
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if !isTerminal(os.Stdin) {
		fmt.Println()
	}
	switch answer := strings.ToLower(strings.TrimSpace(line)); {
	case answer == "y", answer == "yes":
		return nil
	case offersImport && (answer == "i" || answer == "import"):
		plan.Policy.AcceptImport()
		return nil
	case err != nil && answer == "":
		return errors.New("nothing was changed, as no answer came; --yes goes ahead without one")
	}
	fmt.Println("Nothing was changed.")
	return exit(1)
}

func proveHooks(ctx context.Context, plan *setup.Plan) error {
	var next, unprotected []string
	hasFailed := false
	for _, hook := range plan.Hooks {
		var proofs []setup.Proof
		if hook.Err == nil {
			proofs, hook.Err = setup.Prove(ctx, hook.Target)
		}
		if ctx.Err() != nil {
			return errors.New("the trials were interrupted, after all was written; `shellguard setup` repeats them")
		}
		printLines(describeProofs(hook, proofs))
		if hook.Err != nil || slices.ContainsFunc(proofs, func(p setup.Proof) bool { return p.Failure != nil }) {
			hasFailed = true
			continue
		}
		status := install.Examine(hook.Harness, hook.Place, hook.Binary)
		for _, fault := range status.Switches {
			printLines([]string{"  FAILED  " + fault.Message + "; " + fault.Cure})
			hasFailed = true
		}
		unprotected = append(unprotected, describeUnprotected(hook)...)
		next = append(next, nextSteps(hook, proofs)...)
		if hook.Flags.Wrap && status.OwnSandbox != "" && hook.CanConfine {
			next = append(next, "  "+hook.Harness.Title+": "+status.OwnSandbox+".")
		}
	}
	if next != nil {
		printLines(slices.Concat([]string{"", "Next:"}, next))
	}
	if unprotected != nil {
		printLines(slices.Concat([]string{"", "Not protected here:"}, unprotected))
	}
	if hasFailed {
		report.Warn("not all is protected; `shellguard doctor` says more")
		return exit(1)
	}
	fmt.Println("\nDone. In a project, `shellguard doctor` shows what protects it, and `shellguard undo` takes a call back.")
	return nil
}
