package confine

import (
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// grantGitSettings grants the user's settings, without which every git command fails.
func (p *planner) grantGitSettings() {
	p.grantReadable(slices.Concat(p.places("/.config/git/ignore"), p.places("/.config/git/attributes"))...)
	configs := slices.Concat(p.places("/.gitconfig"), p.places("/.config/git/config"))
	configs = append(configs, p.repositoryIncludes()...)
	p.grantReadable(configs...)
	p.grantAlternates()
	seen := map[string]bool{}
	for ; len(configs) > 0; configs = configs[1:] {
		file := p.grantable(configs[0])
		// A command that can write a config could name any file in it.
		if file == "" || seen[file] || within(file, p.Writable) {
			continue
		}
		seen[file] = true
		for _, entry := range gitlayout.ParseConfig(files.ReadStart(file, gitlayout.LargestConfig)) {
			name := entry.Value
			if rest, ok := strings.CutPrefix(name, "~/"); ok && p.home != "" {
				name = p.home + "/" + rest
			}
			switch entry.Key {
			case "include.path", "includeif.path": // whatever the condition, as a command can change repository
				if !path.IsAbs(name) {
					name = configs[0][:strings.LastIndexByte(configs[0], '/')+1] + name
				}
				configs = append(configs, name)
				fallthrough
			case "core.excludesfile", "core.attributesfile", "commit.template", "blame.ignorerevsfile", "mailmap.file",
				"diff.orderfile", "http.sslcainfo", "gpg.allowedsignersfile", "gpg.revocationfile":
				p.Readable = append(p.Readable, p.grantable(name))
			case "core.hookspath", "init.templatedir":
				if dir := p.trusted(name); dir != "" && !p.holdsUsersFiles(dir) {
					p.Readable = append(p.Readable, dir)
					p.grantLinkedInstalls(dir)
				}
			}
		}
	}
}

// repositoryIncludes returns the files of git's settings, outside the project, that the repository's own settings include.
func (p *planner) repositoryIncludes() (included []string) {
	config := p.terms.Repository.CommonDir + "/config"
	for _, entry := range gitlayout.ParseConfig(files.ReadStart(config, gitlayout.LargestConfig)) {
		if entry.Key != "include.path" && entry.Key != "includeif.path" {
			continue
		}
		file := p.grantable(gitlayout.ConfigPath(entry.Value, path.Dir(config), p.home))
		if file != "" && !within(file, p.Writable) && !p.terms.Policy.IsPrivate(file) && isUsers(config) {
			included = append(included, file)
		}
	}
	return included
}

// grantAlternates lets git read the objects that the repository borrows, as after "git clone --reference".
func (p *planner) grantAlternates() {
	objects := p.terms.Repository.CommonDir + "/objects"
	for line := range strings.Lines(files.ReadStart(p.terms.Repository.Alternates(), 4096)) {
		dir := p.trusted(gitlayout.ConfigPath(strings.TrimSpace(line), objects, ""))
		if path.Base(dir) == "objects" && isUsers(p.terms.Repository.Alternates()) {
			p.Readable = append(p.Readable, dir)
		}
	}
}

// isUsers reports whether a file that is put back has stood for so long that no call can have planted what is in it.
// It waits for that if it must.
func isUsers(file string) bool {
	const longEnough = 4 * lookEvery
	var before, after unix.Stat_t
	if unix.Lstat(file, &before) != nil {
		return false
	}
	time.Sleep(min(longEnough, longEnough-time.Since(time.Unix(before.Ctim.Unix()))))
	return unix.Lstat(file, &after) == nil && after.Ctim == before.Ctim
}

// grantable resolves a name that leads to a regular file that is not denied, or returns "".
func (p *planner) grantable(name string) string {
	if file := p.trusted(name); p.tree.kind(file) == pathcheck.File && !p.terms.Policy.Denies(file) {
		return file
	}
	return ""
}
