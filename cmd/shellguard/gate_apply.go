package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/gate"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/pathcheck"
)

const gateStatuses = "Exits 0 with a result, 1 if there is none and nothing was written, and 2 for bad\nusage or a bad policy.\n\n"

func gateApplyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "drop from an agents, workflow or job file what its task did not earn",
		ArgsUsage: "FILE | -",
		Description: "Each drop is a WARNING on stderr. With a policy, earned commands must pass it too.\n" + gateStatuses +
			"Example:\n  shellguard gate apply --topic 'Summarise papers on sleep' draft.yaml -o agents.yaml",
		Flags:  gateFileFlags("write to `FILE` instead of stdout"),
		Action: gateApply,
	}
}

func gateGenerateCommand() *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "have a model write the file, and gate its answer",
		ArgsUsage: "-- MODEL-COMMAND...",
		Description: "The command gets the prompt on stdin, and answers on stdout.\n" + gateStatuses +
			"Example:\n  shellguard gate generate --topic 'Summarise papers on sleep' -o agents.yaml -- ollama run llama3",
		Flags: gateFileFlags("write to `FILE` (required)",
			&cli.StringFlag{Name: "type", Value: "agents", Usage: "ask for this `TYPE` of file: agents, workflow or job"},
			&cli.StringFlag{Name: "timeout", Usage: "end the model command after `DURATION`, such as 30s or 5m"},
		),
		Action: gateGenerate,
	}
}

func gateFileFlags(outputUsage string, more ...cli.Flag) []cli.Flag {
	return topicFlags(append(more,
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: outputUsage},
		boolFlag("merge", "add to the output file, and keep all that it holds"),
		&cli.StringFlag{Name: "workspace", Usage: "take the output and the file's own paths from `DIR`, and keep them inside it"},
	)...)
}

// gateFileOptions reads gateFileFlags.
func gateFileOptions(c *cli.Context) (gate.Options, error) {
	o, err := gateOptions(c)
	if err != nil {
		return o, err
	}
	for _, name := range []string{"output", "workspace"} {
		if c.IsSet(name) && c.String(name) == "" {
			return o, fmt.Errorf("--%s is empty", name)
		}
	}
	if c.Bool("merge") && gatePrints(c) {
		return o, usageError(c, errors.New("--merge needs -o FILE"))
	}
	if o.Contain = c.IsSet("workspace"); o.Contain {
		if info, err := os.Stat(c.String("workspace")); err != nil || !info.IsDir() {
			return o, fmt.Errorf("--workspace %s is not a directory", c.String("workspace"))
		}
		o.Dir, err = pathcheck.Resolve(o.Dir, c.String("workspace"))
	}
	return o, err
}

func gatePrints(c *cli.Context) bool { return !c.IsSet("output") || c.String("output") == "-" }

func gateApply(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, fmt.Errorf("expected one file, or - for stdin, and got %d", c.NArg()))
	}
	o, err := gateFileOptions(c)
	if err != nil {
		return err
	}
	input, source := os.Stdin, "stdin"
	if name := c.Args().First(); name != "-" {
		if input, err = os.Open(name); err != nil {
			return err
		}
		defer input.Close()
		source = name
	}
	return gateRefusal(gateFile(c, o, source, func() ([]byte, error) { return gate.ReadAll(input) }))
}

func gateGenerate(c *cli.Context) error {
	switch {
	case c.NArg() == 0:
		return usageError(c, errors.New("expected the model's command after --"))
	case !c.IsSet("output"):
		return usageError(c, errors.New("-o FILE is missing"))
	case c.Bool("merge") && c.String("type") == "job":
		return errors.New("--merge does not work with --type job")
	}
	o, err := gateFileOptions(c)
	if err != nil {
		return err
	}
	o.Type = c.String("type")
	prompt, err := o.Scope.Prompt(o.Type)
	if err != nil {
		return fmt.Errorf("--type %w", err)
	}
	limit, err := timeout(c)
	if err != nil {
		return err
	}
	ctx := c.Context
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer within %s", limit))
		defer cancel()
	}
	return gateRefusal(gateFile(c, o, "answer", func() ([]byte, error) { return gate.Ask(ctx, c.Args().Slice(), prompt, os.Stderr) }))
}

func gateRefusal(err error) error {
	if err == nil {
		return nil
	}
	report.Warn(err.Error())
	return exit(1)
}

// gateFile gates what read returns, and prints or writes the result.
func gateFile(c *cli.Context, o gate.Options, source string, read func() ([]byte, error)) (err error) {
	debug.SetMemoryLimit(gate.HeapTarget)
	var output *gate.Output
	if !gatePrints(c) {
		if output, err = gate.OpenOutput(o.Dir, c.String("output"), o.Contain, c.Bool("merge")); err != nil {
			return err
		}
		defer output.Close()
	}
	content, err := read()
	if err != nil {
		return err
	}
	doc, events, err := gate.Apply(content, o)
	if err != nil {
		return fmt.Errorf("%s: %s", source, report.Escape(err.Error()))
	}
	gateLog(source, events)
	if output != nil {
		if events, err = output.Write(doc); err == nil {
			gateLog(source, events)
		}
		return err
	}
	if content, err = doc.Bytes(); err == nil {
		_, err = os.Stdout.Write(content)
	}
	return err
}

// gateLog gives each event one line, whatever names the file made up.
func gateLog(source string, events []gate.Event) {
	for _, event := range events {
		where := ""
		if event.Line > 0 {
			where = fmt.Sprintf("%s:%d: ", source, event.Line)
		}
		report.Warn(report.Escape(string(event.Level) + ": " + where + event.Message))
	}
}
