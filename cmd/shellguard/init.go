package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/config/trust"
	"github.com/shellguard/shellguard/internal/setup/survey"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "write a shellguard.toml here, and trust it",
		Description: "It reads the project's manifests, task runners, version managers and remotes, and adds what\n" +
			"the preset lacks. Under sandboxed it also asks your npm, go, pip and cargo for their registries.\n" +
			"It never overwrites a file. If your own policy names a preset, that is the default.\n\n" +
			"Examples:\n  shellguard init\n  shellguard init --preset readonly",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "preset", Value: "sandboxed", Usage: "start from the built-in policy `NAME`"}},
		Action: initProject,
		After:  refreshSandboxes,
	}
}

const projectTemplate = `# What an agent's shell commands may do in this project.
# It adds to your own policy. "shellguard doctor --verbose" shows the result.
# After an edit, new restrictions apply at once, and new grants after "shellguard trust".
policy_version = %d

[tools.shell]
preset = %q # the lists below add to it

# A relative path starts from this file's directory.
%s
denied_paths = []     # such as "secrets" or "**/*.pem"
%s
# [[tools.shell.rules]]
# command = "terraform apply|destroy"
# decision = "ask"    # or "deny", "allow"
# reason = "This changes live infrastructure."
%s`

func initProject(c *cli.Context) error {
	preset := c.String("preset")
	if err := config.CheckPreset(preset); err != nil {
		return err
	}
	if err := noOperands(c); err != nil {
		return err
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return err
	}
	if users := config.UsersPreset(place); users != "" && !c.IsSet("preset") { // the project's would replace it
		preset = users
	}
	path := filepath.Join(place.Dir, config.ProjectFile)
	exists := fmt.Errorf("%s already exists, and was left as it is; `shellguard trust` accepts it", path)
	if _, err := os.Lstat(path); err == nil { // before any tool is asked
		return exists
	}
	needs := surveyProject(c.Context, place, preset)
	content := projectPolicy(preset, needs)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = trust.Accept(place, path, content)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Printf("Wrote and trusted %s.\n", path)
	printNeeds(needs)
	fmt.Println("Next: `shellguard doctor --verbose` shows what it grants, and `shellguard setup` guards your agents.")
	return nil
}

// surveyProject returns what the preset lacks here. A failure costs only some grants, so it is a warning.
func surveyProject(ctx context.Context, place dirs.Place, preset string) []survey.Need {
	// The file is for everyone who works on the project, so this user's own policy is left out.
	granted, err := config.LoadAlone(place, config.ProjectFile, fmt.Appendf(nil, "tools.shell.preset = %q", preset))
	if err != nil {
		report.Warn("the project was not surveyed: " + err.Error())
		return nil
	}
	needs := survey.Project(place)
	if granted.Limits(config.AllowedDomains) {
		registries, err := survey.Registries(ctx, place)
		if err != nil {
			report.Warn(err.Error() + "\na registry that is not in allowed_domains will be asked about")
		}
		needs = append(needs, registries...)
	}
	return survey.Lacking(granted, needs)
}

func projectPolicy(preset string, needs []survey.Need) []byte {
	// The preset's project is wherever shellguard starts, which may be a subdirectory.
	paths := `read_only_paths = ["."]`
	switch preset {
	case "coding":
		paths = "allowed_paths = [\".\"]\nexecutable_paths = [\".\"]\nread_only_paths = [\".git/hooks\"]"
	case "sandboxed":
		paths = "allowed_paths = []    # beyond the repository and its worktrees"
	}
	commands := cmp.Or(survey.List(needs, config.AllowedCommands), "allowed_commands = [] # such as \"hugo\"\n")
	return fmt.Appendf(nil, projectTemplate, config.FormatVersion, preset, paths, commands, survey.Confine(needs))
}

// printNeeds shows each grant, since the file is trusted before the user has read it.
func printNeeds(needs []survey.Need) {
	for _, need := range needs {
		fmt.Println(describeNeed(need))
	}
}

func describeNeed(need survey.Need) string {
	verb := "added to"
	if need.Suggested {
		verb = "left as a comment in"
	}
	return fmt.Sprintf("  %s %s: %s (%s)", verb, need.Key.ShortName(), need.Value, need.Why)
}
