package gitlayout

import (
	"slices"
	"strings"
)

// LargestConfig is how much of a configuration file is read.
const LargestConfig = 1 << 20

// A Setting is one line of git's configuration.
type Setting struct {
	// Key is "section.name" in lower case, without the Subsection that may stand between.
	Key, Subsection, Value string
	// Start and End are where it stands in the text.
	Start, End int
}

// Name returns the setting's name as "git config" takes it.
func (s Setting) Name() string {
	if s.Subsection == "" {
		return s.Key
	}
	return strings.Replace(s.Key, ".", "."+s.Subsection+".", 1)
}

// ParseConfig reads the text of one configuration file.
func ParseConfig(text string) (settings []Setting) {
	var section, subsection, word string
	for rest := strings.TrimPrefix(text, "\uFEFF"); ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		start := len(text) - len(rest)
		switch {
		case rest == "":
			return settings
		case rest[0] == '[':
			word, rest = readWord(rest[1:], "]")
			// Both [remote "origin"] and the older [remote.origin].
			end := strings.IndexAny(word+" ", " .")
			section, subsection = word[:end], strings.TrimSpace(word[min(end+1, len(word)):])
		default:
			word, rest = readWord(rest, "")
			if name, value, ok := strings.Cut(word, "="); ok {
				key := strings.ToLower(section + "." + strings.TrimSpace(name))
				settings = append(settings, Setting{key, subsection, strings.TrimSpace(value), start, len(text) - len(rest)})
			}
		}
	}
}

// RunsCode reports whether a setting names a command for git to run, or more settings that could.
func (s Setting) RunsCode() bool {
	section, _, _ := strings.Cut(s.Key, ".")
	value := strings.ToLower(s.Value)
	switch {
	case section == "alias": // "!cmd", or a git command such as "rebase -x cmd" or "-c core.pager=cmd log"
		return strings.ContainsAny(value, "!") || strings.HasPrefix(value, "-") || strings.Contains(value, "-x") || strings.Contains(value, "-exec")
	case s.Key == "submodule.update":
		return strings.HasPrefix(value, "!")
	case s.Key == "core.fsmonitor", section == "pager":
		return !slices.Contains([]string{"", "true", "false"}, value)
	case s.Key == "url.insteadof", s.Key == "url.pushinsteadof":
		return strings.Contains(s.Subsection, "::")
	case s.Key == "remote.url", s.Key == "remote.pushurl":
		return strings.HasPrefix(value, "ext::")
	}
	return slices.Contains(strings.Fields(commandSections), section) || slices.Contains(strings.Fields(commandKeys), s.Key)
}

const (
	commandSections = "include includeif filter difftool mergetool browser man guitool hook instaweb protocol sendemail"
	commandKeys     = `core.hookspath core.sshcommand core.gitproxy core.askpass core.editor core.pager core.alternaterefscommand
		core.worktree sequence.editor credential.helper diff.external diff.command diff.textconv merge.driver
		gpg.program gpg.defaultkeycommand interactive.difffilter remote.uploadpack remote.receivepack remote.vcs
		uploadpack.packobjectshook trailer.cmd trailer.command tar.command imap.tunnel gc.recentobjectshook init.templatedir`
)

// readWord unquotes text up to the line's end or an unquoted byte of stop, and drops any comment.
func readWord(text, stop string) (word, rest string) {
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
			if strings.HasPrefix(text[i:], "\r\n") {
				i++
			}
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
