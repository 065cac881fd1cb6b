//go:build !urfave_cli_no_docs

// Package manual prints a program's man page, for scripts/release.
package manual

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"
)

// Page writes the man page of app, in roff. It changes the usage texts of app's commands.
func Page(w io.Writer, app *cli.App) error {
	addDescriptions(app.Name, app.Commands)
	page, err := app.ToManWithSection(1)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, page)
	return err
}

// addDescriptions puts each command's operands and description in its usage
// text, as the library leaves both out of the page.
func addDescriptions(parent string, commands []*cli.Command) {
	for _, c := range commands {
		path := parent + " " + c.Name
		c.UsageText = cmp.Or(c.UsageText, path+" [flags] "+c.ArgsUsage) + "\n\n" + c.Description
		addDescriptions(path, c.Subcommands)
	}
}
