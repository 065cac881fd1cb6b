package confine

import (
	"path"
	"slices"
	"strings"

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
		for _, entry := range parseGitConfig(head(file, 1<<20)) {
			name := entry.value
			if rest, ok := strings.CutPrefix(name, "~/"); ok && p.home != "" {
				name = p.home + "/" + rest
			}
			switch entry.key {
			case "include.path", "includeif.path": // whatever the condition, as a command can change repository
				if !path.IsAbs(name) {
					name = configs[0][:strings.LastIndexByte(configs[0], '/')+1] + name
				}
				configs = append(configs, name)
				fallthrough
			case "core.excludesfile", "core.attributesfile", "commit.template":
				p.Readable = append(p.Readable, p.grantable(name))
			}
		}
	}
}

// grantable resolves a name that leads to a regular file that is not denied, or returns "".
func (p *planner) grantable(name string) string {
	if file := p.trusted(name); p.tree.kind(file) == pathcheck.File && !p.policy.Denies(file) {
		return file
	}
	return ""
}

// A gitEntry's key is "section.name" in lower case, without any subsection.
type gitEntry struct{ key, value string }

func parseGitConfig(text string) (entries []gitEntry) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	var section, word string
	for {
		switch text = strings.TrimLeft(text, " \t\n"); {
		case text == "":
			return entries
		case text[0] == '[':
			word, text = gitWord(text[1:], "]")
			section, _, _ = strings.Cut(word, " ")
		default:
			word, text = gitWord(text, "")
			if name, value, ok := strings.Cut(word, "="); ok {
				entries = append(entries, gitEntry{strings.ToLower(section + "." + strings.TrimSpace(name)), strings.TrimSpace(value)})
			}
		}
	}
}

// gitWord unquotes text up to the line's end or an unquoted byte of stop, and drops any comment.
func gitWord(text, stop string) (word, rest string) {
	var unquoted []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && strings.IndexByte(stop, c) >= 0:
			return string(unquoted), text[i+1:]
		case !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text[i:], "\n")
			return string(unquoted), rest
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte(`ntb"\`, text[i]); escape >= 0 {
				unquoted = append(unquoted, "\n\t\b\"\\"[escape])
			}
		case c == '\t' && !quoted:
			unquoted = append(unquoted, ' ')
		default:
			unquoted = append(unquoted, c)
		}
	}
	return string(unquoted), ""
}
