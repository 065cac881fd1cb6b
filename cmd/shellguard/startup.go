package main

import (
	"flag"
	"io"

	"github.com/urfave/cli/v2"
)

// growStack makes the stack large once, while it is shallow and cheap to move,
// which saves about 3% of a check's whole time.
//
//go:noinline
func growStack(index int) byte {
	if index == 0 {
		return 0
	}
	var frame [48 << 10]byte
	frame[index] = 1
	return frame[index/2]
}

// directContext parses the flags of a plain call without cli.App, which builds
// its help and runs a regexp over every name first. For anything else, help and
// mistakes included, it returns nil, and the App sees to it.
func directContext(command *cli.Command, args []string) *cli.Context {
	if command.Subcommands != nil || command.Before != nil {
		return nil
	}
	set := flag.NewFlagSet(command.Name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, f := range command.Flags {
		switch f := f.(type) {
		case *cli.StringFlag:
			if f.Required || f.Aliases != nil {
				return nil
			}
			set.String(f.Name, f.Value, "")
		case *cli.BoolFlag:
			value := set.Bool(f.Name, f.Value, "")
			for _, alias := range f.Aliases {
				set.BoolVar(value, alias, f.Value, "")
			}
		case *cli.GenericFlag:
			set.Var(f.Value, f.Name, "")
		default:
			return nil
		}
	}
	if set.Parse(args) != nil {
		return nil
	}
	c := cli.NewContext(nil, set, nil)
	c.Command = &cli.Command{Name: command.Name, HelpName: "shellguard " + command.Name, ArgsUsage: command.ArgsUsage}
	return c
}
