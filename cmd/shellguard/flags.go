package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// commandOperand is how the help shows a shell command.
const commandOperand = "'command' | -"

var policyFlagNames = []string{"policy", "preset", "flow"}

func policyFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "policy", Usage: "put the policy in `FILE` on top of the user's"},
		&cli.StringFlag{Name: "preset", Usage: "use the built-in policy `NAME` (" + strings.Join(config.PresetNames(), ", ") + ") in place of a file"},
		&cli.StringFlag{Name: "flow", Usage: "take {{flow.dir}} from this workflow file or directory `PATH`"},
	}, more...)
}

func requestFlags(more ...cli.Flag) []cli.Flag {
	return append(policyFlags(
		&cli.StringFlag{Name: "cwd", Usage: "start the command in `DIR`"},
		&cli.GenericFlag{Name: "env", Value: environment{}, Usage: "add `NAME=value` to the command's environment; repeatable"},
		boolFlag("json", "print the result as JSON"),
	), more...)
}

func boolFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, DisableDefaultText: true}
}

func timeoutFlag() cli.Flag {
	return &cli.StringFlag{Name: "timeout", Usage: "end the whole process tree after `DURATION`, such as 30s or 5m"}
}

func confineFlag() cli.Flag {
	return &cli.StringFlag{Name: "confine", Usage: "have the kernel enforce the paths: `MODE` is off, auto or required"}
}

// An environment collects --env flags.
type environment map[string]string

func (e environment) String() string { return "" }

func (e environment) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("expected NAME=value")
	}
	e[name] = value
	return nil
}

func policyOptions(c *cli.Context) (policy.Options, error) {
	for _, name := range policyFlagNames {
		if c.IsSet(name) && c.String(name) == "" { // as from an unset variable; another policy must not stand in
			return policy.Options{}, fmt.Errorf("--%s is empty", name)
		}
	}
	return policy.Options{File: c.String("policy"), Preset: c.String("preset"), Flow: c.String("flow")}, nil
}

// load returns the policy that policyFlags name, with confineFlag laid over it where the command has that.
func load(c *cli.Context, flags ...config.Flag) (call.Setup, error) {
	options, err := policyOptions(c)
	if err != nil {
		return call.Setup{}, err
	}
	return call.Load(options, append(flags, overrides(c, "confine", config.ConfineMode)...)...)
}

// overrides returns a flag's value as one for a key of the policy, if it is given.
func overrides(c *cli.Context, name string, key config.Key) []config.Flag {
	if !c.IsSet(name) {
		return nil
	}
	return []config.Flag{{Name: "--" + name, Key: key, Text: c.String(name)}}
}

// namesPolicy reports whether any of policyFlags is given.
func namesPolicy(c *cli.Context) bool { return slices.ContainsFunc(policyFlagNames, c.IsSet) }

// request reads the flags of requestFlags, but not the command.
func request(c *cli.Context) policy.Request {
	return policy.Request{Dir: c.String("cwd"), Env: c.Generic("env").(environment)}
}

// commandText returns the one operand, or stdin for "-".
func commandText(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", usageError(c, fmt.Errorf("expected the command as one quoted argument, and got %d", c.NArg()))
	}
	if c.Args().First() != "-" {
		return c.Args().First(), nil
	}
	var text strings.Builder
	// One byte over the limit is enough for the check to name it.
	if _, err := io.Copy(&text, io.LimitReader(os.Stdin, parser.MaxBytes+1)); err != nil {
		return "", fmt.Errorf("cannot read the command from stdin: %w", err)
	}
	return text.String(), nil
}

// timeout reads timeoutFlag. A bare number is seconds.
func timeout(c *cli.Context) (time.Duration, error) {
	text := c.String("timeout")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if c.IsSet("timeout") && (err != nil || duration < 0) {
		return 0, fmt.Errorf("--timeout %q is not a duration such as 30s or 5m", c.String("timeout"))
	}
	return duration, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func printJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func shellFlag(fallback string) cli.Flag {
	return &cli.StringFlag{Name: "shell", Usage: "the shell that will run the command: `NAME` is bash or zsh", DefaultText: fallback}
}

// mayBeZsh is true of fish and its like too, in whose place a harness starts zsh.
func mayBeZsh(c *cli.Context, usersShell string) (bool, error) {
	switch named := c.String("shell"); {
	case named == "bash", named == "zsh":
		return named == "zsh", nil
	case c.IsSet("shell"):
		return false, fmt.Errorf("--shell %q is not one of bash, zsh", named)
	}
	return usersShell != "" && !slices.Contains([]string{"bash", "sh", "dash"}, filepath.Base(usersShell)), nil
}
