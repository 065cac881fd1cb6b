package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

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

// flagsFirst lets flags follow operands, as in "shellguard hook claude --wrap",
// which urfave/cli v2 does not. What follows "--" stays as it is.
func flagsFirst(commands []*cli.Command, args []string) []string {
	i := slices.IndexFunc(commands, func(c *cli.Command) bool { return len(args) > 0 && c.Name == args[0] })
	if i < 0 {
		return args
	}
	command := commands[i]
	if command.Subcommands != nil {
		return append(args[:1:1], flagsFirst(command.Subcommands, args[1:])...)
	}
	flags, operands := args[:1:1], []string{}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, operands, rest[1:])
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case len(rest) > 1:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		default:
			return append(flags, arg) // for the library to complain of
		}
	}
	return append(flags, operands...)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		valued, ok := flag.(cli.DocGenerationFlag)
		return ok && valued.TakesValue() && slices.Contains(flag.Names(), name)
	})
}
