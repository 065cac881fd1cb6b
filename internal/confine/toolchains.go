package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/internal/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// systemPaths are what programs read in order to start.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/gnu/store", "/snap",
	"/etc/resolv.conf", // often a link into /run
	"/proc",            // Landlock itself closes the memory, environment and files of processes outside
	"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage",
}

// certificateVariables name a company's own certificates, without which no program reaches its servers.
var certificateVariables = []string{"SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"}

var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

func (p *planner) grantSystem() {
	p.grantReadable(systemPaths...)
	p.Writable = append(p.Writable, harmlessDevices...)
	p.grantGitSettings()
	for _, variable := range certificateVariables {
		p.Readable = append(p.Readable, p.grantable(p.place.Getenv(variable)))
	}
	for _, dir := range p.searchPath() {
		p.grantToolchain(dir)
	}
}

// searchPath is shellguard's own PATH. One that the call sets grants nothing.
func (p *planner) searchPath() []string {
	return slices.DeleteFunc(strings.Split(p.place.Getenv("PATH"), ":"), func(dir string) bool { return !path.IsAbs(dir) })
}

// grantToolchain grants a directory of programs and, if they are part of one, their installation.
func (p *planner) grantToolchain(name string) {
	dir := p.trusted(name)
	if dir == "" || p.holdsUsersFiles(dir) {
		return
	}
	p.grantLinkedInstalls(dir)
	if within(dir, p.Readable) {
		return
	}
	p.Readable = append(p.Readable, dir, p.installation(dir))
	if !within(dir, p.Writable) && p.tree.exists(dir+"/rustup") {
		p.grantReadable(p.places("/.rustup")...)
	}
}

// systemPrograms are the directories on PATH whose links stay within the system's own.
var systemPrograms = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/nix/store", "/gnu/store", "/snap"}

// grantLinkedInstalls grants what the links in a directory of programs lead to,
// as pipx and "npm link" make them.
func (p *planner) grantLinkedInstalls(dir string) {
	if within(dir, systemPrograms) || within(dir, p.Writable) {
		return
	}
	const mostLinks = 500
	entries, isClosed := readDir(dir, mostLinks)
	if isClosed {
		p.hideClosed(dir)
	}
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		file := p.trusted(dir + "/" + entry.Name())
		if p.tree.kind(file) != pathcheck.File || within(file, p.Readable) || within(file, p.Writable) {
			continue
		}
		p.Readable = append(p.Readable, file)
		if installed := p.packageOf(file); installed != "" {
			p.Readable = append(p.Readable, installed)
			p.hidePrivateIn(installed)
		}
	}
}

// packageOf returns the directory that holds a program and the code that it loads, or "".
func (p *planner) packageOf(file string) string {
	if before, _, ok := strings.Cut(file, "/node_modules/"); ok {
		return before + "/node_modules"
	}
	if installed := p.installation(path.Dir(file)); installed != "" {
		return installed
	}
	const mostLevels = 3
	dir := path.Dir(file)
	for range mostLevels {
		if p.holdsUsersFiles(dir) {
			break
		}
		if p.tree.exists(dir+"/package.json") || p.tree.exists(dir+"/pyproject.toml") {
			return dir
		}
		dir = path.Dir(dir)
	}
	return ""
}

// hidePrivateIn keeps another project's .env from a command that may only run its program.
func (p *planner) hidePrivateIn(dir string) {
	for _, file := range p.tree.children(dir) {
		if p.terms.Policy.IsPrivate(file) || p.terms.Policy.Denies(file) {
			p.Hidden = append(p.Hidden, file)
		}
	}
}

// installation returns the directory that holds a toolchain's bin and its libraries, or "".
func (p *planner) installation(bin string) string {
	parent := path.Dir(bin)
	if base := path.Base(bin); base != "bin" && base != "shims" || p.holdsUsersFiles(parent) || within(bin, p.Writable) {
		return ""
	}
	for _, part := range []string{"/lib", "/libexec", "/pkg/tool", "/versions", "/installs"} {
		if p.tree.exists(parent + part) {
			return parent
		}
	}
	return ""
}

// holdsUsersFiles reports whether granting dir would open far more than programs.
func (p *planner) holdsUsersFiles(dir string) bool {
	return dir == "/" || pathcheck.Within(p.home, dir) || dir == p.home+"/.local" || pathcheck.Within(p.place.Dir, dir) ||
		slices.ContainsFunc(p.roots.Writable, func(root string) bool { return pathcheck.Within(root, dir) })
}

// grantProgram grants what the workspace guard was asked to run, wherever it is installed.
func (p *planner) grantProgram(name string) {
	file := p.trusted(p.place.Abs(name))
	if p.tree.kind(file) != pathcheck.File {
		return
	}
	p.Readable = append(p.Readable, file, p.installation(path.Dir(file)))
	if before, _, ok := strings.Cut(file, "/node_modules/"); ok {
		p.Readable = append(p.Readable, before+"/node_modules")
	}
}

func (p *planner) places(inHome string) []string { return toolchains.Places(p.place, inHome) }

// relocated returns the entries' paths, with the other places of those that begin with "~".
func (p *planner) relocated(entries []policy.Grant) []string {
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Entry, "~/") {
			paths = append(paths, p.places(entry.Entry[1:])...)
		} else {
			paths = append(paths, entry.Name)
		}
	}
	return paths
}

func (s *Sandbox) ecosystems() []toolchains.Ecosystem { return toolchains.Named(s.grants.Toolchains) }

func (p *planner) toolchainCaches() (paths []string) {
	for _, ecosystem := range p.ecosystems() {
		for _, cache := range ecosystem.Caches {
			paths = append(paths, p.places(cache.Path)...)
		}
	}
	return append(paths, p.installDir())
}

func (p *planner) grantToolchains() {
	for _, ecosystem := range p.ecosystems() {
		for _, name := range slices.Concat(ecosystem.Readable, ecosystem.Sources) {
			p.grantReadable(p.places(name)...)
		}
	}
	for _, redirect := range p.redirects() {
		links := p.lend(redirect)
		if p.tools != nil {
			p.furnish(redirect, links)
		}
	}
}

// installDir returns the project's folder of tools, or "" if no toolchain needs
// one. Only the project's confined calls use it.
func (s *Sandbox) installDir() string {
	if !slices.ContainsFunc(s.ecosystems(), func(e toolchains.Ecosystem) bool { return e.Redirects != nil }) {
		return ""
	}
	name := path.Base(s.terms.Project) + "-" + state.Digest([]byte(s.terms.Project))[:12]
	// It goes into PATH and MAVEN_OPTS, which are split at these.
	name = strings.NewReplacer(":", "-", " ", "-").Replace(name)
	return toolchains.Current(s.terms.Place, "/.cache/shellguard/tools") + "/" + name
}

// findRedirects returns those that apply. A tool keeps its usual folder if the policy makes that writable.
func (s *Sandbox) findRedirects() (needed []toolchains.Redirect) {
	var files tree
	for _, ecosystem := range s.ecosystems() {
		for _, redirect := range ecosystem.Redirects {
			usual := files.resolve(toolchains.Current(s.terms.Place, redirect.Usual))
			if !within(usual, s.writable()) {
				needed = append(needed, redirect)
			}
		}
	}
	return needed
}

// withInstallDir points the toolchains at the project's folder of tools.
func (s *Sandbox) withInstallDir(env []string) []string {
	dir, given := s.installDir(), state.Place{Env: env}
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return env
	}
	for _, redirect := range s.redirects() {
		usual := toolchains.Current(s.terms.Place, redirect.Usual)
		if _, err := os.Stat(usual); err != nil {
			usual = ""
		}
		for name, value := range redirect.Variables(usual, path.Join(dir, redirect.Own), given.Getenv) {
			env = runner.WithVariable(env, name, value)
		}
	}
	for _, ecosystem := range s.ecosystems() {
		for _, pin := range ecosystem.Pins {
			if s.TrustedProgram(pin.Program) != "" {
				env = runner.WithVariable(env, pin.Variable, toolchains.Current(s.terms.Place, pin.Path))
			}
		}
		for _, excerpt := range ecosystem.Excerpts {
			if file := s.writeExcerpt(excerpt, dir); file != "" {
				env = runner.WithVariable(env, excerpt.Variable, file)
			}
		}
	}
	// Last, so that nothing installed there stands in for a program that the check knows.
	return runner.WithVariable(env, "PATH", given.Getenv("PATH")+":"+dir+"/bin")
}

// writeExcerpt writes an excerpt into dir and returns its path. It returns ""
// if the user has no such file, or the policy has its own word on it.
func (s *Sandbox) writeExcerpt(excerpt toolchains.Excerpt, dir string) string {
	var files tree
	name := toolchains.Current(s.terms.Place, excerpt.File)
	file := files.resolve(name)
	isGranted := slices.ContainsFunc(slices.Concat(s.grants.ToolsRead, s.grants.ReadOnly), func(g policy.Grant) bool {
		return pathcheck.Within(file, g.Path)
	})
	if isGranted || !s.IsTrusted(name) || s.terms.Policy.Denies(file) {
		return ""
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	tools, err := os.OpenRoot(dir)
	if err != nil {
		return ""
	}
	defer tools.Close()
	kept := []byte(excerpt.Of(string(text)))
	// Named for its content, it follows the user's changes, and is never rewritten beneath a running call.
	written := path.Base(excerpt.File) + "-" + state.Digest(kept)[:12]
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

// makeCaches makes the writable caches of installed programs, since the kernel
// can grant only what exists, and the program could not make them itself.
func (p *planner) makeCaches() {
	if len(p.grants.ToolsWrite)+len(p.grants.Toolchains) == 0 || p.tree.kind(p.home) != pathcheck.Dir {
		return
	}
	isInstalled := func(program string) bool { return p.lookPath(program) != "" }
	caches := slices.Clone(toolchains.ProgramCaches)
	for _, ecosystem := range toolchains.All {
		caches = append(caches, ecosystem.Caches...)
	}
	for _, cache := range caches {
		dir := p.tree.resolve(toolchains.Current(p.place, cache.Path))
		isGranted := slices.Contains(p.Writable, dir) && !within(dir, p.roots.Writable)
		if !isGranted || p.tree.kind(dir) != pathcheck.Missing {
			continue
		}
		// If it cannot be made, the program says what it lacks.
		if slices.ContainsFunc(strings.Fields(cache.Programs), isInstalled) && os.MkdirAll(dir, 0o700) == nil {
			clear(p.tree.seen)
		}
	}
}

// lookPath returns the first program of that name on PATH, or "".
func (p *planner) lookPath(name string) string {
	return cmp.Or(p.programs(name)...)
}

// programs returns every program of that name on PATH, resolved.
func (p *planner) programs(name string) (found []string) {
	for _, dir := range p.searchPath() {
		if file := p.trusted(dir + "/" + name); p.tree.kind(file) == pathcheck.File {
			found = append(found, file)
		}
	}
	return found
}
