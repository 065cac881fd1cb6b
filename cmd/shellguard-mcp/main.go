// Shellguard-mcp offers shellguard's check and run as MCP tools over stdio. It
// is a binary of its own because the SDK would slow every start of shellguard.
package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/mcpserver"
	"github.com/shellguard/shellguard/internal/base/manual"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// version is set by the release build.
var version string

func main() {
	call.TakeOver()
	if err := newApp().Run(os.Args); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "shellguard-mcp:", report.Escape(line))
		}
		os.Exit(2)
	}
}

func newApp() *cli.App {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	return &cli.App{
		Name:      "shellguard-mcp",
		HelpName:  "shellguard-mcp",
		Usage:     "serve a guarded shell to an MCP client over stdio",
		UsageText: "shellguard-mcp [flags]",
		Description: "An MCP client starts this in the project's directory. It offers two tools: shell,\n" +
			"which is `shellguard run --json`, and check. Exits 2 for bad usage or a bad policy.\n\n" +
			"Examples:\n" +
			"  shellguard-mcp --preset sandboxed --timeout 5m\n" +
			"  claude mcp add shellguard -- shellguard-mcp --preset sandboxed",
		Version:         cmp.Or(version, "(devel)"),
		HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "policy", Usage: "put the policy in `FILE` on top of the user's"},
			&cli.StringFlag{Name: "preset", Usage: "use the built-in policy `NAME` (" + strings.Join(config.PresetNames(), ", ") + ") in place of a file"},
			&cli.StringFlag{Name: "flow", Usage: "take {{flow.dir}} from this workflow file or directory `PATH`"},
			&cli.StringFlag{Name: "confine", Usage: "have the kernel enforce the paths: `MODE` is off, auto or required"},
			&cli.DurationFlag{Name: "timeout", Value: 2 * time.Minute, Usage: "end a call that sets no timeout of its own after `DURATION`"},
			&cli.IntFlag{Name: "max-output", Value: 16 << 10, Usage: "keep `BYTES` of a call's stdout, and of its stderr: half from each end"},
			&cli.BoolFlag{Name: "manual", Hidden: true},
		},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return fmt.Errorf("%w; see `shellguard-mcp --help`", err)
		},
		Action: start,
	}
}

// The range of --max-output.
const (
	leastOutput = 256
	mostOutput  = 16 << 20
)

func newOptions(c *cli.Context) (mcpserver.Options, error) {
	conf := mcpserver.Options{
		Policy:    policy.Options{File: c.String("policy"), Preset: c.String("preset"), Flow: c.String("flow")},
		Timeout:   c.Duration("timeout"),
		MaxOutput: c.Int("max-output"),
	}
	if c.IsSet("confine") {
		conf.Flags = []config.Flag{{Name: "--confine", Key: config.ConfineMode, Text: c.String("confine")}}
	}
	for _, name := range []string{"policy", "preset", "flow", "confine"} {
		if c.IsSet(name) && c.String(name) == "" { // as from an unset variable; a default must not stand in
			return conf, fmt.Errorf("--%s is empty", name)
		}
	}
	switch {
	case c.NArg() > 0:
		return conf, fmt.Errorf("unexpected argument %q; see `shellguard-mcp --help`", c.Args().First())
	case conf.Timeout <= 0:
		return conf, fmt.Errorf("--timeout %s is not more than zero", conf.Timeout)
	case conf.MaxOutput < leastOutput || conf.MaxOutput > mostOutput:
		return conf, fmt.Errorf("--max-output %d is not from %d to %d bytes", conf.MaxOutput, leastOutput, mostOutput)
	}
	return conf, nil
}

func start(c *cli.Context) error {
	conf, err := newOptions(c)
	switch {
	case err != nil:
		return err
	case c.Bool("manual"):
		return manual.Page(os.Stdout, c.App)
	}
	return mcpserver.Serve(c.Context, conf, c.App.Version)
}
