package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/settings"
)

func init() { register(subcommand{"trust", 40, statusUsage, trustCommand}) }

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Usage:     "accept the project's shellguard.toml as it is now, and show what it grants",
		ArgsUsage: "[DIR | FILE]",
		Description: "A shellguard.toml that is found, not named with --policy, counts only while its content is trusted.\n\n" +
			"Examples:\n  shellguard trust --dry-run\n  shellguard trust",
		Flags:  []cli.Flag{boolFlag("dry-run", "show what it grants, and record nothing"), boolFlag("revoke", "forget the trust in it")},
		Action: trust,
	}
}

func trust(c *cli.Context) error {
	if c.NArg() > 1 || c.Bool("dry-run") && c.Bool("revoke") {
		return usageError(c, errors.New("expected at most one path, and one of --dry-run and --revoke"), false)
	}
	dir := c.Args().First()
	if filepath.Base(dir) == settings.ProjectFile {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("%s is neither a directory nor a %s; a file named with --policy needs no trust", dir, settings.ProjectFile)
	}
	place, err := settings.NewPlace(dir, nil)
	if err != nil {
		return err
	}
	file := settings.FindProject(place.Dir)
	if file == "" {
		return fmt.Errorf("there is no %s in or above %s; `shellguard init` writes one", settings.ProjectFile, place.Dir)
	}
	if c.Bool("revoke") {
		if err = place.Revoke(file); err == nil {
			fmt.Println(file, "is no longer trusted")
		}
		return err
	}
	content, err := settings.ReadFile(file)
	if err != nil {
		return err
	}
	return showAndTrust(place, file, content, !c.Bool("dry-run"))
}

// showAndTrust records the very bytes that it shows, so the file cannot change in between.
func showAndTrust(place settings.Place, file string, content []byte, record bool) error {
	parsed, err := settings.Parse(file, content, place)
	if err != nil {
		return err
	}
	fmt.Println(file, "grants:")
	describe(new(checkup), parsed)
	if !record {
		return nil
	}
	if err = place.Trust(file, content); err == nil {
		fmt.Println("Trusted, until its content changes. `shellguard trust --revoke` takes that back.")
	}
	return err
}
