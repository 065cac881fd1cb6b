package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/grants"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
)

func allowCommand() *cli.Command {
	return &cli.Command{
		Name:      "allow",
		Usage:     "allow a program, a folder, a host, a socket, a variable, a push or one stopped call",
		ArgsUsage: "command NAME | path DIR | domain HOST | env NAME | push BRANCH | socket PATH | once ID",
		Description: "It holds from the next call on: in this repository, and for good.\n\n" +
			"Examples:\n" +
			"  shellguard allow command terraform\n" +
			"  shellguard allow path ../library --read-only --for 2h\n" +
			"  shellguard allow env OPENAI_API_KEY\n" +
			"  shellguard allow push 'agent/*'\n" +
			"  shellguard allow --list",
		Flags: policyFlags(
			boolFlag("read-only", "allow only reading of the path"),
			&cli.StringFlag{Name: "for", Usage: "let it end after `DURATION`, such as 2h or 3d"},
			&cli.StringFlag{Name: "program", Usage: "open the socket only to the program `NAME`"},
			boolFlag("user", "allow it in every project"),
			boolFlag("list", "list what you have allowed"),
			boolFlag("json", "with --list, print JSON"),
		),
		Action: allow,
		After:  refreshSandboxes,
	}
}

func allow(c *cli.Context) error {
	if c.Args().First() == "once" && c.NArg() == 2 {
		return allowOnceAction(c)
	}
	setup, err := load(c)
	switch {
	case err != nil:
		return err
	case c.Bool("list"):
		return listGrants(c, setup.Config)
	}
	lifetime, err := lifetimeFlag(c)
	if err != nil {
		return err
	}
	g, err := grantOperands(c, setup.Config)
	if err != nil {
		return err
	}
	if g.Key == config.AllowedPushes && g.Named() == g.Text && !c.Bool("user") {
		g = setup.Policy.PushGrant(g.Text)
	}
	return grant(setup, g, grants.Terms{ForUser: c.Bool("user"), Lifetime: lifetime})
}

func lifetimeFlag(c *cli.Context) (time.Duration, error) {
	text, unit := c.String("for"), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days+"h", 24
	}
	length, _ := time.ParseDuration(text) // a bad one is 0
	if c.IsSet("for") && length*unit <= 0 {
		return 0, usageError(c, fmt.Errorf("--for %q is not a length of time such as 30m, 2h or 3d", c.String("for")))
	}
	return length * unit, nil
}

func grant(setup call.Setup, g config.Grant, terms grants.Terms) error {
	closesOthers := grants.ClosesOtherHosts(setup.Config, g, terms)
	where, err := grants.Allow(setup, g, terms)
	if err == nil {
		fmt.Println(report.Escape(fmt.Sprintf("Allowed %s, %s.", g, where)))
	}
	if err == nil && closesOthers {
		g.Text = "*"
		line := g.Line()
		if terms.ForUser {
			line += " --user"
		}
		report.Warn("that starts a list of hosts. Where every host was open, as under the coding preset, all others are now closed. " +
			"To open them again: " + line)
	}
	if _, absent := os.Lstat(g.Text); err == nil && g.Key.HoldsPaths() && absent != nil {
		report.Warn(g.Text + " does not exist yet. mkdir, git clone, git init and git worktree add can make it; for anything else, make it first")
	}
	return err
}

func allowOnceAction(c *cli.Context) error {
	if c.IsSet("for") || c.IsSet("user") || c.IsSet("read-only") {
		return usageError(c, errors.New("allow once takes no flags"))
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return err
	}
	return allowOnce(place, c.Args().Get(1))
}

func allowOnce(place dirs.Place, id string) error {
	stop, err := approvals.AllowOnce(place, id)
	if errors.Is(err, approvals.ErrNoApproval) {
		return fmt.Errorf("no stopped call %q is waiting: the id is wrong, used or expired, or the policy denies that call outright", id)
	}
	if err != nil {
		return err
	}
	fmt.Println(report.Escape(fmt.Sprintf("Allowed once, in %s: %s", stop.Dir, stop.Command)))
	for _, g := range stop.Grants {
		fmt.Println(report.Escape("  That call gets " + g.String()))
	}
	return nil
}

func grantOperands(c *cli.Context, in *config.Config) (g config.Grant, err error) {
	keys := map[string]config.Key{
		"command": config.AllowedCommands, "domain": config.AllowedDomains, "env": config.HiddenVariables, "path": config.AllowedPaths,
		"push": config.AllowedPushes, "socket": config.OpenSockets,
	}
	key, known := keys[c.Args().First()]
	g = config.Grant{Key: key, Text: c.Args().Get(1)}
	switch {
	case !known || c.NArg() != 2 || g.Text == "":
		return g, usageError(c, errors.New("expected "+c.Command.ArgsUsage))
	case key != config.AllowedPaths && c.Bool("read-only"):
		return g, usageError(c, errors.New("--read-only goes only with a path"))
	case c.String("program") != "" && (key != config.OpenSockets || strings.ContainsAny(c.String("program"), "/: ")):
		return g, usageError(c, errors.New("--program takes a program's name, and goes only with a socket"))
	case key == config.AllowedDomains:
		return config.Grant{Key: key, Text: strings.ToLower(g.Text)}, nil
	case key != config.AllowedPaths && key != config.OpenSockets:
		return g, nil
	case c.Bool("read-only"):
		g.Key = config.ReadOnlyPaths
	}
	program := c.String("program")
	if key == config.OpenSockets { // as DOCKER_HOST and allow --list spell it
		listed, socket := config.CutSocketProgram(strings.TrimPrefix(g.Text, "unix://"))
		program, g.Text = cmp.Or(program, listed), socket
	}
	if rest, ok := strings.CutPrefix(g.Text+"/", "~/"); ok {
		g.Text = in.Home + "/" + rest
	}
	g.Text, err = pathcheck.Resolve(in.Dir, g.Text)
	if program != "" {
		g.Text = program + ":" + g.Text
	}
	return g, err
}

func listGrants(c *cli.Context, in *config.Config) error {
	if err := noOperands(c); err != nil {
		return err
	}
	list := grants.List(in)
	if c.Bool("json") {
		return printJSON(os.Stdout, list)
	}
	for _, l := range list {
		fmt.Println(describeGrant(l))
	}
	return nil
}

func describeGrant(l grants.Listed) string {
	text := l.Kind + " " + l.Value
	if l.ReadOnly {
		text += " --read-only"
	}
	where := l.File
	if !l.Expires.IsZero() {
		where = "until " + l.Expires.Local().Format(time.DateTime)
	}
	return report.Escape(fmt.Sprintf("%s (%s, %s)", text, l.Scope, where))
}

func revokeCommand() *cli.Command {
	return &cli.Command{
		Name:      "revoke",
		Usage:     "take back what allow, or a remembered yes, has granted",
		ArgsUsage: "command NAME | path DIR | domain HOST | env NAME | push BRANCH | socket PATH",
		Description: "Example:\n" +
			"  shellguard revoke command terraform",
		Flags:  policyFlags(),
		Action: revoke,
		After:  refreshSandboxes,
	}
}

func revoke(c *cli.Context) error {
	setup, err := load(c)
	if err != nil {
		return err
	}
	g, err := grantOperands(c, setup.Config)
	if err != nil {
		return err
	}
	revoked, err := grants.Revoke(setup.Config, g.Kind(), g.Text)
	for _, l := range revoked {
		fmt.Println("Revoked " + describeGrant(l))
	}
	return err
}
