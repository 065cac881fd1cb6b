package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/internal/workspace"
	"github.com/shellguard/shellguard/policy"
)

func init() { register(subcommand{"guard", 70, call.StatusFailed, guardCommand}) }

func guardCommand() *cli.Command {
	list := func(name, usage string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	}
	return &cli.Command{
		Name:      "guard",
		Usage:     "run a program in a folder, and revert the changes that were not permitted",
		ArgsUsage: "-- PROGRAM [ARGS...]",
		Description: "Exits with the program's status, or 123 if anything was reverted, 124 if it timed out,\n" +
			"and 125 if shellguard failed. Without --mode, the flags add to the policy's [workspace].\n" +
			"Globs and no-exec files are relative to the root.\n\n" +
			"Examples:\n" +
			"  shellguard guard --mode restricted --allow strategy.py --no-exec strategy.py -- my-agent\n" +
			"  shellguard guard --mode strict --report /tmp/report.json -- make lint",
		Flags: policyFlags(
			&cli.StringFlag{Name: "root", Usage: "guard `DIR`, and run the program there (default: the current directory)"},
			&cli.StringFlag{Name: "mode", Usage: "`MODE` is strict (nothing may change), restricted (see --allow and --deny) or open"},
			list("allow", "permit changes only to `GLOB`"),
			list("deny", "permit no change to `GLOB`, even if it is ignored"),
			boolFlag("allow-new-files", "keep new files that are not denied"),
			list("ignore", "neither save, compare nor delete `GLOB`"),
			boolFlag("no-default-ignore", "do not ignore "+strings.Join(workspace.DefaultIgnore, ", ")),
			list("no-exec", "keep `FILE` from being run"),
			boolFlag("lock-parent", "clear the write bit of the root's parent for the run"),
			confineFlag(), timeoutFlag(),
			&cli.StringFlag{Name: "report", Usage: "write the run and its changes to `FILE` as JSON"},
			boolFlag("prompt", "print the rules as text for the agent's system prompt, and run nothing"),
		),
		Action: guardAction,
	}
}

func guardAction(c *cli.Context) error {
	p, err := loadPolicy(c)
	if err != nil {
		return err
	}
	w, err := guardSettings(c, p.Settings())
	if err != nil {
		return usageError(c, err, false)
	}
	if c.Bool("prompt") {
		_, err := fmt.Print(w.Rules().Prompt())
		return err
	}
	if c.NArg() == 0 {
		return usageError(c, errors.New("expected a program after --"), false)
	}
	mode, err := confineMode(c)
	if err != nil {
		return err
	}
	store, err := workspaceStore(p.Settings().Place)
	if err != nil {
		return err
	}
	status, args := 0, c.Args().Slice()
	run, err := call.Guard(p.Settings(), store, w.Report.Name, workspace.Job{
		Root: w.Root.Name, Rules: w.Rules(), Via: "guard", Program: args, WarnUnmatched: true,
		Start: func(around workspace.Surroundings) (workspace.Outcome, error) {
			outcome, err := startProgram(p, mode, around, args, time.Duration(w.Timeout))
			status = outcome.Status
			return outcome, err
		},
	})
	if run != nil {
		warn(strings.Join(run.Summary(), "\n"))
		status = run.ExitCode()
	}
	if err != nil {
		return err
	}
	return exit(status)
}

// guardSettings lays the flags over the policy's section, unless --mode starts afresh.
func guardSettings(c *cli.Context, s *settings.Settings) (w settings.Workspace, err error) {
	if w.Root.Name = s.Dir; s.Workspace != nil && !c.IsSet("mode") {
		w = *s.Workspace
		w.Root.Name = s.WorkspaceRoot()
	} else {
		w.Mode = c.String("mode")
	}
	for name, path := range map[string]*settings.Path{"root": &w.Root, "report": &w.Report} {
		if c.String(name) != "" {
			path.Name = s.Abs(c.String(name))
		} else if c.IsSet(name) {
			return w, fmt.Errorf("--%s is empty", name)
		}
	}
	for name, list := range map[string]*[]string{"allow": &w.Allow, "deny": &w.Deny, "ignore": &w.Ignore, "no-exec": &w.NoExec} {
		*list = slices.Concat(*list, c.StringSlice(name))
	}
	w.AllowNewFiles = w.AllowNewFiles || c.Bool("allow-new-files")
	w.NoDefaultIgnore = w.NoDefaultIgnore || c.Bool("no-default-ignore")
	w.LockParent = w.LockParent || c.Bool("lock-parent")
	limit, err := timeout(c)
	if c.IsSet("timeout") {
		w.Timeout = settings.Duration(limit)
	}
	return w, errors.Join(err, w.Rules().Validate())
}

func startProgram(p *policy.Policy, mode string, around workspace.Surroundings, args []string, limit time.Duration) (workspace.Outcome, error) {
	sandbox, err := confine.ForProgram(p, mode, around.Root)
	if err != nil {
		return workspace.Outcome{}, err
	}
	path := args[0]
	if strings.Contains(path, "/") && !filepath.IsAbs(path) {
		path = around.Root + "/" + path
	}
	if path, err = exec.LookPath(path); err != nil {
		return workspace.Outcome{}, fmt.Errorf("cannot run %s: %w", args[0], errors.Unwrap(err))
	}
	env := runner.WithVariable(call.Beneath(around, os.Environ()), "PWD", around.Root)
	options := runner.Options{Timeout: limit, StopLeftovers: true, Overhear: sandbox.Confined()}
	ended, err := sandbox.Run(runner.Process{Path: path, Args: args, Dir: around.Root, Env: env}, options)
	if ended.TimedOut {
		warn("timed out after " + limit.String())
	}
	if err == nil {
		warn(sandbox.Advice(ended))
	}
	return workspace.Outcome{Status: ended.Status, TimedOut: ended.TimedOut, Confined: sandbox.Confined()}, err
}
