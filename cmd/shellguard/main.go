// Shellguard checks the shell commands of AI agents against a policy, and runs
// those that pass. This package holds flags and printing, and decides nothing.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
)

// version is set by the release build.
var version string

func main() {
	call.TakeOver()
	os.Exit(run(os.Args[1:]))
}

const statusUsage = 2

// commands lists every subcommand. The help has the everyday ones first, and then the categories by name.
func commands() []*cli.Command {
	return slices.Concat(
		[]*cli.Command{setupCommand(), awayCommand(), statusCommand(), diffCommand(), undoCommand(), rewindCommand(), allowCommand(), reviewCommand(), doctorCommand()},
		inCategory("Commands and their log", runCommand(), checkCommand(), logCommand()),
		inCategory("Experiments", guardCommand(), recoverCommand(), workspaceCommand(), gateCommand()),
		inCategory("Harnesses", installCommand(), uninstallCommand(), hookCommand(), exportCommand(), prefixCommand()),
		inCategory("Policy", initCommand(), importCommand(), trustCommand(), revokeCommand()),
		inCategory("Shell and editor", completionCommand(), schemaCommand(), completeCommand(), manualCommand()),
	)
}

func inCategory(name string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = name
	}
	return commands
}

// failureStatus is for bad usage, and for any error that has no status of its
// own. Where the status is usually another program's, it is one that programs
// rarely use. From a hook, 2 with a message blocks the call in every harness.
func failureStatus(args []string) int {
	if len(args) > 0 && (args[0] == "run" || args[0] == "guard" || args[0] == "prefix") {
		return call.StatusFailed
	}
	return statusUsage
}

// An exit ends the program with a status, and says nothing more.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func run(args []string) (status int) {
	args = asShell(args)
	defer func() {
		if cause := recover(); cause != nil {
			report.Warn(fmt.Sprint("internal error: ", cause))
			status = failureStatus(args)
		}
	}()
	app := newApp()
	err := app.Run(append([]string{app.Name}, flagsFirst(app.Commands, args)...))
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if err != nil {
		report.Warn(err.Error())
		return failureStatus(args)
	}
	return 0
}

func newApp() *cli.App {
	return &cli.App{
		Name:      "shellguard",
		HelpName:  "shellguard",
		Version:   currentVersion(),
		Usage:     "check the shell commands of AI agents against a policy",
		UsageText: "shellguard COMMAND [flags]\nshellguard -c 'shell command'",
		Description: "Examples:\n" +
			"  shellguard setup\n" +
			"  shellguard away --for 8h\n" +
			"  shellguard status\n" +
			"  shellguard run --preset sandboxed 'make test'",
		Commands:                  withErrorHandling(commands()),
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              flagError,
		Action:                    noSuchCommand,
	}
}

func withErrorHandling(commands []*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand = flagError, true
		withErrorHandling(command.Subcommands)
		if command.Action == nil {
			command.Action = noSuchCommand
		}
	}
	return commands
}

func noSuchCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("there is no command %q", c.Args().First()))
	}
	return errors.Join(cli.ShowSubcommandHelp(c), exit(statusUsage))
}

// flagError adds the likeliest cause of a flag that was not understood.
func flagError(c *cli.Context, err error, inSubcommand bool) error {
	switch {
	case !inSubcommand:
		err = fmt.Errorf("%w (flags go after the subcommand)", err)
	case c.Command.ArgsUsage == commandOperand:
		err = fmt.Errorf("%w (quote the whole command as one argument)", err)
	}
	return usageError(c, err)
}

func usageError(c *cli.Context, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
}

func noOperands(c *cli.Context) error {
	if c.NArg() > 0 {
		return usageError(c, fmt.Errorf("unexpected argument %q", c.Args().First()))
	}
	return nil
}

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
