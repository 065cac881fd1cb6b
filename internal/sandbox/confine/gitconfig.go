package confine

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// grantGitSettings grants the user's settings, without which every git command fails.
func (p *planner) grantGitSettings() {
	p.grantReadable(slices.Concat(p.places("/.config/git/ignore"), p.places("/.config/git/attributes"))...)
	configs := slices.Concat(p.places("/.gitconfig"), p.places("/.config/git/config"))
	p.grantReadable(configs...)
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

// grantable resolves a name that leads to a regular file that is not denied, or returns "".
func (p *planner) grantable(name string) string {
	if file := p.trusted(name); p.tree.kind(file) == pathcheck.File && !p.terms.Policy.Denies(file) {
		return file
	}
	return ""
}
