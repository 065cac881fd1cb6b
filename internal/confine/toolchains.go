package confine

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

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

var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

func (p *planner) grantSystem() {
	p.grantReadable(systemPaths...)
	p.Writable = append(p.Writable, harmlessDevices...)
	p.grantGitSettings()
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
	if dir == "" || within(dir, p.Readable) || p.holdsUsersFiles(dir) {
		return
	}
	p.Readable = append(p.Readable, dir, p.installation(dir))
	if !within(dir, p.Writable) && p.tree.exists(dir+"/rustup") {
		p.grantReadable(p.places("/.rustup")...)
	}
}

// installation returns the directory that holds a toolchain's bin and its libraries, or "".
func (p *planner) installation(bin string) string {
	parent := path.Dir(bin)
	if base := path.Base(bin); base != "bin" && base != "shims" || p.holdsUsersFiles(parent) || within(bin, p.Writable) {
		return ""
	}
	for _, part := range []string{"/lib", "/libexec", "/pkg/tool"} {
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

// relocations are the variables that move a tool's files from their place in the home directory.
var relocations = []struct{ variable, usual string }{
	{"XDG_CACHE_HOME", "/.cache"}, {"XDG_CONFIG_HOME", "/.config"}, {"XDG_DATA_HOME", "/.local/share"},
	{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"},
	{"CARGO_HOME", "/.cargo"}, {"RUSTUP_HOME", "/.rustup"}, {"PYENV_ROOT", "/.pyenv"}, {"NVM_DIR", "/.nvm"},
	{"npm_config_cache", "/.npm"}, {"PIP_CACHE_DIR", "/.cache/pip"}, {"UV_CACHE_DIR", "/.cache/uv"},
	{"GRADLE_USER_HOME", "/.gradle"}, {"GIT_CONFIG_GLOBAL", "/.gitconfig"},
}

// places returns where a path in the home directory is, and then where the environment moves it.
func (p *planner) places(inHome string) []string {
	var places []string
	if p.home != "" {
		places = append(places, p.home+inHome)
	}
	for _, moved := range relocations {
		if !pathcheck.Within(inHome, moved.usual) {
			continue
		}
		if dir, _, _ := strings.Cut(p.place.Getenv(moved.variable), ":"); path.IsAbs(dir) {
			places = append(places, dir+inHome[len(moved.usual):])
		}
	}
	return places
}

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

// caches are directories that a program makes when it first needs them.
var caches = []struct{ program, inHome string }{
	{"go", "/.cache/go-build"}, {"go", "/go/pkg/mod"}, {"go", "/go/pkg/sumdb"}, {"golangci-lint", "/.cache/golangci-lint"},
	{"staticcheck", "/.cache/staticcheck"}, {"npm", "/.npm"}, {"cargo", "/.cargo/registry"}, {"cargo", "/.cargo/git"},
	{"pip", "/.cache/pip"}, {"uv", "/.cache/uv"}, {"poetry", "/.cache/pypoetry"}, {"yarn", "/.cache/yarn"},
	{"pnpm", "/.local/share/pnpm/store"}, {"pnpm", "/.cache/pnpm"}, {"bun", "/.bun/install/cache"},
	{"mvn", "/.m2/repository"}, {"gradle", "/.gradle/caches"},
}

// makeCaches makes the writable caches of installed programs, since the kernel
// can grant only what exists, and the program could not make them itself.
func (p *planner) makeCaches() {
	if len(p.grants.ToolsWrite) == 0 || p.tree.kind(p.home) != pathcheck.Dir {
		return
	}
	for _, cache := range caches {
		places := p.places(cache.inHome)
		dir := p.tree.resolve(places[len(places)-1])
		if p.tree.kind(dir) != pathcheck.Missing || !slices.Contains(p.Writable, dir) || within(dir, p.roots.Writable) || p.lookPath(cache.program) == "" {
			continue
		}
		if os.MkdirAll(dir, 0o700) == nil { // otherwise the program says what it lacks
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
