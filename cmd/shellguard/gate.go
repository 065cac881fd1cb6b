package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/gate"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
)

func gateCommand() *cli.Command {
	return &cli.Command{
		Name:  "gate",
		Usage: "keep a generated agent file within what its task asked for",
		Description: "A generated agent gets no shell unless its task asked for one.\n\n" +
			"Example:\n  shellguard gate apply --topic 'Summarise papers on sleep' draft.yaml -o agents.yaml",
		Subcommands: []*cli.Command{
			{
				Name:        "tools",
				Usage:       "print the task's tool allow-list, and the words that earned it",
				Description: "Example:\n  shellguard gate tools --topic 'Chart stock prices with Python' --json",
				Flags:       topicFlags(boolFlag("json", "print the result as JSON")),
				Action:      gateTools,
			},
			{
				Name:        "fence",
				Usage:       "print the fenced topic and the allow-list, for your own prompt",
				Description: "Example:\n  shellguard gate fence --topic \"$TOPIC\" >> prompt.txt",
				Flags:       topicFlags(),
				Action:      gateFence,
			},
			gateApplyCommand(),
			gateGenerateCommand(),
		},
	}
}

func topicFlags(more ...cli.Flag) []cli.Flag {
	return append(append([]cli.Flag{
		&cli.StringFlag{Name: "topic", Usage: "the task, as `TEXT` that is not trusted (required)"},
		&cli.StringFlag{Name: "code-execution", Usage: "override the topic and the policy: `MODE` is never, always or topic"},
	}, more...), policyFlags()...)
}

// gateOptions reads topicFlags.
func gateOptions(c *cli.Context) (o gate.Options, err error) {
	if strings.TrimSpace(c.String("topic")) == "" {
		return o, usageError(c, errors.New("--topic is missing or empty"))
	}
	setup, err := load(c, overrides(c, "code-execution", config.GateCodeExecution)...)
	if err != nil {
		return o, err
	}
	loaded := setup.Config
	report.Warn(strings.Join(loaded.Notices, "\n"))
	if len(loaded.Sources) > 0 {
		o.Policy = setup.Policy
	}
	o.Dir = loaded.Dir
	o.Scope, err = gate.NewScope(c.String("topic"), gate.Section{
		CodeExecution: loaded.Text(config.GateCodeExecution),
		Keywords:      loaded.ByCategory(config.GateKeywords),
		Tools:         loaded.ByCategory(config.GateTools),
	})
	return o, err
}

// gateScope is gateOptions for a command that takes no operand.
func gateScope(c *cli.Context) (gate.Scope, error) {
	if c.NArg() > 0 {
		return gate.Scope{}, usageError(c, fmt.Errorf("unexpected argument %q; put quotes round the topic", c.Args().First()))
	}
	o, err := gateOptions(c)
	return o.Scope, err
}

func gateTools(c *cli.Context) error {
	scope, err := gateScope(c)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printScope(scope)
	}
	code := "no"
	if scope.CodeExecution {
		code = "yes"
	}
	if scope.DecidedBy != "topic" {
		code += " (set to " + scope.DecidedBy + ", whatever the topic says)"
	}
	text := "tools: " + strings.Join(scope.Tools, " ") + "\ncode execution: " + code + "\n"
	for _, match := range scope.Matches {
		text += "matched: " + strconv.Quote(match.Word) + " for " + match.Category + "\n"
	}
	_, err = fmt.Print(text)
	return err
}

// printScope escapes what JSON leaves as it is and a terminal may obey, such as U+009B.
func printScope(scope gate.Scope) error {
	var text strings.Builder
	if err := printJSON(&text, scope); err != nil {
		return err
	}
	_, err := fmt.Print(gate.EscapeControls(text.String()))
	return err
}

func gateFence(c *cli.Context) error {
	scope, err := gateScope(c)
	if err == nil {
		_, err = fmt.Print(scope.Fence())
	}
	return err
}
