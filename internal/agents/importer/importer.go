// Package importer turns an agent harness's permission files into a policy.
//
// Each harness's [Format] states in a [Draft] what its files say, as commands,
// paths and hosts, each with a rank. This package makes a policy of those. What has
// no exact equivalent is changed in one direction only: a grant is narrowed or
// left out, and a restriction is widened. Each such change gets a [Note].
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

// A Format is one harness's way to state permissions. The zero value has no files.
type Format struct {
	*harnessfiles.Files
	// User and Project match the files in the harness's directory and in the project.
	User, Project []string
	// Read states in the draft what the files say.
	Read func(d *Draft, files []File) error
	// UsersOwn, if set, takes out of a file what shellguard itself has put in.
	UsersOwn func(place dirs.Place, path string, text []byte) []byte
}

// IsKnown reports whether the format can be read.
func (f Format) IsKnown() bool { return f.Read != nil }

// Import reads the named file, or with "" the user's and the project's files. The format must be known.
func Import(place dirs.Place, format Format, name string) (Result, error) {
	files, err := format.open(place, name)
	if err != nil {
		return Result{}, err
	}
	d, result, err := format.settle(place, files)
	if err != nil {
		return Result{}, err
	}
	if len(d.entries) == 0 {
		return Result{}, fmt.Errorf("found no %s permissions in %s", format.Name, strings.Join(result.Files, ", "))
	}
	result.Policy = d.render(format.Name)
	if _, err := d.loadFile(result.Policy); err != nil {
		return Result{}, fmt.Errorf("the imported policy would not load: %w", err)
	}
	return result, nil
}

// settle turns the files into the entries of a policy. The result has no text yet.
func (f Format) settle(place dirs.Place, files []File) (*Draft, Result, error) {
	d := newDraft(place)
	if _, err := d.load(""); err != nil { // or every entry would seem to be at fault
		return nil, Result{}, err
	}
	if err := f.Read(d, files); err != nil {
		return nil, Result{}, err
	}
	if d.Untranslatable != nil {
		return nil, Result{}, d.Untranslatable
	}
	d.settleCommands()
	d.settlePaths()
	d.settleHosts()
	result := d.account()
	result.AllowsCommands = slices.ContainsFunc(d.commands, func(c command) bool { return c.Grants() && c.Used })
	for _, read := range files {
		result.Files = append(result.Files, read.Name)
	}
	return d, result, nil
}

func (f Format) open(place dirs.Place, name string) ([]File, error) {
	if name != "" {
		named, err := readFile(place, name, config.ReadFile)
		return []File{named}, err
	}
	files, err := f.found(place)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("found no %s in %s, and no %s here; name the file",
			strings.Join(f.User, " or "), f.Dir(place), strings.Join(f.Project, " or "))
	}
	return files, err
}

// found returns the user's files and then the project's. After an error it has those that could be opened.
func (f Format) found(place dirs.Place) (files []File, err error) {
	users := find(f.Dir(place), f.User)
	for _, name := range slices.Concat(users, find(place.Dir, f.Project)) {
		if slices.ContainsFunc(files, func(seen File) bool { return seen.Path == name }) {
			continue // the project is the home directory
		}
		found, fault := readFile(place, name, config.ReadProjectFile)
		if fault != nil {
			err = errors.Join(err, fault)
			continue
		}
		if f.UsersOwn != nil {
			found.text = string(f.UsersOwn(place, name, []byte(found.text)))
		}
		found.FoundInProject = !slices.Contains(users, name)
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
func (d *Draft) loadFile(content []byte) (*policy.Policy, error) {
	env := []string{"HOME=" + d.Place.Home, "XDG_CONFIG_HOME=/nonexistent", "XDG_STATE_HOME=/nonexistent"}
	return policy.LoadBytes(content, policy.Options{File: trialFile, Dir: "/", Env: env})
}

// load tries some lines of TOML in a policy that opens every path and lists no program.
func (d *Draft) load(lines string) (*policy.Policy, error) {
	const head = "policy_version = 2\n[tools.shell]\nallowed_paths = [\"/\"]\nallowlist_enabled = true\n"
	return d.loadFile([]byte(head + lines))
}
