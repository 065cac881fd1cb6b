package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/templates"
)

// ProjectFile is the name of the policy file that is found by searching upwards.
const ProjectFile = "shellguard.toml"

const maxFileBytes = 1 << 20

// Options say which policy to load; see policy.Options.
type Options struct {
	File, Preset, Flow string
	Place
}

// Load reads the user's policy and the one that goes on top of it.
func Load(o Options) (*Settings, error) {
	if o.File != "" && o.Preset != "" {
		return nil, errors.New(`--policy and --preset cannot be combined; put preset = "NAME" in the file's [tools.shell]`)
	}
	l := loader{Options: o}
	if err := l.findFlowDir(); err != nil {
		return nil, err
	}
	user, err := l.userLayer()
	if err != nil {
		return nil, err
	}
	top, err := l.topLayer()
	if err != nil {
		return nil, err
	}
	merged := user.under(top)
	merged.Place = o.Place
	return merged, nil
}

// Parse reads content as the policy file at path, alone and whether or not it is trusted.
func Parse(path string, content []byte, place Place) (*Settings, error) {
	l := loader{Options: Options{Place: place}}
	parsed, err := l.fileLayer(Source{File: path, Role: "project"}, content, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	parsed.Place = place
	return parsed.Settings, nil
}

// A layer is one file with its preset, and the root sections that they have.
type layer struct {
	*Settings
	sections []string
}

// under returns the user's layer with top on it.
func (user layer) under(top layer) *Settings {
	if top.Settings == nil {
		return user.Settings
	}
	for _, section := range top.sections {
		switch section {
		case "tools":
			for _, denied := range user.Shell.DeniedPaths {
				denied.Group++
				top.Shell.DeniedPaths = append(top.Shell.DeniedPaths, denied)
			}
			for _, rule := range user.Shell.Rules {
				if rule.Decision == "deny" {
					top.Shell.Rules = append(top.Shell.Rules, rule)
				}
			}
			user.Shell = top.Shell
		case "confine":
			user.Confine = top.Confine
		case "audit":
			user.Audit = top.Audit
		case "workspace":
			user.Workspace = top.Workspace
		case "gate":
			user.Gate = top.Gate
		}
	}
	user.Sources = append(user.Sources, top.Sources...)
	return user.Settings
}

type loader struct {
	Options
	flowDir string
}

func (l *loader) findFlowDir() error {
	if l.Flow == "" {
		return nil
	}
	flow := l.Abs(l.Flow)
	info, err := os.Stat(flow)
	if err != nil {
		return fmt.Errorf("--flow %s: %w", l.Flow, errors.Unwrap(err))
	}
	if l.flowDir = flow; !info.IsDir() {
		l.flowDir, _ = filepath.Split(flow)
	}
	return nil
}

func (l *loader) values(dir string) templates.Values {
	if l.flowDir != "" {
		dir = l.flowDir
	}
	return templates.Values{FlowDir: dir, RuntimeDir: l.Dir, Getenv: l.Getenv}
}

func (l *loader) userLayer() (layer, error) {
	var found []string
	for _, name := range []string{"policy.toml", "policy.json"} {
		path := l.ConfigHome() + "/shellguard/" + name
		if l.ConfigHome() != "" && present(path) {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return layer{Settings: defaults()}, nil
	case 2:
		return layer{}, fmt.Errorf("%s and %s both exist; keep one", found[0], found[1])
	}
	content, err := ReadFile(found[0])
	if err != nil {
		return layer{}, err
	}
	return l.fileLayer(Source{File: found[0], Role: "user"}, content, l.Dir)
}

// present reports false only when there is surely nothing at path.
func present(path string) bool {
	entry, err := pathcheck.Lstat(path)
	return err != nil || entry.Kind != pathcheck.Missing
}

func (l *loader) topLayer() (layer, error) {
	if l.Preset != "" {
		return presetLayer(l.Preset, l.values(l.Dir))
	}
	source := Source{File: l.File, Role: "--policy"}
	if source.File == "" {
		source = Source{File: l.Getenv("SHELLGUARD_POLICY"), Role: "SHELLGUARD_POLICY"}
	}
	if source.File == "" {
		source = Source{File: FindProject(l.Dir), Role: "project"}
	}
	if source.File == "" {
		return layer{}, nil
	}
	source.File = l.Abs(source.File)
	if info, err := os.Stat(source.File); source.Role == "project" && err == nil && !info.Mode().IsRegular() {
		return layer{}, fmt.Errorf("%s is not a regular file", source.File)
	}
	content, err := ReadFile(source.File)
	if err == nil && source.Role == "project" {
		err = l.checkTrust(source.File, content)
	}
	if err != nil && CheckPreset(l.File) == nil {
		err = fmt.Errorf("%w; for the built-in one, use --preset %s", err, l.File)
	}
	if err != nil {
		return layer{}, err
	}
	dir, _ := filepath.Split(source.File)
	return l.fileLayer(source, content, dir)
}

// FindProject returns the nearest project file at or above dir, or "".
func FindProject(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, ProjectFile); present(path) {
			return path
		}
		if dir == "/" {
			return ""
		}
	}
}

// ReadFile reads a policy file, within the size limit.
func ReadFile(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOCTTY, 0)
	var content []byte
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
		_ = file.Close() // it was only read
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the policy %s: %w", path, cause.Err)
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("the policy %s is larger than the limit of 1 MiB", path)
	}
	return content, err
}

func (l *loader) fileLayer(source Source, content []byte, dir string) (layer, error) {
	doc, err := parse(source.File, content)
	if err != nil {
		return layer{}, err
	}
	into := layer{Settings: defaults()}
	tools, _ := doc.root["tools"].(map[string]any)
	shell, _ := tools["shell"].(map[string]any)
	if name, ok := shell["preset"].(string); ok {
		if into, err = presetLayer(name, l.values(l.Dir)); err != nil {
			return layer{}, doc.errorAt([]string{"tools", "shell", "preset"}, name, err)
		}
	}
	into.Sources = append(into.Sources, source)
	return into, doc.decode(&into, l.values(dir))
}
