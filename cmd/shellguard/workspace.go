package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
)

func workspaceCommand() *cli.Command {
	const example = "Examples:\n  shellguard workspace new runs/exp2 --from runs/exp1"
	return &cli.Command{
		Name: "workspace", Usage: "make folders for experiments", Description: example,
		Subcommands: []*cli.Command{{
			Name:        "new",
			Usage:       "make a folder as a full copy of another, never over an existing one",
			ArgsUsage:   "DIR",
			Description: example,
			Flags:       []cli.Flag{&cli.StringFlag{Name: "from", Usage: "copy the folder `BASE`"}},
			Action:      newWorkspace,
		}},
	}
}

func newWorkspace(c *cli.Context) error {
	if c.NArg() != 1 || c.Args().First() == "" || c.String("from") == "" {
		return usageError(c, errors.New("expected one new directory, and --from BASE"))
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return err
	}
	dir := place.Abs(c.Args().First())
	if err := workspaceStore(place).Create(dir, place.Abs(c.String("from"))); err != nil {
		return err
	}
	if _, err := os.Lstat(dir + "/" + config.ProjectFile); err == nil {
		report.Warn(fmt.Sprintf("the copy of %s is not trusted yet: run `shellguard trust` in %s", config.ProjectFile, c.Args().First()))
	}
	return nil
}

// workspaceStore returns the store, with its messages going to stderr.
func workspaceStore(place dirs.Place) *snapshot.Store {
	store := call.Store(place)
	store.Notify = report.Warn
	if isTerminal(os.Stderr) {
		store.Progress = showProgress
	}
	return store
}

func showProgress(files int64) {
	fmt.Fprint(os.Stderr, "\r\x1b[K")
	if files >= 0 {
		fmt.Fprintf(os.Stderr, "shellguard: %d files so far", files)
	}
}

// pastRunFlags choose a run in a guarded folder.
func pastRunFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "root", Usage: "the guarded `DIR` (default: the nearest at or above the current directory)"},
		&cli.IntFlag{Name: "run", Usage: "the run `N`, as \"shellguard log\" numbers them", DefaultText: "the last that changed something"},
	}, more...)
}

// guardedFolder returns the store, and the root that pastRunFlags name.
func guardedFolder(c *cli.Context) (store *snapshot.Store, root string, err error) {
	switch {
	case c.NArg() > 0:
		return nil, "", noOperands(c)
	case c.IsSet("root") && c.String("root") == "":
		return nil, "", errors.New("--root is empty")
	case c.IsSet("run") && c.Int("run") < 1:
		return nil, "", errors.New("--run counts from 1")
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return nil, "", err
	}
	store = workspaceStore(place)
	if !c.IsSet("root") {
		return store, store.Find(place.Dir), nil
	}
	root, err = pathcheck.Resolve(place.Dir, c.String("root"))
	return store, root, err
}
