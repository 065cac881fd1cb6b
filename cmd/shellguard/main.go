// Shellguard checks the shell commands of AI agents against a policy, and runs
// those that pass. This package holds flags and printing, and decides nothing.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/report"
)

// version is set by the release build.
var version string

func main() {
	growStack(0)
	os.Exit(run(os.Args[1:]))
}

// A subcommand is built only when it is called, or listed in the help.
type subcommand struct {
	name  string
	order int // in the help
	// failure is the status for bad usage, and for any error without its own.
	failure int
	build   func() *cli.Command
}

// subcommands is filled by each command's file.
var subcommands []subcommand

func register(s subcommand) { subcommands = append(subcommands, s) }

const statusUsage = 2

// An exit ends the program with a status, and says nothing more.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func run(args []string) (status int) {
	args = asShell(args)
	chosen, failure := subcommands, statusUsage
	if i := slices.IndexFunc(subcommands, func(s subcommand) bool { return len(args) > 0 && s.name == args[0] }); i >= 0 {
		chosen, failure = subcommands[i:i+1], subcommands[i].failure
	}
	defer func() {
		if cause := recover(); cause != nil {
			warn(fmt.Sprint("internal error: ", cause))
			status = failure
		}
	}()
	err := dispatch(chosen, args)
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if err != nil {
		warn(err.Error())
		return failure
	}
	return 0
}

func dispatch(chosen []subcommand, args []string) error {
	if len(chosen) == 1 {
		command := chosen[0].build()
		args = flagsFirst(command, args)
		// These run before every command of an agent.
		if name := command.Name; name == "check" || name == "hook" || name == "run" {
			if c := directContext(command, args[1:]); c != nil {
				return command.Action(c)
			}
		}
	}
	return newApp(chosen).Run(append([]string{"shellguard"}, args...))
}

func warn(message string) {
	for line := range strings.Lines(message) {
		fmt.Fprintln(os.Stderr, "shellguard:", report.Escape(strings.TrimSuffix(line, "\n")))
	}
}

func newApp(chosen []subcommand) *cli.App {
	app := &cli.App{
		Name:      "shellguard",
		HelpName:  "shellguard",
		Usage:     "check the shell commands of AI agents against a policy",
		UsageText: "shellguard COMMAND [flags]\nshellguard -c 'shell command'",
		Description: "Examples:\n" +
			"  shellguard check --preset coding 'cat ~/.ssh/id_rsa'\n" +
			"  shellguard run --preset coding 'git status'",
		Version:                   currentVersion(),
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		Action:                    noSuchCommand,
	}
	slices.SortFunc(chosen, func(a, b subcommand) int { return a.order - b.order })
	for _, s := range chosen {
		app.Commands = append(app.Commands, prepare(s.build()))
	}
	return app
}

func prepare(command *cli.Command) *cli.Command {
	command.OnUsageError, command.HideHelpCommand = usageError, true
	for _, sub := range command.Subcommands {
		prepare(sub)
	}
	if command.Action == nil {
		command.Action = noSuchCommand
	}
	return command
}

func noSuchCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("there is no command %q", c.Args().First()), false)
	}
	return errors.Join(cli.ShowSubcommandHelp(c), exit(statusUsage))
}

func usageError(c *cli.Context, err error, inSubcommand bool) error {
	if strings.Contains(err.Error(), "not defined") && !inSubcommand {
		err = fmt.Errorf("%w (flags go after the subcommand)", err)
	} else if strings.Contains(err.Error(), "not defined") && strings.HasPrefix(c.Command.ArgsUsage, "'command'") {
		err = fmt.Errorf("%w (quote the whole command as one argument)", err)
	}
	return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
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

// asShell turns "shellguard -c TEXT", and -lc and -c -l, into a run.
func asShell(args []string) []string {
	for i, arg := range args {
		if i == 0 && !strings.HasPrefix(arg, "-") || arg == "--" {
			break
		}
		if arg == "-c" || arg == "-lc" || arg == "-cl" {
			rest := args[i+1:]
			if len(rest) > 1 && (rest[0] == "-l" || rest[0] == "--") {
				rest = rest[1:]
			}
			flags := slices.DeleteFunc(slices.Clone(args[:i]), func(flag string) bool { return flag == "-l" || flag == "--login" })
			if len(rest) == 1 {
				return slices.Concat([]string{"run"}, flags, []string{"--"}, rest)
			}
			return slices.Concat([]string{"run"}, flags, rest)
		}
	}
	return args
}

// flagsFirst moves flags ahead of the operands, where the flag package wants
// them. What follows "--" stays as it is, after a "--" of its own.
func flagsFirst(command *cli.Command, args []string) []string {
	if len(args) > 1 && command.Command(args[1]) != nil {
		return append(args[:1:1], flagsFirst(command.Command(args[1]), args[1:])...)
	}
	flags, operands := args[:1:1], []string{}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, operands, rest[1:])
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		case takesValue(command, strings.TrimLeft(arg, "-")) && len(rest) > 1:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		case takesValue(command, strings.TrimLeft(arg, "-")):
			return append(flags, arg) // for the flag package to complain of
		default:
			flags = append(flags, arg)
		}
	}
	return append(flags, operands...)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		if text, ok := flag.(*cli.StringFlag); ok { // without the regexp in Names
			return text.Name == name || slices.Contains(text.Aliases, name)
		}
		valued, ok := flag.(cli.DocGenerationFlag)
		return ok && valued.TakesValue() && slices.Contains(flag.Names(), name)
	})
}
