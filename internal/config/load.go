package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/templates"
)

// Options say which policy to load; see policy.Options.
type Options struct {
	File, Preset, Flow string
	// Content, if it is not nil, is read in place of File, which then only names it.
	Content []byte
	// Flags are laid over the files.
	Flags []Flag
	dirs.Place
}

// Load returns the policy in force: every layer that applies, the flags, and the
// grants that hold for a while. Any error is an [*Error].
func Load(o Options) (*Config, error) {
	c, err := load(o, AdminFile)
	if err == nil {
		c, err = c.WithFlags(o.Flags...)
	}
	if err != nil {
		return nil, err
	}
	return c.WithStoredGrants(""), nil
}

type loader struct {
	Options
	flowDir string
	// repository holds the runtime directory. It is the zero value if none does.
	repository          gitlayout.Repository
	root                string // {{project.root}}
	localFile, localDir string
}

func newLoader(o Options) *loader {
	l := &loader{Options: o}
	l.root, l.repository = findProjectRoot(o.Place)
	l.localFile, l.localDir = l.findLocalFile()
	return l
}

func load(o Options, adminFile string) (*Config, error) {
	if o.File != "" && o.Preset != "" {
		return nil, fileError(BadOptions, "", `--policy and --preset cannot be combined; put preset = "NAME" in the file's [tools.shell]`)
	}
	l := newLoader(o)
	if err := l.findFlowDir(); err != nil {
		return nil, err
	}
	s, err := l.standingLayers(adminFile)
	if err != nil {
		return nil, err
	}
	project, err := l.projectLayer()
	if err != nil {
		return nil, err
	}
	s.project = project.layer
	c, err := l.mergeChecked(s)
	if err != nil {
		return nil, err
	}
	if project.notice == "" {
		return c, nil
	}
	c.Notices = []string{project.notice}
	if project.pending == nil {
		return c, nil
	}
	s.project = project.pending
	current, err := l.mergeChecked(s)
	if err != nil {
		c.Notices = []string{brokenNotice(project.pending.source.File)}
		return c, nil
	}
	if len(Differences(c, current)) == 0 { // only a comment has changed
		c.Notices = nil
	}
	return intersect(c, current), nil
}

func (l *loader) mergeChecked(s stack) (*Config, error) {
	idle, err := s.checkLifts()
	if err != nil {
		return nil, err
	}
	c := merge(s)
	if unnamed, ok := s.withReadonlyOnTop(); ok {
		c = intersect(c, merge(unnamed))
	}
	c.Place, c.Problems = l.Place, append(c.Problems, idle...)
	c.ProjectRoot, c.Repository, c.LocalFile = l.root, l.repository, l.localFile
	c.reachWorktrees()
	return c, c.checkMergedWorkspace()
}

// LoadAsTrusted returns the policy that would be in force if content were the
// trusted project file at path.
func LoadAsTrusted(place dirs.Place, path string, content []byte) (*Config, error) {
	l := newLoader(Options{Place: place})
	s, err := l.standingLayers(AdminFile)
	if err != nil {
		return nil, err
	}
	s.project, err = l.decodeBeside(Source{File: path, Role: FromProject}, content)
	if err != nil {
		return nil, err
	}
	return l.mergeChecked(s)
}

// UsersPreset returns the preset that applies here without a project file, or "".
func UsersPreset(place dirs.Place) string {
	c, err := LoadAsTrusted(place, place.Abs(ProjectFile), []byte("policy_version = 2"))
	if err != nil {
		return "" // the next command says what is wrong
	}
	return c.Text(Preset)
}

// LoadAlone returns the policy that content makes, without the user's own files.
func LoadAlone(place dirs.Place, file string, content []byte) (*Config, error) {
	place.Env = []string{"HOME=" + place.Home, "XDG_CONFIG_HOME=/nonexistent"}
	return load(Options{File: file, Content: content, Place: place}, AdminFile)
}

func (l *loader) findFlowDir() error {
	if l.Flow == "" {
		return nil
	}
	flow := l.Abs(l.Flow)
	info, err := os.Stat(flow)
	if err != nil {
		return fileError(BadOptions, "", "--flow %s: %w", l.Flow, errors.Unwrap(err))
	}
	l.flowDir = flow
	if !info.IsDir() {
		l.flowDir, _ = filepath.Split(flow)
	}
	return nil
}

// values returns what the templates stand for in a file whose relative entries start from dir.
func (l *loader) values(dir string) templates.Values {
	if l.flowDir != "" {
		dir = l.flowDir
	}
	return templates.Values{FlowDir: dir, RuntimeDir: l.Dir, ProjectRoot: l.root, Getenv: l.Getenv}
}

// standingLayers reads the files that apply whatever the project's is.
func (l *loader) standingLayers(adminFile string) (s stack, err error) {
	s.values = l.values(l.Dir)
	users := slices.DeleteFunc(UserFiles(l.Place), func(file string) bool { return !exists(file) })
	if len(users) > 1 {
		return s, fileError(Invalid, users[0], "%s and %s both exist; keep one", users[0], users[1])
	}
	if len(users) == 1 {
		s.user, err = l.readLayer(Source{File: users[0], Role: FromUser}, l.Dir)
	}
	if err == nil && exists(l.localFile) {
		s.local, err = l.readLayer(Source{File: l.localFile, Role: FromLocal}, l.localDir)
	}
	if misnamed := strings.TrimSuffix(adminFile, ".toml") + ".json"; exists(misnamed) {
		return s, fileError(Invalid, misnamed, "%s would be ignored; the administrator's file is %s", misnamed, adminFile)
	}
	if err == nil && exists(adminFile) {
		s.admin, err = l.readAdminLayer(adminFile)
	}
	return s, err
}

func (l *loader) readLayer(source Source, dir string) (*layer, error) {
	content, err := ReadFile(source.File)
	if err != nil {
		return nil, err
	}
	return decode(source, content, l.values(dir))
}

// readAdminLayer pays no heed to --flow, which would move its relative entries.
func (l *loader) readAdminLayer(file string) (*layer, error) {
	content, err := readFile(file, syscall.O_NONBLOCK, requireRootOnly)
	if err != nil {
		return nil, err
	}
	values := templates.Values{FlowDir: l.Dir, RuntimeDir: l.Dir, ProjectRoot: l.root, Getenv: l.Getenv}
	admin, err := decode(Source{File: file, Role: FromAdmin}, content, values)
	if err == nil {
		admin.denyAccountsHomeToo(values)
	}
	return admin, err
}

// denyAccountsHomeToo keeps a changed HOME from moving the denial of "~/.ssh" off the real one.
func (l *layer) denyAccountsHomeToo(values templates.Values) {
	values.Getenv = func(string) string { return "" }
	for _, e := range l.entries[DeniedPaths] {
		unmoved := *e
		if strings.HasPrefix(e.Text, "~") && unmoved.interpret(values) == nil && unmoved.Path != e.Path {
			l.add(&unmoved)
		}
	}
}

// decodeBeside reads a file whose relative entries start from its own directory.
func (l *loader) decodeBeside(source Source, content []byte) (*layer, error) {
	dir, _ := filepath.Split(source.File)
	return decode(source, content, l.values(dir))
}

func (l *loader) projectLayer() (project, error) {
	named := Source{File: l.File, Role: FromFlag}
	if named.File == "" {
		named = Source{File: l.Getenv("SHELLGUARD_POLICY"), Role: FromVariable}
	}
	switch {
	case l.Preset != "":
		return l.presetAsProject()
	case named.File == "":
		return l.foundProject()
	}
	named.File = l.Abs(named.File)
	content, err := l.Content, checkSize(named.File, l.Content)
	if content == nil {
		content, err = ReadFile(named.File)
	}
	if failure, ok := errors.AsType[*Error](err); ok && CheckPreset(l.File) == nil {
		failure.Err = fmt.Errorf("%w; for the built-in one, use --preset %s", failure.Err, l.File)
	}
	if err != nil {
		return project{}, err
	}
	decoded, err := l.decodeBeside(named, content)
	return project{layer: decoded}, err
}

// presetAsProject takes --preset for a file that only names it, and takes no grants from the user's in its tables.
func (l *loader) presetAsProject() (project, error) {
	if err := CheckPreset(l.Preset); err != nil {
		return project{}, &Error{Kind: BadOptions, Err: err}
	}
	flag := &layer{source: commandLine, ownGrantsIn: keysIn(presetNamed(l.Preset).tables())}
	flag.add(&Entry{Key: Preset, Text: l.Preset, Origin: Origin{Source: commandLine}})
	return project{layer: flag}, nil
}
