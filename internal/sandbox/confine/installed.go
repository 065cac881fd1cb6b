package confine

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
)

// This file grants what installed programs need in order to start: the system, and what PATH leads to.

// systemPaths are what programs read in order to start.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/gnu/store", "/snap",
	"/etc/resolv.conf", // often a link into /run
	"/proc",            // Landlock itself closes the memory, environment and files of processes outside
	"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage",
}

// certificateVariables name a company's own certificates, without which no program reaches its servers.
var certificateVariables = []string{"SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"}

var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

func (p *planner) grantSystem() {
	p.grantReadable(systemPaths...)
	p.Writable = append(p.Writable, harmlessDevices...)
	p.grantGitSettings()
	ofToolchains := toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.CertificateVariables })
	for _, variable := range slices.Concat(certificateVariables, ofToolchains) {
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
	for _, launcher := range toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.Launcher { return e.Launchers }) {
		if !within(dir, p.Writable) && p.tree.exists(dir+"/"+launcher.Program) {
			p.grantReadable(p.places(launcher.Home)...)
		}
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
	entries, isClosed, _ := readDir(dir, mostLinks)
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
	if folder := packageFolder(file); folder != "" {
		return folder
	}
	if installed := p.installation(path.Dir(file)); installed != "" {
		return installed
	}
	const mostLevels = 3
	manifests := toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.Manifests })
	dir := path.Dir(file)
	for range mostLevels {
		if p.holdsUsersFiles(dir) {
			break
		}
		if slices.ContainsFunc(manifests, func(name string) bool { return p.tree.exists(dir + "/" + name) }) {
			return dir
		}
		dir = path.Dir(dir)
	}
	return ""
}

// packageFolder returns the folder of packages that a file is in, such as node_modules, or "".
func packageFolder(file string) string {
	for _, name := range toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.PackageFolders }) {
		if before, _, ok := strings.Cut(file, "/"+name+"/"); ok {
			return before + "/" + name
		}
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
	parts := toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.Installation })
	for _, part := range append(parts, "/lib", "/libexec") {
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
	p.Readable = append(p.Readable, file, p.installation(path.Dir(file)), packageFolder(file))
}
