package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/state"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:        "init",
		Usage:       "write a shellguard.toml here, and trust it",
		Description: "It never overwrites one. If your own policy names a preset, that is the default.\n\nExamples:\n  shellguard init\n  shellguard init --preset readonly",
		Flags:       []cli.Flag{&cli.StringFlag{Name: "preset", Value: "coding", Usage: "start from the built-in policy `NAME`"}},
		Action:      initProject,
	}
}

const projectTemplate = `# What an agent's shell commands may do in this project.
# It adds to your own policy. "shellguard doctor" shows the result.
# After an edit, new restrictions apply at once, and new grants after "shellguard trust".
policy_version = %d

[tools.shell]
preset = %q # the lists below add to it

# A relative path starts from this file's directory.
%s
denied_paths = []     # such as "secrets" or "**/*.pem"
allowed_commands = [] # such as "just"

# [[tools.shell.rules]]
# command = "terraform apply|destroy"
# decision = "ask"    # or "deny", "allow"
# reason = "This changes live infrastructure."
`

func initProject(c *cli.Context) error {
	preset := c.String("preset")
	if err := config.CheckPreset(preset); err != nil {
		return err
	}
	if err := noOperands(c); err != nil {
		return err
	}
	place, err := state.NewPlace("", nil)
	if err != nil {
		return err
	}
	if users := usersPreset(place); users != "" && !c.IsSet("preset") { // the project's would replace it
		preset = users
	}
	// The preset's project is wherever shellguard starts, which may be a subdirectory.
	paths := `read_only_paths = ["."]`
	switch preset {
	case "coding":
		paths = "allowed_paths = [\".\"]\nexecutable_paths = [\".\"]\nread_only_paths = [\".git/hooks\"]"
	case "sandboxed":
		paths = "allowed_paths = []    # beyond the repository and its worktrees"
	}
	content := fmt.Appendf(nil, projectTemplate, config.FormatVersion, preset, paths)
	path := filepath.Join(place.Dir, config.ProjectFile)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is; `shellguard trust` accepts it", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = place.Accept(path, content)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Printf("Wrote and trusted %s.\nNext: `shellguard doctor` shows what it grants, and `shellguard install HARNESS` guards an agent.\n", path)
	return nil
}

// usersPreset returns the preset that applies here without a project file, or "".
func usersPreset(place state.Place) string {
	c, err := config.LoadAsTrusted(place, place.Abs(config.ProjectFile), []byte("policy_version = 2"))
	if err != nil {
		return "" // the next command says what is wrong
	}
	return c.Text(config.Preset)
}
