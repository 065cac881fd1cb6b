// Package importer turns an agent harness's permission files into a policy.
//
// A reader for each harness states what the files say, as commands, paths and
// hosts, each with a rank. The rest turns those into entries. What has no exact
// equivalent is changed in one direction only: a grant is narrowed or left out,
// and a restriction is widened. Each such change gets a [Note].
package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A Result is a whole policy file, and how it differs from its source.
type Result struct {
	Policy []byte
	Files  []string // that were read
	Notes  []Note
	// Kept, Changed and Skipped count the source's entries.
	Kept, Changed, Skipped int
	// AllowsCommands says that the policy has a grant for some command.
	AllowsCommands bool
	// Lifts are the commands that a policy asked about until Merge added to it.
	Lifts []string
}

// A Note says what became of one entry of the source.
type Note struct {
	Where, Entry, Why string
	Skipped           bool // and not just changed
}

func (n Note) String() string {
	verb := "changed"
	if n.Skipped {
		verb = "skipped"
	}
	return fmt.Sprintf("%s: %s %s: %s", n.Where, verb, n.Entry, n.Why)
}

// A format is one harness's way to state permissions.
type format struct {
	*harnessfiles.Files
	// user and project match the files in the harness's directory and in the project.
	user, project []string
	read          func(d *draft, files []file) error
}

func formats() []format {
	return []format{
		{&harnessfiles.Claude, []string{"settings.json"}, []string{".claude/settings.json", ".claude/settings.local.json"}, readClaude},
		{&harnessfiles.Codex, []string{"config.toml", "rules/*.rules"}, []string{".codex/config.toml", ".codex/rules/*.rules"}, readCodex},
		{&harnessfiles.Gemini, []string{"settings.json", "policies/*.toml"}, []string{".gemini/settings.json", ".gemini/policies/*.toml"}, readGemini},
		{&harnessfiles.OpenCode, []string{"opencode.json*"}, []string{"opencode.json*", ".opencode/opencode.json*"}, readOpenCode},
	}
}

// Names lists the harnesses whose files can be imported.
func Names() (names []string) {
	for _, f := range formats() {
		names = append(names, f.Name)
	}
	return names
}

func formatOf(harness string) (format, bool) {
	i := slices.Index(Names(), harness)
	if i < 0 {
		return format{}, false
	}
	return formats()[i], true
}

// Import reads the named file, or with "" the user's and the project's files for the harness.
func Import(place dirs.Place, harness, name string) (Result, error) {
	format, known := formatOf(harness)
	if !known {
		return Result{}, fmt.Errorf("%q is not one of %s", harness, strings.Join(Names(), ", "))
	}
	files, err := format.open(place, name)
	if err != nil {
		return Result{}, err
	}
	d, result, err := format.settle(place, files)
	if err != nil {
		return Result{}, err
	}
	if len(d.entries) == 0 {
		return Result{}, fmt.Errorf("found no %s permissions in %s", harness, strings.Join(result.Files, ", "))
	}
	result.Policy = d.render(harness)
	if _, err := d.loadFile(result.Policy); err != nil {
		return Result{}, fmt.Errorf("the imported policy would not load: %w", err)
	}
	return result, nil
}

// settle turns the files into the entries of a policy. The result has no text yet.
func (f format) settle(place dirs.Place, files []file) (*draft, Result, error) {
	d := newDraft(place)
	if _, err := d.load(""); err != nil { // or every entry would seem to be at fault
		return nil, Result{}, err
	}
	if err := f.read(d, files); err != nil {
		return nil, Result{}, err
	}
	d.settleCommands()
	d.settlePaths()
	d.settleHosts()
	result := d.account()
	result.AllowsCommands = slices.ContainsFunc(d.commands, func(c command) bool { return c.grants() && c.used })
	for _, read := range files {
		result.Files = append(result.Files, read.name)
	}
	return d, result, nil
}

func (f format) open(place dirs.Place, name string) ([]file, error) {
	if name != "" {
		named, err := readFile(place, name, config.ReadFile)
		return []file{named}, err
	}
	files, err := f.found(place)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("found no %s in %s, and no %s here; name the file",
			strings.Join(f.user, " or "), f.Dir(place), strings.Join(f.project, " or "))
	}
	return files, err
}

// found returns the user's files and then the project's. After an error it has those that could be opened.
func (f format) found(place dirs.Place) (files []file, err error) {
	users := find(f.Dir(place), f.user)
	for _, name := range slices.Concat(users, find(place.Dir, f.project)) {
		if slices.ContainsFunc(files, func(seen file) bool { return seen.path == name }) {
			continue // the project is the home directory
		}
		found, fault := readFile(place, name, config.ReadProjectFile)
		if fault != nil {
			err = errors.Join(err, fault)
			continue
		}
		found.foundInProject = !slices.Contains(users, name)
		files = append(files, found)
	}
	return files, err
}

func find(dir string, patterns []string) (found []string) {
	for _, pattern := range patterns {
		folder := filepath.Join(dir, filepath.Dir(pattern))
		entries, _ := os.ReadDir(folder) // most are absent
		for _, entry := range entries {
			matches, _ := filepath.Match(filepath.Base(pattern), entry.Name())
			isBackup := !slices.Contains([]string{".json", ".jsonc", ".toml", ".rules"}, filepath.Ext(entry.Name()))
			if matches && !isBackup {
				found = append(found, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return found
}

const trialFile = "/imported.toml"

// loadFile loads a policy without the user's own layers.
func (d *draft) loadFile(content []byte) (*policy.Policy, error) {
	env := []string{"HOME=" + d.place.Home, "XDG_CONFIG_HOME=/nonexistent", "XDG_STATE_HOME=/nonexistent"}
	return policy.LoadBytes(content, policy.Options{File: trialFile, Dir: "/", Env: env})
}

// load tries some lines of TOML in a policy that opens every path and lists no program.
func (d *draft) load(lines string) (*policy.Policy, error) {
	const head = "policy_version = 2\n[tools.shell]\nallowed_paths = [\"/\"]\nallowlist_enabled = true\n"
	return d.loadFile([]byte(head + lines))
}
