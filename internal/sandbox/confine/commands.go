package confine

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
)

// loaders are the dynamic linkers, which the kernel executes for every program that has one.
var loaders = []string{"/lib*/ld-*.so*", "/lib/*-linux-*/ld-*.so*", "/nix/store/*-glibc-*/lib/ld-*.so*"}

// helpers returns what a program executes as part of itself: names on PATH,
// paths relative to its installation, and paths in the home directory.
func helpers(program string) []string {
	switch program {
	case "git":
		return []string{"./lib/git-core", "./libexec/git-core"}
	case "make":
		return []string{"sh"}
	case "egrep", "fgrep":
		return []string{"grep"}
	case "gunzip", "zcat":
		return []string{"gzip"}
	}
	return toolchains.HelpersOf(program)
}

// limitCommands lets only the shell, the listed programs and executable_paths be executed.
func (p *planner) limitCommands(shell string) {
	p.Executable = append(p.Executable, p.tree.resolve(shell))
	for _, pattern := range loaders {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, loader := range matches {
			p.Executable = append(p.Executable, p.trusted(loader))
		}
	}
	for _, name := range names(p.grants.Executable) {
		p.Executable = append(p.Executable, p.trusted(name))
	}
	seen := map[string]bool{}
	if p.StandIns != "" {
		p.Executable = append(p.Executable, p.standInFiles()...)
		p.Executable = append(p.Executable, p.tree.resolve("/bin/sh"))
	}
	for _, dir := range p.searchPath() {
		for _, file := range p.tree.children(dir) {
			if name := path.Base(file); p.terms.Policy.Lists(name) {
				p.allowCommand(name, seen)
			}
		}
	}
	p.Executable = outermost(p.Executable)
}

func (p *planner) allowCommand(name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	for _, file := range p.programs(name) {
		p.allowFile(file, seen)
		installation := path.Dir(path.Dir(file))
		if path.Base(path.Dir(file)) == "shims" { // pyenv and its kin
			p.Executable = append(p.Executable, p.trusted(installation+"/libexec"), p.trusted(installation+"/plugins"), p.trusted(installation+"/versions"))
			for _, used := range shimsUse {
				p.allowCommand(used, seen)
			}
		}
		for _, helper := range helpers(name) {
			switch helper[0] {
			case '.':
				p.Executable = append(p.Executable, p.trusted(installation+helper[1:]))
			case '~':
				for _, place := range p.places(helper[1:]) {
					p.Executable = append(p.Executable, p.trusted(place))
				}
			default:
				p.allowCommand(helper, seen)
			}
		}
	}
}

// shimsUse are the programs that a version manager's scripts need to find the real one.
var shimsUse = []string{"basename", "dirname", "readlink", "sed", "cut", "grep", "head", "sort", "tr"}

// allowFile allows a program and, if it is a script that no command can have written, its interpreter.
func (p *planner) allowFile(file string, seen map[string]bool) {
	if p.tree.kind(file) != pathcheck.File || slices.Contains(p.Executable, file) {
		return
	}
	p.Executable = append(p.Executable, file)
	line, _, _ := strings.Cut(files.ReadStart(file, 256), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 || within(file, p.Writable) {
		return
	}
	p.allowFile(p.trusted(words[0]), seen)
	if i := slices.IndexFunc(words[1:], func(word string) bool { return word[0] != '-' }); i >= 0 && path.Base(words[0]) == "env" {
		p.allowCommand(words[1+i], seen)
	}
}
