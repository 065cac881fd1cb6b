package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
)

func installCommand() *cli.Command {
	return &cli.Command{
		Name:      "install",
		Usage:     "have an agent harness put its tool calls to shellguard",
		ArgsUsage: harness.Names(),
		Description: "Adds the hook to the harness's settings, and keeps all else in them. The policy flags,\n" +
			"--approve, --approve-contained and --wrap are passed on to the hook.\n\n" +
			"Examples:\n" +
			"  shellguard install claude --preset sandboxed\n" +
			"  shellguard install codex --project --dry-run",
		Flags:  hookFlags(targetFlags()...),
		Action: installAction,
	}
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:        "uninstall",
		Usage:       "take shellguard's hook out of a harness's settings",
		ArgsUsage:   harness.Names(),
		Description: "Example:\n  shellguard uninstall claude",
		Flags:       targetFlags(),
		Action:      uninstallAction,
	}
}

func targetFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag("project", "change the settings of the project in this directory, not the user's"),
		boolFlag("dry-run", "print the file as it would be, and change nothing"),
	}
}

func installTarget(c *cli.Context) (t install.Target, err error) {
	if t.Harness, err = harnessOperand(c); err != nil {
		return t, err
	}
	if t.Place, err = dirs.NewPlace("", nil); err != nil {
		return t, err
	}
	t.Project = c.Bool("project")
	t.Binary, err = ownPath(t.Place)
	return t, err
}

// ownPath returns the path by which a hook should call this binary.
func ownPath(place dirs.Place) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	return install.LastingPath(executable, os.Args[0], place)
}

// flagsForHook returns the flags to pass on, with paths that hold in any directory.
func flagsForHook(c *cli.Context, t install.Target) (flags install.HookFlags, err error) {
	if _, _, err := approvalFlags(c); err != nil {
		return flags, err
	}
	for _, name := range []string{"approve", "approve-contained"} {
		if c.Bool(name) && !t.Harness.Approves {
			return flags, fmt.Errorf("%s does not let a hook skip its prompt; leave out --%s", t.Harness.Title, name)
		}
	}
	if c.Bool("wrap") && !t.Harness.Rewrites {
		return flags, fmt.Errorf("%s does not let a hook change a command; leave out --wrap", t.Harness.Title)
	}
	if _, err := mayBeZsh(c, ""); err != nil {
		return flags, err
	}
	flags = install.HookFlags{
		Preset: c.String("preset"), Shell: c.String("shell"), TrustHook: c.String("trust-hook"),
		Approve: c.Bool("approve"), ApproveContained: c.Bool("approve-contained"), Wrap: c.Bool("wrap"),
	}
	switch isOuter, err := inHarnessSandbox(c, t.Harness); {
	case err != nil:
		return flags, err
	case isOuter && t.Project:
		return flags, errors.New("--sandbox harness is set up in your own settings; leave out --project")
	case isOuter:
		flags.Sandbox, flags.Wrap = install.HarnessSandbox, true
	}
	if c.IsSet("policy") {
		flags.Policy = t.Place.Abs(c.String("policy"))
	}
	if c.IsSet("flow") {
		flags.Flow = t.Place.Abs(c.String("flow"))
	}
	if flags == (install.HookFlags{TrustHook: flags.TrustHook}) && flags.TrustHook != "" {
		flags = t.AlsoTrusting(flags.TrustHook)
	}
	return flags, nil
}

func installAction(c *cli.Context) error {
	t, err := installTarget(c)
	if err != nil {
		return err
	}
	flags, err := flagsForHook(c, t)
	if err != nil {
		return err
	}
	next := t.Next()
	switch setup, err := load(c); {
	case err != nil && namesPolicy(c):
		return err
	case err != nil:
		next = append(next, "Every call is refused until the policy loads: "+err.Error())
	case len(setup.Config.Sources) == 0:
		next = append(next, "There is no policy here, so every call is refused. `shellguard setup` writes one for all your projects.")
	case c.Bool("wrap") && !flags.InHarnessSandbox() && setup.Config.Text(config.ConfineMode) == "off":
		next = append(next, `Commands are not confined until the policy's [confine] has mode = "auto" or "required".`)
	}
	_, isReplacing := t.Installed()
	if !c.Bool("dry-run") {
		if err := t.SetSandbox(flags); err != nil {
			return err
		}
	}
	change, err := t.Install(flags)
	if err == nil {
		err = applyChange(c, change, "Installed the hook in", "The hook is already in")
	}
	if err != nil || c.Bool("dry-run") {
		return err
	}
	printLines(next)
	status := install.Examine(t.Harness, t.Place, t.Binary)
	for _, custom := range status.Custom {
		report.Warn(custom)
	}
	for _, fault := range status.Switches {
		report.Warn(fault.Message)
	}
	for _, fault := range status.Problems {
		if fault.LeavesUnchecked && isReplacing {
			report.Warn("calls now go unchecked: " + fault.Message + "; " + fault.Cure)
		}
	}
	return nil
}

func uninstallAction(c *cli.Context) error {
	t, err := installTarget(c)
	if err != nil {
		return err
	}
	change, err := t.Uninstall()
	if err != nil {
		return err
	}
	for _, custom := range install.Examine(t.Harness, t.Place, t.Binary).Custom {
		report.Warn(custom)
	}
	if err := applyChange(c, change, "Removed the hook from", "There is no hook in"); err != nil || c.Bool("dry-run") {
		return err
	}
	return t.SetSandbox(install.HookFlags{})
}

func printScript(change install.Change) {
	if script := change.Script; script != nil && script.New != nil {
		fmt.Printf("\nWould write %s, a program:\n%s", report.Escape(script.Path), script.New)
	}
}

func applyChange(c *cli.Context, change install.Change, done, needless string) error {
	path := report.Escape(change.Path)
	switch {
	case !change.Needed():
		fmt.Println(needless, path)
	case c.Bool("dry-run") && change.New == nil:
		fmt.Println("Would remove", path)
	case c.Bool("dry-run"):
		fmt.Printf("Would write %s:\n%s", path, change.New)
		printScript(change)
	default:
		if err := change.Apply(); err != nil {
			return fmt.Errorf("cannot change %s: %w", change.Path, err)
		}
		fmt.Println(done, path)
	}
	return nil
}
