package confine

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// This file keeps the project's folder of tools, which stands in for folders of the user's that commands may not change.

// installDir returns the project's folder of tools, or "" if no toolchain needs
// one. Only the project's confined calls use it.
func (s *Sandbox) installDir() string {
	return toolchains.Folder(s.terms.Place, s.terms.Project, s.ecosystems())
}

// findRedirects returns those that apply. A tool keeps its usual folder if the policy makes that writable.
func (s *Sandbox) findRedirects() (needed []toolchains.Redirect) {
	var view tree
	for _, ecosystem := range s.ecosystems() {
		for _, redirect := range ecosystem.Redirects {
			if !s.isWritableInHome(redirect.Usual, &view) {
				needed = append(needed, redirect)
			}
		}
	}
	return needed
}

func (s *Sandbox) isWritableInHome(name string, view *tree) bool {
	return within(view.resolve(toolchains.Current(s.terms.Place, name)), s.writable())
}

// readSettings returns the text of a file in the home directory, or "" if it is denied or commands can replace it.
func (s *Sandbox) readSettings(inHome string) string {
	var view tree
	name := toolchains.Current(s.terms.Place, inHome)
	file := view.resolve(name)
	if !s.IsTrusted(name) || s.terms.Policy.Denies(file) {
		return ""
	}
	text, _ := os.ReadFile(file) // a missing file has no settings
	return string(text)
}

// withInstallDir points the toolchains at the project's folder of tools.
func (s *Sandbox) withInstallDir(env []string) []string {
	dir := s.installDir()
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return env
	}
	getenv := func(name string) string { return dirs.Place{Env: env}.Getenv(name) }
	for _, redirect := range s.redirects() {
		usual := toolchains.Current(s.terms.Place, redirect.Usual)
		if _, err := os.Stat(usual); err != nil {
			usual = ""
		}
		for name, value := range redirect.Variables(usual, path.Join(dir, redirect.Own), getenv) {
			env = runner.WithVariable(env, name, value)
		}
		if redirect.Fallback != nil && usual != "" {
			name, value := redirect.Fallback(usual, getenv, s.readSettings)
			env = runner.WithVariable(env, name, value)
		}
	}
	for _, ecosystem := range s.ecosystems() {
		for _, pin := range ecosystem.Pins {
			if s.TrustedProgram(pin.Program) == "" {
				continue
			}
			cache := path.Join(dir, pin.Own)
			if s.isWritableInHome(pin.Path, new(tree)) {
				cache = toolchains.Current(s.terms.Place, pin.Path)
			} else {
				for _, name := range pin.TrueIfOwn {
					env = runner.WithVariable(env, name, "true")
				}
			}
			env = runner.WithVariable(env, pin.Variable, cache)
		}
		for _, excerpt := range ecosystem.Excerpts {
			if file := s.writeExcerpt(excerpt, dir); file != "" {
				env = runner.WithVariable(env, excerpt.Variable, file)
			}
		}
	}
	// In a user namespace, chown fails with an error that fakeroot does not expect.
	env = runner.WithVariable(env, "FAKEROOTDONTTRYCHOWN", "1")
	// The user's own is closed, for the sockets in it.
	if err := os.Mkdir(dir+toolchains.RuntimeDir, 0o700); err == nil || errors.Is(err, fs.ErrExist) {
		env = runner.WithVariable(env, "XDG_RUNTIME_DIR", dir+toolchains.RuntimeDir)
		// Otherwise the user's next tmux would join the agent's server, or the agent's be refused the user's.
		env = runner.WithVariable(runner.WithVariable(env, "TMUX", ""), "TMUX_TMPDIR", dir+toolchains.RuntimeDir)
	}
	// Last, so that nothing installed there stands in for a program that the check knows.
	return runner.WithVariable(env, "PATH", getenv("PATH")+":"+dir+"/bin")
}

// writeExcerpt writes an excerpt into dir and returns its path. It returns ""
// if the user has no such file, or the policy has its own word on it.
func (s *Sandbox) writeExcerpt(excerpt toolchains.Excerpt, dir string) string {
	var view tree
	file := view.resolve(toolchains.Current(s.terms.Place, excerpt.File))
	isGranted := slices.ContainsFunc(slices.Concat(s.grants.ToolsRead, s.grants.ReadOnly), func(g policy.PathEntry) bool {
		return pathcheck.Within(file, g.Path)
	})
	if isGranted {
		return ""
	}
	text := s.readSettings(excerpt.File)
	if text == "" {
		return ""
	}
	tools, err := os.OpenRoot(dir)
	if err != nil {
		return ""
	}
	defer tools.Close()
	kept := []byte(excerpt.Of(text))
	// Named for its content, it follows the user's changes, and is never rewritten beneath a running call.
	written := path.Base(excerpt.File) + "-" + files.Digest(kept)[:12]
	if createOnce(tools, written, kept) != nil {
		return ""
	}
	return dir + "/" + written
}

// lend grants what a project may use of the user's folder. It returns the links
// that lead there, by their names in the folder of tools.
func (p *planner) lend(redirect toolchains.Redirect) (links map[string]string) {
	usual := toolchains.Current(p.place, redirect.Usual)
	if !p.tree.exists(usual) {
		return nil
	}
	links = map[string]string{}
	for _, name := range matching(os.DirFS(usual), redirect.Lent) {
		p.grantReadable(usual + "/" + name)
		links[path.Join(redirect.Own, name)] = usual + "/" + name
	}
	for _, name := range matching(os.DirFS(usual), redirect.Shared) {
		if name == redirect.FoundFromBelow && pathcheck.Within(p.terms.Project, p.tree.resolve(path.Dir(usual))) {
			continue
		}
		if file := p.trusted(usual + "/" + name); within(file, p.Readable) || within(file, p.Writable) {
			links[path.Join(redirect.Own, name)] = usual + "/" + name
		}
	}
	return links
}

// furnish puts the links, and copies of the user's indexes, into the folder of
// tools. Where that fails, the tool downloads what it lacks, or says so.
func (p *planner) furnish(redirect toolchains.Redirect, links map[string]string) {
	usual := toolchains.Current(p.place, redirect.Usual)
	for _, link := range p.linksMadeFor(redirect) {
		// A tool would trip over a link to what has gone, or is no longer granted.
		target, _ := p.tools.Readlink(link)
		if pathcheck.Within(target, usual) && links[link] == "" {
			_ = p.tools.Remove(link)
		}
		delete(links, link) // what the project already has there stays
	}
	for link, target := range links {
		if p.tools.MkdirAll(path.Dir(link), 0o700) == nil {
			_ = p.tools.Symlink(target, link)
		}
	}
	for _, name := range matching(os.DirFS(usual), redirect.Copied) {
		file := p.trusted(usual + "/" + name)
		if content, err := os.ReadFile(file); err == nil && !p.terms.Policy.Denies(file) {
			_ = createOnce(p.tools, path.Join(redirect.Own, name), content)
		}
	}
}

// linksMadeFor returns what is in the folder of tools where furnish would put a link.
func (p *planner) linksMadeFor(redirect toolchains.Redirect) []string {
	patterns := slices.Concat(redirect.Lent, redirect.Shared)
	if len(patterns) == 0 {
		return nil
	}
	own, err := p.tools.OpenRoot(path.Clean(redirect.Own))
	if err != nil {
		return nil
	}
	defer own.Close()
	names := matching(own.FS(), patterns)
	for i, name := range names {
		names[i] = path.Join(redirect.Own, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// matching returns the names in dir that match any of the patterns, links that lead nowhere included.
func matching(dir fs.FS, patterns []string) (names []string) {
	for _, pattern := range patterns {
		if _, err := fs.Lstat(dir, pattern); err == nil {
			names = append(names, pattern)
			continue
		}
		found, _ := fs.Glob(dir, pattern) // the patterns are well formed
		names = append(names, found...)
	}
	return names
}

// createOnce makes a file in root. It never opens what is already there, which a command may have planted.
func createOnce(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
