package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/config/trust"
	"github.com/shellguard/shellguard/internal/setup/doctor"
)

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Usage:     "accept the project's shellguard.toml as it is now, and show what has changed",
		ArgsUsage: "[DIR | FILE]",
		Description: "A shellguard.toml that is found, not named with --policy, grants nothing until its content is trusted.\n" +
			"Trust holds in every worktree of the repository.\n\n" +
			"Examples:\n  shellguard trust --dry-run\n  shellguard trust",
		Flags:  []cli.Flag{boolFlag("dry-run", "show the changes, and record nothing"), boolFlag("revoke", "forget every content that was trusted")},
		Action: trustProject,
		After:  refreshSandboxes,
	}
}

func trustProject(c *cli.Context) error {
	if c.NArg() > 1 || c.Bool("dry-run") && c.Bool("revoke") {
		return usageError(c, errors.New("expected at most one path, and one of --dry-run and --revoke"))
	}
	dir := c.Args().First()
	if filepath.Base(dir) == config.ProjectFile {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("%s is neither a directory nor a %s; a file named with --policy needs no trust", dir, config.ProjectFile)
	}
	place, err := dirs.NewPlace(dir, nil)
	if err != nil {
		return err
	}
	file, err := config.FindProject(place)
	switch {
	case err != nil:
		return err
	case file == "":
		return fmt.Errorf("there is no %s in or above %s; `shellguard init` writes one", config.ProjectFile, place.Dir)
	case !c.Bool("revoke"):
		return showAndTrust(place, file, !c.Bool("dry-run"))
	}
	if err := trust.Revoke(place, file); err != nil {
		return err
	}
	fmt.Println(file, "is no longer trusted")
	return nil
}

// showAndTrust records the very bytes that it shows, so the file cannot change in between.
func showAndTrust(place dirs.Place, file string, record bool) error {
	content, err := config.ReadProjectFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is gone; `shellguard trust --revoke` accepts that", file)
	}
	if err != nil {
		return err
	}
	lines, err := doctor.DescribeChange(place, file, content)
	if err != nil {
		return err
	}
	printLines(lines)
	if !record {
		return nil
	}
	if err := trust.Accept(place, file, content); err != nil {
		return err
	}
	fmt.Println("Trusted. `shellguard trust --revoke` takes that back.")
	return nil
}
